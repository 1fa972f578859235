#!/usr/bin/env python3
"""Time PySCF's coupled-cluster iterations on water with Ricci, with pytblis and with neither.

Each engine solves each case in a fresh process, with default settings. An iteration includes the
energy and the extrapolation. The exit status is 1 if energies differ or a target is missed.
"""

import argparse
import os
import statistics
import sys
import time
from dataclasses import dataclass
from itertools import pairwise

from processes import in_new_process

WATER = "O 0 0 0; H 0 -0.757 0.587; H 0 0.757 0.587"
ENGINES = ("default", "pytblis", "ricci")
TARGETS = {"default": 1.8, "pytblis": 1.2}
ENERGY_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Case:
    method: str
    basis: str
    has_targets: bool = True

    def __str__(self) -> str:
        return f"{self.method}/{self.basis}"


CASES = (
    Case("RCCSD", "cc-pVTZ"),
    Case("GCCSD", "cc-pVDZ"),
    Case("RCCSD", "cc-pVDZ", has_targets=False),
)


@dataclass(frozen=True)
class Solution:
    energy: float
    iteration: float  # The median, in seconds.
    whole: float  # All iterations, the first with its planning among them.


def choose_engine(engine: str) -> None:
    """PySCF takes pytblis whenever it can import it, so the other engines must hide it."""
    if engine != "pytblis":
        sys.modules["pytblis"] = None  # type: ignore[assignment]
    from pyscf.lib import numpy_helper

    found = numpy_helper.EINSUM_BACKEND
    if found != ("pytblis" if engine == "pytblis" else None):
        sys.exit(f"the engine is {engine}, but PySCF's back end is {found}")
    if engine == "ricci":
        import ricci

        ricci.pyscf.enable()


def solve(engine: str, case: Case) -> Solution:
    choose_engine(engine)
    from pyscf import gto, scf
    from pyscf.cc import gccsd, rccsd

    field = scf.RHF(gto.M(atom=WATER, basis=case.basis, verbose=0)).run()
    solver = rccsd.RCCSD(field) if case.method == "RCCSD" else gccsd.GCCSD(field.to_ghf())
    integrals = solver.ao2mo()
    times: list[float] = []
    solver.callback = lambda _: times.append(time.perf_counter())
    start = time.perf_counter()
    solver.kernel(eris=integrals)
    whole = time.perf_counter() - start
    if not solver.converged:
        sys.exit(f"{case} did not converge with {engine}")
    return Solution(solver.e_tot, statistics.median(b - a for a, b in pairwise(times)), whole)


def compare(case: Case, rounds: int) -> bool:
    """Print the case's rows, and tell whether all is well."""
    solutions: dict[str, list[Solution]] = {engine: [] for engine in ENGINES}
    for _ in range(rounds):
        for engine in ENGINES:
            solutions[engine].append(in_new_process(solve, engine, case))
    iteration = {e: statistics.median(s.iteration for s in solutions[e]) for e in ENGINES}
    whole = {e: statistics.median(s.whole for s in solutions[e]) for e in ENGINES}
    passed = True
    for engine in ENGINES:
        ratio = iteration[engine] / iteration["ricci"]
        error = max(abs(s.energy - solutions["default"][0].energy) for s in solutions[engine])
        faults = ["WRONG ENERGY"] if not error <= ENERGY_TOLERANCE else []
        if case.has_targets and ratio < TARGETS.get(engine, 0):
            faults.append(f"below the target of {TARGETS[engine]}")
        passed = passed and not faults
        print(
            f"{case!s:15}{engine:9}{1e3 * iteration[engine]:13.1f}{ratio:7.2f}"
            f"{whole[engine]:9.2f}{whole[engine] / whole['ricci']:7.2f}{error:12.0e}",
            *faults,
            flush=True,
        )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the cases whose name holds this text")
    parser.add_argument("--rounds", type=int, default=3, help="a time is the median of so many")
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.only in str(case)]
    if not cases or arguments.rounds < 1:
        parser.error(f"give at least one round, and one of {', '.join(map(str, CASES))}")
    # These two hold OpenBLAS to an old kernel, which would flatter us.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    print(f"{'case':15}{'engine':9}iteration, ms  ratio   all, s  ratio  energy off")
    verdicts = [compare(case, arguments.rounds) for case in cases]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
