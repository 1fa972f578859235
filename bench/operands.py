"""Seeded dense operands, and the same ones as PyTorch and CuPy hold them."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from harness import Call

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


def random_tensor(shape: tuple[int, ...], dtype: str, layout: str, seed: int) -> Any:
    """What `random_array` draws from, drawn on the GPU."""
    torch = import_module("torch")
    if layout == "F":
        return random_tensor(shape[::-1], dtype, "C", seed).permute(*reversed(range(len(shape))))
    if layout == "S":
        return random_tensor((*shape, 2), dtype, "C", seed)[..., 0]
    generator = torch.Generator("cuda").manual_seed(seed)
    tensor = torch.empty(shape, dtype=getattr(torch, dtype), device="cuda")
    if dtype == "uint8":
        return tensor.random_(256, generator=generator)
    parts = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    parts.uniform_(-0.25, 0.75, generator=generator)
    return tensor


def tensors(*arrays: Any) -> list[Any]:
    """Copy into PyTorch's own aligned memory, as its users would hold the data; strides stay."""
    torch = import_module("torch")
    if all(map(torch.is_tensor, arrays)):
        return list(arrays)
    sources = map(torch.from_numpy, arrays)
    return [torch.empty_strided(x.shape, x.stride(), dtype=x.dtype).copy_(x) for x in sources]


def cupy_views(*tensors: Any) -> list[Any]:
    return [import_module("cupy").from_dlpack(tensor) for tensor in tensors]


def cupy_contiguous(call: Call) -> Call:
    asarray = import_module("cupy").asarray
    return lambda: asarray(call(), order="C")
