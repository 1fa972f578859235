"""Seeded sparse matrices and tensors of the kinds that users have, in float64."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np
import scipy.sparse as sp

Matrix = sp.csr_array[np.float64]


def with_random_values(structure: Any) -> Matrix:
    matrix = sp.csr_array(structure, dtype=np.float64)
    matrix.sum_duplicates()
    values = np.random.default_rng(0).uniform(0.5, 1.5, matrix.nnz)
    indices = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sp.csr_array((values, *indices), matrix.shape)


def from_edges(heads: np.ndarray, tails: np.ndarray, rows: int) -> Matrix:
    return with_random_values(sp.coo_array((np.ones(heads.size), (heads, tails)), (rows, rows)))


@cache
def mesh(*sides: int, unknowns: int = 1) -> Matrix:
    """Linear elements on a box, with some unknowns at each node: 27 blocks a row in 3-D."""
    lines = [sp.diags_array([1.0] * 3, offsets=[-1, 0, 1], shape=(n, n)) for n in sides]
    factors: list[Any] = [*lines, sp.csr_array(np.ones((unknowns, unknowns)))]
    return with_random_values(reduce(lambda a, b: sp.kron(a, b, "csr"), factors))


@cache
def power_law(rows: int) -> Matrix:
    """A graph of mean degree 8 with a few very long rows."""
    rng = np.random.default_rng(1)
    heads = rng.permutation(rows)[(rows * rng.random(8 * rows) ** 4).astype(int)]
    return from_edges(heads, rng.integers(rows, size=heads.size), rows)


@cache
def roads(rows: int) -> Matrix:
    """Paths with a few junctions: about two entries a row."""
    rng = np.random.default_rng(2)
    here = np.arange(rows - 1)
    there = np.where(rng.random(here.size) < 0.1, rng.integers(rows, size=here.size), here + 1)
    return from_edges(np.r_[here, there], np.r_[there, here], rows)


@cache
def cliques(rows: int) -> Matrix:
    """Small groups whose members all know each other, as co-authors do."""
    rng = np.random.default_rng(3)
    groups = [rng.integers(rows, size=size) for size in 1 + rng.geometric(0.4, rows // 2)]
    heads = np.concatenate([np.repeat(group, group.size) for group in groups])
    return from_edges(heads, np.concatenate([np.tile(group, group.size) for group in groups]), rows)


MATRICES: dict[str, Callable[[], Matrix]] = {
    "mesh": partial(mesh, 60, 60, 60),
    "power_law": partial(power_law, 200_000),
    "elastic": partial(mesh, 12, 10, 8, unknowns=3),
    "roads": partial(roads, 100_000),
    "cliques": partial(cliques, 6000),
}


def triplets(matrix: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every entry twice, shuffled within blocks, as loops over elements emit them."""
    coo = matrix.tocoo()
    twice = np.repeat(np.arange(coo.nnz), 2)
    order = twice[np.argsort(twice + np.random.default_rng(0).integers(4096, size=twice.size))]
    return coo.row[order], coo.col[order], coo.data[order]


def skewed_tensor(shape: tuple[int, ...], entries: int) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates, a row for each axis, and values. Low indices are the more frequent."""
    rng = np.random.default_rng(4)
    coordinates = np.array([(n * rng.random(entries) ** 2).astype(np.int64) for n in shape])
    return coordinates, rng.uniform(0.5, 1.5, entries)
