#!/usr/bin/env python3
"""Measure how reading and planning grow with ten times the text, the operands or the labels.

Each measurement is one first call, in a new process and on one thread. Time is CPU time, so other
work on the machine matters little. Memory is the rise in peak resident memory; the command's
counts from that of the Python which starts it.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

import ricci
from processes import MIB, in_new_process, reset_peak, status_bytes

GROWTH = 10
Call = Callable[[], object]
Terms = list[list[int]]


def words(labels: Iterable[int]) -> str:
    return " ".join(f"n{label}" for label in labels)


def chain(count: int) -> Terms:
    return [[i, i + 1] for i in range(count)]


def ladder(count: int) -> Terms:
    return [[3 * (i // 2) + step for step in (0, 1 + i % 2, 4 + i % 2)] for i in range(count)]


def tree(count: int) -> Terms:
    return [[i, 2 * i + 1, 2 * i + 2] for i in range(count)]


def star(count: int) -> Terms:
    return [[0, i + 1] for i in range(count)]


def product(count: int) -> Terms:
    return [[0]] * count


def islands(count: int) -> Terms:
    return [[i // 2] for i in range(count)]


NETWORKS = (chain, ladder, tree, star, product, islands)


def contraction(network: Callable[[int], Terms], count: int) -> Call:
    terms = network(count)
    arrays = [np.full((2,) * len(term), 0.25) for term in terms]
    return partial(ricci.contract, ",".join(map(words, terms)) + "->", *arrays)


def sparse_chain(sparse_share: float, count: int) -> Call:
    dense = np.eye(2)
    sparse = ricci.sparse.from_coordinates(np.nonzero(dense), np.ones(2), dense.shape)
    operands = [sparse if i <= sparse_share * count else dense for i in range(count)]
    return partial(ricci.contract, ",".join(map(words, chain(count))) + "->", *operands)


def explanation(count: int) -> Call:
    pattern = ",".join(chr(0x10000 + i) + chr(0x10001 + i) for i in range(count))
    return ricci.plan(pattern, *[(2, 2)] * count).explain


def long_group(count: int) -> Call:
    left = " ".join(f"n{i}:1" for i in range(count))
    pattern = f"(a {left}) -> ({words(reversed(range(count)))} a)"
    return partial(ricci.rearrange, np.ones(2), pattern)


def many_sizes(count: int) -> Call:
    sizes = {f"n{i}": 1 for i in range(count)}
    return partial(ricci.repeat, np.ones(2), f"a -> (a {words(range(count))})", **sizes)


def linked_groups(count: int) -> Call:
    """Only the last group can be split at first, and each settles the one before it."""
    pattern = ",".join(f"(n{i} n{i + 1})" for i in range(count)) + f", n{count} ->"
    return partial(ricci.contract, pattern, *[np.full(4, 0.5)] * count, np.ones(2))


def packing(count: int) -> Call:
    return partial(ricci.pack, [np.ones((2, 3))] * count, "a *")


def loading(name: str, head: str, line: str, count: int) -> Call:
    lines = (line.format(i + 1, count - i) for i in range(count))
    Path(name).write_text(head.format(count) + "".join(lines))
    return partial(ricci.load, name)


def command(*arguments: str) -> Call:
    line = [os.environ.get("RICCI_COMMAND", "ricci"), *arguments]
    return partial(subprocess.run, line, check=True, stdout=subprocess.DEVNULL)


def network_file(count: int) -> Call:
    network = {"inputs": chain(count), "output": [], "sizes": [2] * (count + 1)}
    Path("network.json").write_text(json.dumps(network))
    return command("explain", "network.json")


SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {0}\n"
# Each with its smaller size.
JOBS: dict[str, tuple[Callable[[int], Call], int]] = {
    **{network.__name__: (partial(contraction, network), 5000) for network in NETWORKS},
    "all-sparse": (partial(sparse_chain, 1), 5000),
    "one-sparse": (partial(sparse_chain, 0), 5000),
    "explain": (explanation, 5000),
    "long-group": (long_group, 5000),
    "many-sizes": (many_sizes, 5000),
    "linked-groups": (linked_groups, 5000),
    "pack": (packing, 5000),
    "mtx": (partial(loading, "a.mtx", SYMMETRIC, "{0} {0} 1.5\n"), 100_000),
    "tns": (partial(loading, "a.tns", "", "{1} {0} 1 1.5\n"), 100_000),
    "network-file": (network_file, 5000),
}


def seconds_and_bytes(name: str, count: int, folder: str) -> tuple[float, int]:
    os.chdir(folder)
    call = JOBS[name][0](count)
    before = reset_peak()
    start = time.process_time()
    call()
    seconds = time.process_time() - start
    child = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = max(status_bytes("VmHWM") - before, 1024 * child.ru_maxrss)
    return seconds + child.ru_utime + child.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"by default all: {', '.join(JOBS)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"there is no job {min(unknown)!r}")
    os.environ["OMP_NUM_THREADS"] = "1"
    for name in arguments.jobs or JOBS:
        count = round(arguments.scale * JOBS[name][1])
        figures = []
        for size in (count, GROWTH * count):
            with tempfile.TemporaryDirectory() as folder:
                figures.append(in_new_process(seconds_and_bytes, name, size, folder))
        (seconds, peak), (more_seconds, more_peak) = figures
        print(
            f"{name:14} {count:7} {1e3 * seconds:8.1f} -> {1e3 * more_seconds:8.1f} ms"
            f" ({more_seconds / seconds:5.1f}x)  {peak / MIB:6.1f} -> {more_peak / MIB:6.1f} MiB",
            flush=True,
        )


if __name__ == "__main__":
    main()
