#!/usr/bin/env python3
"""Time calls across one-thread ranks against the plain call on one: mpirun -n 2 python THIS.

Engines take turns, and the fastest round counts. The other ranks sleep during the plain call. The
exit status is 1 if a result is wrong, or a speed-up is under 0.85 for each rank.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI

import ricci
import ricci.mpi

TARGET_EFFICIENCY = 0.85
WORLD = MPI.COMM_WORLD


class Case(NamedTuple):
    name: str
    plain: Callable[[], Any]
    shared: Callable[[], Any]
    # This rank's part of the plain result.
    part: tuple[slice, ...]


def block_index(term: str, label: str, extent: int) -> tuple[slice, ...]:
    own = ricci.mpi.block_range(extent)
    return tuple(slice(own.start, own.stop) if x == label else slice(None) for x in term)


def block_case(pattern: str, split: str, extent: int) -> Case:
    terms, labels = (text.replace("->", ",").split(",") for text in (pattern, split))
    *indices, part = (block_index(*pair, extent) for pair in zip(terms, labels, strict=True))
    rng = np.random.default_rng(0)
    whole = [rng.standard_normal([extent] * len(term)) for term in terms[:-1]]
    blocks = [x[index].copy() for x, index in zip(whole, indices, strict=True)]
    return Case(
        f"{pattern} split {split}",
        lambda: ricci.einsum(pattern, *whole),
        lambda: ricci.mpi.einsum(pattern, *blocks, split=split),
        part,
    )


def sliced_case(extent: int) -> Case:
    """Six matrices on the edges of a tetrahedron."""
    rng = np.random.default_rng(0)
    edges = [rng.standard_normal((extent, extent)) for _ in range(6)]
    plan = ricci.plan("ab,ac,ad,bc,bd,cd->", *edges, min_slices=16)
    name = f"tetrahedron in {plan.slices} slices"
    return Case(name, lambda: plan(*edges), lambda: ricci.mpi.run(plan, *edges), ())


def cases() -> Iterator[Case]:
    yield sliced_case(384)
    yield block_case("ij,jk->ik", "i,j->i", 3000)
    yield block_case("ij,jk->ik", "j,j->i", 3000)
    yield block_case("aebf,dfce->abcd", "a,d->c", 56)


def sleep_until_all_arrive() -> None:
    arrival = WORLD.Ibarrier()
    while not arrival.Test():
        time.sleep(0.005)
    WORLD.Barrier()


def seconds_of(call: Callable[[], Any] | None) -> tuple[float, Any]:
    """Give the time of the slowest rank, and this rank's result."""
    start = time.perf_counter()
    result = None if call is None else call()
    seconds = time.perf_counter() - start
    sleep_until_all_arrive()
    return WORLD.allreduce(seconds, MPI.MAX), result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    ricci.set_num_threads(1)
    is_first = WORLD.rank == 0
    status = 0
    for case in cases():
        plain = shared = float("inf")
        sleep_until_all_arrive()
        for _ in range(rounds):
            seconds, expected = seconds_of(case.plain if is_first else None)
            plain = min(plain, seconds)
            seconds, found = seconds_of(case.shared)
            shared = min(shared, seconds)
        expected = np.asarray(WORLD.bcast(expected))
        error = np.abs(found - expected[case.part]).max(initial=0) / np.abs(expected).max()
        is_right = WORLD.allreduce(bool(error < 1e-10), MPI.LAND)
        status |= not is_right or plain / shared < TARGET_EFFICIENCY * WORLD.size
        if is_first:
            print(
                f"{case.name:32} 1 rank {plain:6.3f} s  {WORLD.size} ranks {shared:6.3f} s"
                f"  {plain / shared:4.2f}x{'' if is_right else '  WRONG'}",
                flush=True,
            )
    return status


if __name__ == "__main__":
    sys.exit(main())
