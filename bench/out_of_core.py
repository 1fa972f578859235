#!/usr/bin/env python3
"""Time the command on files that are four times its memory limit, against the same job without one.

The files are cached, and both times are of the whole process, the flush of the result included. The
exit status is 1 if a peak exceeds the limit by more than a quarter, if a result differs, or if a
compute-bound case keeps less than 70% of its speed.
"""

from __future__ import annotations

import argparse
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from processes import MIB

SLACK = 1.25
LEAST_SPEED = 0.7

# A child inherits the peak of the process that forks it, so a small one starts the command.
MEASURE = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))"""


@dataclass(frozen=True)
class Case:
    """Labels in `fixed` keep their extents. All others get the one that makes the files' size."""

    name: str
    pattern: str
    dtype: str
    compute_bound: bool
    fixed: tuple[tuple[str, int], ...] = ()

    def shapes(self, total: int) -> list[list[int]]:
        terms = self.pattern.replace("->", ",").split(",")
        extent = 1
        while True:
            shapes = [[dict(self.fixed).get(label, extent) for label in term] for term in terms]
            if sum(map(math.prod, shapes)) * np.dtype(self.dtype).itemsize >= total:
                return shapes
            extent += 1


CASES = [
    Case("product", "ij,jk->ik", "float64", True),
    Case("product32", "ij,kj->ki", "float32", True),
    Case("permuted", "aebf,dfce->abcd", "float64", True),
    Case("chain", "ij,jk,kl->il", "float32", True),
    Case("skinny", "ij,jk->ik", "float32", False, (("k", 16),)),
    Case("transpose", "ij->ji", "float32", False),
]


def measure(command: list[str]) -> tuple[float, int]:
    seconds, peak = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command]).split()
    return float(seconds), int(peak)


def run_case(case: Case, folder: Path, arguments: argparse.Namespace) -> bool:
    limit = arguments.limit * MIB
    rng = np.random.default_rng(0)
    files = []
    for number, shape in enumerate(case.shapes(4 * limit)[:-1]):
        files.append(str(folder / f"{number}.npy"))
        with Path(files[-1]).open("wb") as file:
            np.save(file, rng.integers(-1, 2, shape, np.int8).astype(case.dtype))
            file.flush()
            os.fsync(file.fileno())
    job = [arguments.command, "einsum", case.pattern, *files, "-o"]
    outputs = [folder / "whole.npy", folder / "tiled.npy"]
    whole, tiled = [], []
    for _ in range(arguments.rounds):
        for output in outputs:
            output.unlink(missing_ok=True)
        whole.append(measure([*job, str(outputs[0])]))
        tiled.append(measure([*job, str(outputs[1]), "--memory-limit", str(limit)]))
    same = np.array_equal(*(np.load(output, mmap_mode="r") for output in outputs))
    speed = min(whole)[0] / min(tiled)[0]
    peak = max(peak for _, peak in tiled)
    print(
        f"{case.name:10} {case.pattern:16} {case.dtype:8} {min(whole)[0]:7.2f} "
        f"{min(whole)[1] / MIB:6.0f} {min(tiled)[0]:7.2f} {peak / MIB:6.0f} {speed:6.0%}"
        f"{'' if same else '  differs'}",
        flush=True,
    )
    return same and peak <= SLACK * limit and (speed >= LEAST_SPEED or not case.compute_bound)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="ricci")
    parser.add_argument("--limit", type=int, default=256, help="in MiB")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=[case.name for case in CASES])
    parser.add_argument("--folder", help="for the files, which take six times the limit")
    arguments = parser.parse_args()
    if min(arguments.limit, arguments.rounds) < 1:
        parser.error("--limit and --rounds must be at least 1")
    print(f"{'':36} {'no limit':>14} {f'{arguments.limit} MiB':>14}")
    print(f"{'case':36} {'s':>7} {'MiB':>6} {'s':>7} {'MiB':>6} {'speed':>6}")
    passed = True
    for case in CASES:
        if arguments.only is None or case.name in arguments.only:
            with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
                passed &= run_case(case, Path(folder), arguments)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
