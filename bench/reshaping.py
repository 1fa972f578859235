"""One transposition or einops pattern on every engine. Each must deliver a C-contiguous array."""

from __future__ import annotations

import string
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness import LIMIT, OURS, Call, Case
from operands import cupy_contiguous, cupy_views, random_array, random_tensor, tensors


def transposition(name: str, order: Sequence[int], shape: tuple[int, ...]) -> Case:
    """A permutation of float32 into existing memory. The limit is a plain copy by PyTorch."""
    labels = string.ascii_lowercase[: len(order)]
    permuted = "".join(labels[axis] for axis in order)

    def inputs() -> tuple[np.ndarray, ...]:
        out = np.full([shape[axis] for axis in order], np.nan, np.float32)
        return random_array(shape, "float32", "C", 0), out

    def gpu_inputs() -> tuple[Any, ...]:
        x = random_tensor(shape, "float32", "C", 0)
        return x, x.new_full([shape[axis] for axis in order], np.nan)

    def ours(x: np.ndarray, out: np.ndarray) -> Call:
        pattern = f"{' '.join(labels)} -> {' '.join(permuted)}"
        return partial(import_module(OURS).rearrange, x, pattern, out=out)

    def numpy(x: Any, out: Any, library: Any = np) -> Call:
        def call() -> Any:
            library.copyto(out, x.transpose(order))
            return out

        return call

    def cupy(x: Any, out: Any) -> Call:
        source, target = cupy_views(x, out)
        return numpy(source, target, import_module("cupy"))

    def torch(x: np.ndarray, out: np.ndarray) -> Call:
        source, target = map(import_module("torch").as_tensor, (x, out))
        return partial(target.copy_, source.permute(order))

    def tblis(x: np.ndarray, out: np.ndarray) -> Call:
        return partial(import_module("pytblis").transpose_add, f"{labels}->{permuted}", x, out=out)

    def plain_copy(x: np.ndarray, out: np.ndarray) -> Call:
        source, target = (import_module("torch").as_tensor(a.reshape(-1)) for a in (x, out))
        return partial(target.copy_, source)

    engines: dict[str, Callable[..., Call]] = {
        OURS: ours,
        "numpy": numpy,
        "torch": torch,
        "tblis": tblis,
        LIMIT: plain_copy,
    }
    on_gpu: dict[str, Callable[..., Call]] = {
        OURS: ours,
        "torch": torch,
        "cupy": cupy,
        LIMIT: plain_copy,
    }
    return Case(name, inputs, engines, on_gpu=Case(name, gpu_inputs, on_gpu, "torch"))


def reshaping(
    name: str, verb: str, pattern: str, shape: tuple[int, ...], sizes: dict[str, int], dtype: str
) -> Case:
    """A new result each time. `verb` is rearrange, repeat or the name of a reduction."""

    def inputs(draw: Callable[..., Any] = random_array) -> tuple[Any, ...]:
        return (draw(shape, dtype, "C", 0),)

    def bind(module: str, x: Any, **options: bool) -> Call:
        library = import_module(module)
        if verb in ("rearrange", "repeat"):
            return partial(getattr(library, verb), x, pattern, **sizes, **options)
        return partial(library.reduce, x, pattern, verb, **sizes, **options)

    def numpy(x: np.ndarray) -> Call:
        call = bind("einops", x)
        return lambda: np.asarray(call(), order="C")

    def torch(x: np.ndarray) -> Call:
        call = bind("einops", *tensors(x))
        return lambda: call().contiguous()

    def cupy(x: Any) -> Call:
        return cupy_contiguous(bind("einops", *cupy_views(x)))

    ours = partial(bind, OURS, copy=True)
    on_gpu = Case(
        name, partial(inputs, random_tensor), {OURS: ours, "torch": torch, "cupy": cupy}, "torch"
    )
    return Case(name, inputs, {OURS: ours, "numpy": numpy, "torch": torch}, on_gpu=on_gpu)
