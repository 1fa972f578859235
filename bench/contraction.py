"""One einsum on every engine. Each must deliver a C-contiguous array in the order asked for."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness import LIMIT, OURS, Call, Case
from operands import cupy_contiguous, cupy_views, random_array, random_tensor, tensors

# NumPy's default cap on intermediates would force it into one giant loop.
UNCAPPED: Any = ("optimal", 2**32)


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
    shapes = [tuple(size[x] for x in term) for term in terms]

    def inputs(draw: Callable[..., Any] = random_array) -> tuple[Any, ...]:
        return tuple(
            draw(x, dtype, layouts[i] if layouts else "C", i) for i, x in enumerate(shapes)
        )

    def best_path() -> list[Any]:
        hollow = [np.broadcast_to(0.0, shape) for shape in shapes]
        return np.einsum_path(pattern, *hollow, optimize=UNCAPPED)[0]

    def ours(*arrays: np.ndarray) -> Call:
        return partial(import_module(OURS).einsum, pattern, *arrays)

    def numpy(*arrays: np.ndarray, optimize: Any) -> Call:
        return lambda: np.asarray(np.einsum(pattern, *arrays, optimize=optimize), order="C")

    def torch(*arrays: np.ndarray) -> Call:
        einsum, operands = import_module("torch").einsum, tensors(*arrays)
        return lambda: einsum(pattern, *operands).contiguous()

    def torch_on_path(*operands: Any) -> Call:
        """What `torch.einsum` calls once opt_einsum has found the path."""
        einsum, path = import_module("torch")._VF.einsum, list(itertools.chain(*best_path()[1:]))
        return lambda: einsum(pattern, operands, path=path).contiguous()

    def cupy(*operands: Any) -> Call:
        einsum, optimize = import_module("cupy").einsum, len(terms) > 2 and best_path()
        return cupy_contiguous(partial(einsum, pattern, *cupy_views(*operands), optimize=optimize))

    def tblis(*arrays: np.ndarray) -> Call:
        return partial(import_module("pytblis").contract, pattern, *arrays)

    def plain_gemm(*arrays: np.ndarray) -> Call:
        k = math.prod(size[label] for label in size if label not in output)
        a, b = tensors(arrays[0].reshape(-1, k), arrays[1].reshape(k, -1))
        out = a @ b
        return partial(import_module("torch").matmul, a, b, out=out)

    engines: dict[str, Callable[..., Call]] = {
        OURS: ours,
        "numpy": partial(numpy, optimize=UNCAPPED),
        "torch": torch,
    }
    if math.prod(size.values()) <= 2e8:
        engines["numpy-loops"] = partial(numpy, optimize=False)
    if len(terms) == 2:
        engines["tblis"] = tblis
    on_gpu: dict[str, Callable[..., Call]] = {OURS: ours, "torch": torch, "cupy": cupy}
    if len(terms) > 2:
        on_gpu["torch-path"] = torch_on_path
    if gemm:
        engines[LIMIT] = on_gpu[LIMIT] = plain_gemm
    return Case(
        name, inputs, engines, on_gpu=Case(name, partial(inputs, random_tensor), on_gpu, "torch")
    )
