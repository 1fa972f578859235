#!/usr/bin/env python3
"""Time `dask.array.einsum` and `tensordot` on the threaded scheduler, with and without Ricci."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import harness
from harness import OURS, Call, Case
from scoreboard import print_with_faults

DEFAULT = "default"
# What Dask's manual advises: one BLAS thread for each task. Its einsum gets `optimize=True`.
TUNED = "tuned"

# A pattern, or the axes of a tensordot; then the shape and the chunks of each operand.
PRODUCTS: dict[str, tuple[Any, ...]] = {
    "einsum_matrices": ("ij,jk->ik", *[((1200, 1200), 600)] * 2),
    "einsum_four_indices": ("aebf,dfce->abcd", *[((32,) * 4, (16, 32, 16, 32))] * 2),
    "einsum_small_batches": ("nij,njk->nik", *[((200_000, 8, 8), (25_000, 8, 8))] * 2),
    "einsum_weighted_mean": (
        "txy,xy,t->x",
        ((400, 300, 300), (50, 300, 300)),
        ((300, 300), 300),
        ((400,), 50),
    ),
    "tensordot_matrices": (1, *[((3000, 3000), 1500)] * 2),
    "tensordot_four_indices": (((1, 3), (3, 1)), *[((48,) * 4, (24, 48, 24, 48))] * 2),
    "tensordot_one_mode": (
        ((1,), (0,)),
        ((400, 256, 256), (50, 256, 256)),
        ((256, 16), 256),
    ),
}


def engine(name: str, product: Any, chunks: list[Any], *arrays: np.ndarray) -> Call:
    da = import_module("dask.array")
    if name == OURS:
        import_module("ricci.dask").enable()
    if name == TUNED:
        import_module("threadpoolctl").threadpool_limits(1, "blas")
    operands = [da.from_array(x, c, name=False) for x, c in zip(arrays, chunks, strict=True)]
    if isinstance(product, str):
        result = da.einsum(product, *operands, optimize=name == TUNED)
    else:
        result = da.tensordot(*operands, product)
    return lambda: np.ascontiguousarray(result.compute(scheduler="threads"))


def random_arrays(shapes: list[tuple[int, ...]]) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    return tuple(rng.random(shape) - 0.5 for shape in shapes)


def cases() -> list[Case]:
    found = []
    for name, (product, *operands) in PRODUCTS.items():
        shapes, chunks = map(list, zip(*operands, strict=True))
        engines: dict[str, Any] = {
            x: partial(engine, x, product, chunks) for x in (OURS, DEFAULT, TUNED)
        }
        found.append(Case(name, partial(random_arrays, shapes), engines, DEFAULT))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="cases whose name contains this text")
    only = parser.parse_args().only
    selected = [i for i, name in enumerate(PRODUCTS) if only in name]
    if not selected:
        parser.error("--only must be part of a case's name")
    return int(any(row.faults for row in harness.run(cases, selected, print_with_faults)))


if __name__ == "__main__":
    sys.exit(main())
