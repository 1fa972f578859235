#!/usr/bin/env python3
"""Time Ricci where threads outnumber the cores: beside NumPy's BLAS, and with too many of its own.

Each time is a mean, stalls included, from a new process. `OMP_DYNAMIC=false` gives the fixed team.
"""

from __future__ import annotations

import argparse
import os
import random
import time
from collections.abc import Callable
from importlib import import_module
from unittest import mock

import numpy as np

from harness import OURS, Call
from processes import in_new_process

EXTENTS = (96, 128, 192, 256, 384, 640)
FIXED = {"OMP_DYNAMIC": "false"}
# Longer than the idle threads of either library spin.
SETTLING_SECONDS = 0.15

Times = list[float]


def mean_time(call: Call, seconds: float) -> float:
    call()
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        call()
        count += 1
    return elapsed / count


def products(extent: int) -> tuple[Call, Call]:
    """The same product of matrices, by NumPy and by Ricci."""
    a, b = np.random.default_rng(0).normal(size=(2, extent, extent))
    out, einsum = np.empty_like(a), import_module(OURS).einsum
    return lambda: np.matmul(a, b, out=out), lambda: einsum("ij,jk->ik", a, b, out=out)


def alone(seconds: float) -> Times:
    time.sleep(SETTLING_SECONDS)
    return [mean_time(products(extent)[1], seconds) for extent in EXTENTS]


def blas_alone(seconds: float) -> Times:
    return [mean_time(products(extent)[0], seconds) for extent in EXTENTS]


def alternating(seconds: float) -> Times:
    def pair(extent: int) -> Call:
        first, second = products(extent)
        return lambda: (first(), second())

    return [mean_time(pair(extent), seconds) for extent in EXTENTS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.1, help="for each extent in each run")
    parser.add_argument("--rounds", type=int, default=5, help="runs, of which the median counts")
    args = parser.parse_args()
    if args.rounds < 1 or args.seconds <= 0:
        parser.error("--rounds and --seconds must be positive")

    crowd = {"OMP_NUM_THREADS": str(4 * import_module(OURS).get_num_threads())}
    runs: dict[str, tuple[Callable[[float], Times], dict[str, str]]] = {
        "alone": (alone, {}),
        "alone, fixed": (alone, FIXED),
        "crowd": (alone, crowd),
        "crowd, fixed": (alone, crowd | FIXED),
        "blas": (blas_alone, {}),
        "pair": (alternating, {}),
        "pair, fixed": (alternating, FIXED),
    }
    samples: dict[str, list[Times]] = {name: [] for name in runs}
    # What ran just before can change the time of short calls by a quarter.
    order = [*runs.items()] * args.rounds
    random.Random(0).shuffle(order)
    for name, (measure, environment) in order:
        with mock.patch.dict(os.environ, environment):
            samples[name].append(in_new_process(measure, args.seconds))
    t = {name: np.median(x, axis=0) for name, x in samples.items()}

    parts = t["alone"] + t["blas"]
    rows = {
        "Ricci alone, microseconds": 1e6 * t["alone"],
        "  time over that of a fixed team": t["alone"] / t["alone, fixed"],
        "Four threads a core, over one": t["crowd"] / t["alone"],
        "  the same with a fixed team": t["crowd, fixed"] / t["alone"],
        "In turn with BLAS, over the sum": t["pair"] / parts,
        "  likewise, with a fixed team": t["pair, fixed"] / parts,
    }
    print(f"{'Extent':34}", *(f"{extent:9}" for extent in EXTENTS))
    for label, values in rows.items():
        print(f"{label:34}", *(f"{value:9.2f}" for value in values))


if __name__ == "__main__":
    main()
