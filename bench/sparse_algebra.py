"""Sparse operations on every engine. A sparse result must be compressed by rows, and sorted."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp

from harness import OURS, Call, Case
from operands import random_array, tensors
from sparse_matrices import MATRICES, Matrix, skewed_tensor, triplets

Engines = dict[str, Callable[..., Call]]


def dense(*shape: int, seed: int = 0) -> np.ndarray:
    return random_array(shape, "float64", "C", seed)


def our_einsum(pattern: str, *operands: Any) -> Call:
    library = import_module(OURS)
    held = [library.sparse.from_scipy(x) if sp.issparse(x) else x for x in operands]
    return partial(library.einsum, pattern, *held)


def as_torch(a: Matrix) -> Any:
    make = import_module("torch").sparse_csr_tensor
    return make(a.indptr, a.indices, a.data, a.shape, check_invariants=True)


def as_graphblas(a: Matrix) -> Any:
    return import_module("graphblas").io.from_scipy_sparse(a)


def finished(expression: Callable[[], Any]) -> Call:
    """GraphBLAS defers work such as sorting until it is told to wait."""
    return lambda: expression().new().wait()


def mkl(a: Matrix, b: Any) -> Call:
    return partial(import_module("sparse_dot_mkl").dot_product_mkl, a, b, reorder_output=True)


def times_dense(pattern: str, *columns: int) -> Engines:
    def right(a: Matrix) -> np.ndarray:
        return dense(a.shape[1], *columns)

    return {
        OURS: lambda a: our_einsum(pattern, a, right(a)),
        "scipy": lambda a: partial(a.__matmul__, right(a)),
        "mkl": lambda a: mkl(a, right(a)),
        "torch": lambda a: partial(as_torch(a).__matmul__, *tensors(right(a))),
    }


def square() -> Engines:
    def sorted_square(a: Matrix) -> Matrix:
        result = a @ a
        result.sort_indices()
        return result

    def graphblas(a: Matrix) -> Call:
        matrix = as_graphblas(a)
        return finished(lambda: matrix @ matrix)

    return {
        OURS: lambda a: our_einsum("ij,jk->ik", a, a),
        "scipy": lambda a: partial(sorted_square, a),
        "mkl": lambda a: mkl(a, a),
        "graphblas": graphblas,
    }


def addition() -> Engines:
    def add(convert: Callable[[Matrix], Any], a: Matrix) -> Call:
        left, right = convert(a), convert(a.T.tocsr())
        return lambda: left + right

    def graphblas(a: Matrix) -> Call:
        left, right = as_graphblas(a), as_graphblas(a.T.tocsr())
        return finished(lambda: left.ewise_add(right))

    return {
        OURS: lambda a: add(import_module(OURS).sparse.from_scipy, a),
        "scipy": partial(add, sp.csr_array),
        "graphblas": graphblas,
    }


def scipy_assembly(a: Matrix) -> Call:
    rows, columns, values = triplets(a)
    return partial(sp.csr_array, (values, (rows, columns)), a.shape)


def assembly() -> Engines:
    def ours(a: Matrix) -> Call:
        return partial(import_module(OURS).sparse.from_triplets, *triplets(a), a.shape)

    def graphblas(a: Matrix) -> Call:
        library, (rows, columns, values) = import_module("graphblas"), triplets(a)
        indices = rows.astype(np.uint64), columns.astype(np.uint64)
        options = {"nrows": a.shape[0], "ncols": a.shape[1], "dup_op": library.binary.plus}
        return lambda: library.Matrix.from_coo(*indices, values, **options).wait()

    return {OURS: ours, "scipy": scipy_assembly, "graphblas": graphblas}


def reassembly() -> Engines:
    def ours(a: Matrix) -> Call:
        rows, columns, values = triplets(a)
        return partial(import_module(OURS).sparse.Assembly(rows, columns, a.shape), values)

    return {OURS: ours, "scipy": scipy_assembly}


def sampled_product(depth: int) -> Engines:
    def factors(a: Matrix) -> tuple[np.ndarray, np.ndarray]:
        return dense(a.shape[0], depth), dense(a.shape[1], depth, seed=1)

    def ours(a: Matrix) -> Call:
        """PyTorch takes only the pattern, so our values are ones."""
        return our_einsum("ij,ik,jk->ij", a.sign(), *factors(a))

    def torch(a: Matrix) -> Call:
        sampled, (u, v) = import_module("torch").sparse.sampled_addmm, tensors(*factors(a))
        return partial(sampled, as_torch(a), u, v.T, beta=0)

    return {OURS: ours, "torch": torch}


def reading() -> Engines:
    def on_file(read: Callable[[Path], Any], a: Matrix) -> Call:
        """The folder lasts as long as the call that holds it."""
        folder = tempfile.TemporaryDirectory()
        scipy.io.mmwrite(Path(folder.name, "a.mtx"), a, symmetry="general")
        return lambda: read(Path(folder.name, "a.mtx"))

    return {
        OURS: lambda a: on_file(import_module(OURS).load, a),
        "scipy": partial(on_file, partial(scipy.io.mmread, spmatrix=False)),
    }


def mttkrp(name: str, shape: tuple[int, int, int], entries: int, rank: int) -> Case:
    def inputs() -> tuple[np.ndarray, ...]:
        factors = dense(shape[1], rank), dense(shape[2], rank, seed=1)
        return *factors, *skewed_tensor(shape, entries)

    def ours(b: np.ndarray, c: np.ndarray, *given: np.ndarray) -> Call:
        tensor = import_module(OURS).sparse.from_coordinates(*given, shape)
        return our_einsum("ijk,jr,kr->ir", tensor, b, c)

    def pydata(b: np.ndarray, c: np.ndarray, *given: np.ndarray) -> Call:
        library = import_module("sparse")
        tensor = library.COO(*given, shape=shape)[:, :, :, None]
        return lambda: library.sum(tensor * b[:, None] * c, axis=(1, 2)).todense()

    return Case(name, inputs, {OURS: ours, "pydata": pydata}, reference="pydata")


def on_matrices(operations: dict[str, Engines], names: list[str]) -> list[Case]:
    def inputs(name: str) -> tuple[Matrix]:
        return (MATRICES[name](),)

    return [
        Case(f"{operation}/{name}", partial(inputs, name), engines, reference=list(engines)[1])
        for name in names
        for operation, engines in operations.items()
    ]


def algebra_cases() -> list[Case]:
    operations = {
        "spmv": times_dense("ij,j->i"),
        "spmm32": times_dense("ij,jk->ik", 32),
        "spgemm": square(),
        "add": addition(),
        "assemble": assembly(),
    }
    return on_matrices(operations, list(MATRICES))


def job_cases() -> list[Case]:
    operations = {"reassemble": reassembly(), "sampled32": sampled_product(32), "read": reading()}
    return [
        *on_matrices(operations, ["mesh", "power_law", "elastic"]),
        mttkrp("mttkrp16/cube", (1000, 1000, 1000), 100_000, 16),
        mttkrp("mttkrp32/long", (20_000, 300, 50), 100_000, 32),
    ]
