"""One einsum on every engine. Each must deliver a C-contiguous array in the order asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness import LIMIT, OURS, Call, Case

# Row-major, column-major, and every second element of a row-major array.
LAYOUTS = "CFS"


def random_array(shape: tuple[int, ...], dtype: str, layout: str, seed: int) -> np.ndarray:
    """Values of both signs with a positive mean, so that long sums do not cancel."""
    if layout == "F":
        return random_array(shape[::-1], dtype, "C", seed).T
    if layout == "S":
        return random_array((*shape, 2), dtype, "C", seed)[..., 0]
    if dtype == "uint8":
        return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)
    array = np.empty(shape, dtype)
    parts = array.reshape(-1).view(array.real.dtype)
    np.random.default_rng(seed).random(out=parts, dtype=parts.dtype)
    parts -= 0.25
    return array


def tensors(*arrays: np.ndarray) -> list[Any]:
    """Copy into PyTorch's own aligned memory, as its users would hold the data; strides stay."""
    torch = import_module("torch")
    sources = map(torch.from_numpy, arrays)
    return [torch.empty_strided(x.shape, x.stride(), dtype=x.dtype).copy_(x) for x in sources]


def contraction(
    name: str,
    pattern: str,
    size: dict[str, int],
    dtype: str,
    layouts: Sequence[str] | None = None,
    gemm: bool = False,
) -> Case:
    """An einsum called as users call it: a new result each time, plans cached if at all.

    With `gemm`, the limit is a matrix product of equal size into existing memory.
    """
    left, output = pattern.split("->")
    terms = left.split(",")

    def inputs() -> tuple[np.ndarray, ...]:
        return tuple(
            random_array(tuple(size[x] for x in term), dtype, layouts[i] if layouts else "C", i)
            for i, term in enumerate(terms)
        )

    def ours(*arrays: np.ndarray) -> Call:
        return partial(import_module(OURS).einsum, pattern, *arrays)

    def numpy(*arrays: np.ndarray, optimize: Any) -> Call:
        return lambda: np.asarray(np.einsum(pattern, *arrays, optimize=optimize), order="C")

    def torch(*arrays: np.ndarray) -> Call:
        einsum, operands = import_module("torch").einsum, tensors(*arrays)
        return lambda: einsum(pattern, *operands).contiguous()

    def tblis(*arrays: np.ndarray) -> Call:
        return partial(import_module("pytblis").contract, pattern, *arrays)

    def plain_gemm(*arrays: np.ndarray) -> Call:
        k = math.prod(size[label] for label in size if label not in output)
        a, b = tensors(arrays[0].reshape(-1, k), arrays[1].reshape(k, -1))
        out = a @ b
        return partial(import_module("torch").matmul, a, b, out=out)

    # NumPy's default cap on intermediates would force it into one giant loop.
    engines: dict[str, Callable[..., Call]] = {
        OURS: ours,
        "numpy": partial(numpy, optimize=("optimal", 2**32)),
        "torch": torch,
    }
    if math.prod(size.values()) <= 2e8:
        engines["numpy-loops"] = partial(numpy, optimize=False)
    if len(terms) == 2:
        engines["tblis"] = tblis
    if gemm:
        engines[LIMIT] = plain_gemm
    return Case(name, inputs, engines)
