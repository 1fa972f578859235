#!/usr/bin/env python3
"""Time programs of quimb, opt_einsum, cotengra and SciPy, as they are and with Ricci."""

from __future__ import annotations

import argparse
import random
import statistics
import sys
import time
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import harness
import networks
import sparse_matrices
from harness import OURS, Call, Case
from processes import in_new_process
from scoreboard import print_with_faults

DEFAULT = "default"
# The sites of a Heisenberg chain, and the bond dimension of each sweep.
CHAINS = {
    "dmrg_bond16": (40, [8, 16, 16, 16]),
    "dmrg_bond64": (32, [16, 32, 64, 64]),
    "dmrg_bond160": (24, [32, 96, 160]),
}
# The settings of quimb that are given Ricci.
SETTERS = {
    DEFAULT: [],
    "contract": ["set_contract_backend"],
    OURS: ["set_contract_backend", "set_tensor_linop_backend"],
}
ENERGY_TOLERANCE = 1e-8


def dmrg(sites: int, bonds: list[int], engine: str) -> tuple[float, float]:
    """The seconds and the energy of one run."""
    qtn = import_module("quimb.tensor")
    for setter in SETTERS[engine]:
        import_module(OURS)
        getattr(qtn, setter)(OURS)
    state = qtn.MPS_rand_state(sites, bonds[0], seed=0)
    solver = qtn.DMRG2(qtn.MPO_ham_heis(sites), bond_dims=bonds, cutoffs=0.0, p0=state)
    start = time.perf_counter()
    solver.solve(tol=0, max_sweeps=len(bonds))
    return time.perf_counter() - start, float(solver.energy)


def compare_dmrg(names: list[str], rounds: int) -> bool:
    """Each run has a new process, so it pays for all its planning, as a user's does."""
    if names:
        dmrg(10, [4, 20], DEFAULT)  # The forked processes inherit what numba compiles here.
    agree = True
    for name in names:
        runs: dict[str, list[tuple[float, float]]] = {engine: [] for engine in SETTERS}
        for engine in [*SETTERS] * rounds:
            runs[engine].append(in_new_process(dmrg, *CHAINS[name], engine, start="fork"))
        medians = {engine: statistics.median(s for s, _ in x) for engine, x in runs.items()}
        spread = float(np.ptp([energy for x in runs.values() for _, energy in x]))
        agree = agree and spread <= ENERGY_TOLERANCE
        times = "  ".join(f"{e} {s:.3f} s, {medians[DEFAULT] / s:.2f}x" for e, s in medians.items())
        print(f"{name:14} {times}  energies within {spread:.0e}", flush=True)
    return agree


def contraction(host: str, name: str, network: networks.Network, dtype: str) -> Case:
    """An expression that the host has made with its greedy order, on either back end."""

    def engine(backend: str, *arrays: np.ndarray) -> Call:
        maker = "contract_expression" if host == "opt_einsum" else "einsum_expression"
        make = getattr(import_module(host), maker)
        run = make(network.pattern(), *network.shapes(), optimize=network.greedy_path())
        return lambda: np.asarray(run(*arrays, backend=backend), order="C")

    engines: dict[str, Any] = {OURS: partial(engine, OURS), DEFAULT: partial(engine, "numpy")}
    return Case(f"{host}_{name}", partial(network.operands, dtype), engines, DEFAULT)


def solver(name: str, **limit: int) -> Case:
    """A fixed number of iterations on a stiffness matrix with 81 entries in a row."""

    def inputs() -> tuple[Any, ...]:
        mesh = sparse_matrices.mesh(24, 24, 24, unknowns=3)
        edges = mesh + mesh.T
        matrix = (import_module("scipy.sparse").diags_array(edges.sum(1) + 1) - edges).tocsr()
        return np.random.default_rng(0).normal(size=matrix.shape[0]), matrix

    def default(b: np.ndarray, matrix: Any) -> Call:
        solve = getattr(import_module("scipy.sparse.linalg"), name)
        return lambda: solve(matrix, b, **limit)[0]

    def ours(b: np.ndarray, matrix: Any) -> Call:
        return default(b, import_module(OURS).sparse.from_scipy(matrix))

    return Case(f"scipy_{name}", inputs, {OURS: ours, DEFAULT: default}, DEFAULT)


def cases() -> list[Case]:
    contracted = [
        ("lattice_8x8_bond4", networks.lattice(8, 4), "float64"),
        ("overlap_200_bond4", networks.overlap(200, 4, 2), "float64"),
        ("circuit_20x8", networks.circuit(random.Random(0), 20, 8), "complex64"),
    ]
    return [
        *(contraction(host, *case) for host in ("opt_einsum", "cotengra") for case in contracted),
        solver("cg", maxiter=30),
        solver("lsqr", iter_lim=15),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="cases whose name contains this text")
    parser.add_argument("--rounds", type=int, default=5, help="runs of DMRG for each engine")
    args = parser.parse_args()
    selected = [i for i, case in enumerate(cases()) if args.only in case.name]
    chains = [name for name in CHAINS if args.only in name]
    if args.rounds < 1 or not (selected or chains):
        parser.error("--rounds must be at least 1, and --only must be part of a case's name")

    agree = compare_dmrg(chains, args.rounds)
    rows = harness.run(cases, selected, print_with_faults)
    return int(not agree or any(row.faults for row in rows))


if __name__ == "__main__":
    sys.exit(main())
