#!/usr/bin/env python3
"""Time sparse operations on a GPU beside PyTorch and CuPy.

A time is the least of three, each between two device events around calls that are queued back to
back. The exit status is 1 if a result differs from CuPy's. The sampled product is not checked,
since only PyTorch has one.
"""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp

import ricci
from gpu_harness import seconds_per_call, set_up
from sparse_matrices import MATRICES, Matrix, triplets

Engines = dict[str, Callable[[], Any]]

CG_ITERATIONS = 50


def operations(matrix: Matrix) -> dict[str, Engines]:
    torch, cupy, sparse = map(import_module, ("torch", "cupy", "cupyx.scipy.sparse"))
    solvers = import_module("cupyx.scipy.sparse.linalg")

    def on_gpu(m: Any) -> tuple[Any, Any, Any]:
        m = sp.csr_array(m)
        arrays = (torch.tensor(x, device="cuda") for x in (m.indptr, m.indices, m.data))
        ours = ricci.sparse.from_scipy(m).to("cuda")
        return ours, torch.sparse_csr_tensor(*arrays, m.shape), sparse.csr_matrix(m)

    def each(operation: Callable[..., Any], *operands: tuple[Any, ...]) -> Engines:
        calls = (partial(operation, *own) for own in zip(*operands, strict=True))
        return dict(zip(("ricci", "torch", "cupy"), calls, strict=True))

    def dense(values: Any) -> tuple[Any, Any, Any]:
        tensor = torch.tensor(values, device="cuda")
        return tensor, tensor, cupy.from_dlpack(tensor)

    shape, random = matrix.shape, np.random.default_rng(0).random
    a, b = (
        on_gpu(matrix),
        on_gpu(sp.csr_array(sp.eye_array(shape[0], k=5) @ matrix).sorted_indices()),
    )
    x, wide = dense(random(shape[0])), dense(random((shape[0], 32)))
    rows, columns, values = map(dense, triplets(matrix))
    pairs = torch.stack((rows[1], columns[1])).long()
    symmetric = matrix + matrix.T
    system = on_gpu(sp.diags_array(1.001 * symmetric.sum(axis=0) + 1e-3) - symmetric)
    limit = {"tolerance": 0, "max_iterations": CG_ITERATIONS, "raise_on_failure": False}
    jacobi = sparse.diags(1 / system[2].diagonal()).tocsr()
    return {
        "spmv": each(lambda m, v: m @ v, a, x),
        "spmv_transposed": each(lambda m, v: (m.t() if torch.is_tensor(m) else m.T) @ v, a, x),
        "spmm32": each(lambda m, v: m @ v, a, wide),
        "spgemm": each(lambda m: m @ m, a),
        "add": each(lambda m, n: m + n, a, b),
        "assemble": {
            "ricci": lambda: ricci.sparse.from_triplets(rows[0], columns[0], values[0], shape),
            "torch": lambda: torch.sparse_coo_tensor(pairs, values[1], shape).to_sparse_csr(),
            "cupy": lambda: sparse.coo_matrix((values[2], (rows[2], columns[2])), shape).tocsr(),
        },
        "sampled32": {
            "ricci": lambda: ricci.einsum("ij,ik,jk->ij", a[0], wide[0], wide[0]),
            "torch": lambda: torch.sparse.sampled_addmm(a[1], wide[1], wide[1].T, beta=0),
        },
        f"cg{CG_ITERATIONS}": {
            "ricci": lambda: ricci.linalg.cg(system[0], x[0], **limit).x,  # type: ignore[arg-type]
            "cupy": lambda: solvers.cg(system[2], x[2], rtol=0, maxiter=CG_ITERATIONS, M=jacobi)[0],
        },
    }


def agree(ours: Any, theirs: Any) -> bool:
    """Compare a result with CuPy's, or if it is sparse, its product with a vector."""
    cupy = import_module("cupy")
    if isinstance(ours, ricci.sparse.SparseTensor):
        probe = cupy.sin(cupy.arange(ours.shape[1], dtype=float))
        ours, theirs = ours @ probe, theirs @ probe
    return bool(abs(cupy.from_dlpack(ours) - theirs).max() <= 1e-6 * abs(theirs).max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="cases whose name contains this text")
    only = parser.parse_args().only
    warnings.filterwarnings("ignore", "Sparse")
    print(set_up())
    verdicts = []
    for kind in ("mesh", "power_law"):
        for operation, engines in operations(MATRICES[kind]()).items():
            if only not in (name := f"{operation}/{kind}"):
                continue
            results = {engine: call() for engine, call in engines.items()}
            right = "cupy" not in results or agree(results["ricci"], results["cupy"])
            verdicts.append(right)
            del results
            times = {
                engine: min(seconds_per_call(call, 4) for _ in range(3))
                for engine, call in engines.items()
            }
            cells = "".join(f"{engine:>8} {1e6 * t:9.1f} us" for engine, t in times.items())
            print(f"{name:26}{cells}{'' if right else '  WRONG RESULT'}", flush=True)
    if not verdicts:
        parser.error(f"no case has {only!r} in its name")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
