#!/usr/bin/env python3
"""Measure the memory that large contractions take beyond operands and result.

Each case runs in a new process, and its figure is the rise in peak resident memory, which only
Linux reports. The exit status is 1 if two operands take more than the promised 64 MiB, or a network
more than its `memory_limit` and a tenth. Planning is included.
"""

from __future__ import annotations

import argparse
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import networks
import ricci
from processes import MIB, in_new_process, reset_peak, status_bytes

PROMISE = 64 * MIB
SLACK = 1.1


@dataclass(frozen=True)
class Case:
    """`layouts` has a letter for each operand, and one more if the call is given `out`."""

    name: str
    pattern: str
    size: dict[str, int]
    dtypes: tuple[str, ...] = ("float64", "float64")
    layouts: str = "CC"
    beta: int = 0


# A whole copy of the largest tensor, in the compute dtype, would be well above the promise.
# The last case shows what any first call costs.
WIDE = {"i": 6000, "j": 6000, "k": 96}
OUTER = {"i": 6000, "j": 96, "k": 6000}
CASES = [
    Case("square", "ij,jk->ik", dict.fromkeys("ijk", 3500)),
    Case("permuted", "aebd,ce->dcba", dict.fromkeys("abde", 72) | {"c": 24}),
    Case("many_axes", "abcdefghijklm,mcxg->lkjihxfedba", dict.fromkeys("abcdefghijklmx", 4)),
    Case("column_major", "ij,jk->ik", WIDE, layouts="FF"),
    Case("strided", "ij,jk->ik", WIDE, ("float32", "float32"), "SS"),
    Case("reversed", "ij,jk->ik", WIDE, layouts="RR"),
    Case("unaligned", "ij,jk->ik", WIDE, layouts="UU"),
    Case("unaligned_out", "ij,jk->ik", OUTER, ("float64",) * 3, "CCU"),
    Case("mixed_real", "ij,jk->ik", WIDE, ("int8", "float64")),
    Case("mixed_complex", "ij,jk->ik", WIDE, ("float32", "complex128")),
    Case("half_operand", "ij,jk->ik", WIDE, ("float16", "float16")),
    Case("half_result", "ij,jk->ik", OUTER | {"j": 1000}, ("float16", "float16")),
    Case("integers", "ij,jk->ik", WIDE | {"k": 16}, ("int32", "int64")),
    Case("lone_label", "ijl,jk->ik", {"i": 4000, "j": 4000, "k": 32, "l": 2}),
    Case("lone_labels", "ijl,ijm->i", {"i": 4000, "j": 4000, "l": 2, "m": 2}),
    Case("long_sum", "ij,kj->ik", {"i": 4, "j": 10_000_000, "k": 3}),
    Case("batched", "bij,bjk->bik", {"b": 2_000_000, "i": 3, "j": 3, "k": 3}),
    Case("element_wise", "ij,ji->ij", {"i": 5000, "j": 5000}),
    Case("diagonal", "iij,jk->ik", {"i": 60, "j": 8000, "k": 64}),
    Case("beta", "ij,jk->ik", OUTER, ("float64",) * 3, "CCF", beta=2),
    Case("beta_half", "ij,jk->ik", OUTER | {"j": 1000}, ("float16",) * 3, "CCS", beta=1),
    Case("tiny", "ij,jk->ik", dict.fromkeys("ijk", 4)),
]


@dataclass(frozen=True)
class Limited:
    """A network that needs several times `limit` MiB unsliced, even in the best order."""

    name: str
    network: networks.Network
    limit: float
    dtype: str = "float64"


def batched_chain(batch: int, links: int, extent: int) -> networks.Network:
    """The trace of a product of matrices that are each shared by a batch, and scaled for it."""
    network = networks.Network()
    for link in range(links):
        network.add(("batch", batch), (link, extent))
        network.add((link, extent), ((link + 1) % links, extent))
    network.output = [network.label("batch", batch)]
    return network


def open_chain(side: int, bond: int) -> networks.Network:
    """An element-wise product of two matrix products, whose result is as large as each of them."""
    network = networks.Network()
    for link in ("first", "second"):
        network.add(("row", side), (link, bond))
        network.add((link, bond), ("column", side))
    network.output = [network.label("row", side), network.label("column", side)]
    return network


LIMITED = [
    Limited("lattice_64", networks.lattice(8, 8), 64),
    Limited("lattice_16", networks.lattice(8, 7), 16),
    Limited("lattice_4", networks.lattice(8, 6), 4),
    Limited("lattice_1", networks.lattice(8, 5), 1),
    Limited("lattice_half_8", networks.lattice(8, 7), 8, "float16"),
    Limited("circuit_16", networks.circuit(random.Random(1), 24, 12), 16, "complex64"),
    Limited("circuit_2", networks.circuit(random.Random(1), 22, 11), 2, "complex64"),
    Limited("batched_32", batched_chain(30_000, 4, 48), 32),
    Limited("open_16", open_chain(3000, 40), 16),
    Limited("batched_1", batched_chain(10_000, 4, 48), 1),
]


def ones(shape: list[int], dtype: str, layout: str) -> np.ndarray:
    """Row-major (C), column-major (F), strided (S), reversed (R) or unaligned (U); resident."""
    if layout == "S":
        return np.ones([*shape, 2], dtype)[..., 0]
    if layout == "R":
        return np.flip(np.ones(shape, dtype))
    if layout == "U":
        records = np.ones(shape, [("gap", "u1"), ("value", dtype)])
        return records["value"]
    return np.ones(shape, dtype, order="F" if layout == "F" else "C")


def extra_bytes(case: Case) -> int:
    terms = case.pattern.replace("->", ",").split(",")
    a, b, *given = (
        ones([case.size[label] for label in term], dtype, layout)
        for term, dtype, layout in zip(terms, case.dtypes, case.layouts, strict=False)
    )
    # No array has been freed, so the peak so far is what is resident now.
    before = status_bytes("VmRSS")
    result = ricci.einsum(case.pattern, a, b, out=given[0] if given else None, beta=case.beta)
    return status_bytes("VmHWM") - before - (0 if given else int(result.nbytes))


def limited_bytes(case: Limited) -> int:
    network = case.network
    arguments: list[object] = []
    for term in network.inputs:
        shape = [network.sizes[label] for label in term]
        arguments += [np.full(shape, np.prod(shape) ** -0.5, case.dtype), term]
    # Starts the threads. Their stacks, and the pages of the library's code, are not the call's.
    ricci.einsum("ij,jk->ik", np.ones((100, 100)), np.ones((100, 100)))
    reset_peak()
    before = status_bytes("RssAnon")
    result = ricci.einsum(*arguments, network.output, memory_limit=int(case.limit * MIB))
    return status_bytes("VmHWM") - status_bytes("RssFile") - before - int(result.nbytes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="cases whose name contains this text")
    only = parser.parse_args().only
    jobs: list[tuple[str, Callable[[], int], float]] = [
        *((case.name, partial(extra_bytes, case), PROMISE) for case in CASES),
        *((case.name, partial(limited_bytes, case), SLACK * case.limit * MIB) for case in LIMITED),
    ]
    selected = [job for job in jobs if only in job[0]]
    if not selected:
        parser.error(f"no case has {only!r} in its name")
    worst = 0.0
    for name, measure, allowed in selected:
        extra = in_new_process(measure)
        print(f"{name:16} {extra / MIB:7.2f} MiB of {allowed / MIB:5.1f}", flush=True)
        worst = max(worst, extra / allowed)
    print(f"\nworst: {worst:.0%} of what is allowed")
    return int(worst > 1)


if __name__ == "__main__":
    sys.exit(main())
