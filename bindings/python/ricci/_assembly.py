"""The verbs that join several arrays, or cut one into several."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, SupportsInt

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ricci import _native
from ricci._hosts import Adopted, is_dlpack, run_tracked, with_common_dtype
from ricci._native import AnyTensor, Error, is_tracked
from ricci._subclasses import keep_matrix, needs_own_methods, needs_store, plain, refuse_gpu, store
from ricci._types import Factor, PadMode


def concatenate(
    arrays: Iterable[Any],
    axis: SupportsIndex = 0,
    out: Any = None,
    *,
    dtype: Any = None,
    device: object = None,
) -> Any:
    """Join arrays along an axis that they have, as `numpy.concatenate` does.

    With `dtype` they are cast to it, even where that loses information. `out` may overlap them.
    `device` says where to compute, as in `einsum`.
    """
    return _join("concatenate", list(arrays), axis, out, dtype, device)


def stack(
    arrays: Iterable[Any],
    axis: SupportsIndex = 0,
    out: Any = None,
    *,
    dtype: Any = None,
    device: object = None,
) -> Any:
    """Join arrays of one shape along a new axis. The parameters are those of `concatenate`."""
    return _join("stack", list(arrays), axis, out, dtype, device)


def pad(
    array: Any,
    pad_width: ArrayLike,
    mode: PadMode = "constant",
    *,
    constant_values: Factor = 0,
    out: Any = None,
    device: object = None,
) -> Any:
    """Surround an array with margins, as `numpy.pad` does.

    `pad_width` is one width, one pair (before, after), or a pair for each axis. `constant_values`
    is one number, which the dtype must hold.
    """
    if is_tracked(array, out):
        settings = {"constant_values": constant_values, "out": out, "device": device}
        return run_tracked("pad", array, pad_width, mode, **settings)
    if needs_store(out):
        padded = pad(array, pad_width, mode, constant_values=constant_values, device=device)
        return store("pad", padded, out)
    adopted = Adopted("pad", (array,), out)
    (operand,) = with_common_dtype(adopted.operands)
    widths = margins(pad_width, operand.shape)
    padded = _native.pad(
        operand, widths, mode, constant_values, {"out": adopted.out, "device": device}
    )
    return adopted.hand_back(padded)


def margins(pad_width: ArrayLike, shape: tuple[int, ...]) -> list[list[int]]:
    """Give the widths before and after each axis."""
    try:
        return np.broadcast_to(pad_width, (len(shape), 2)).tolist()  # type: ignore[no-any-return]
    except ValueError:
        raise Error(f"pad: the widths {pad_width!r} do not suit shape {shape}") from None


def pack(
    tensors: Iterable[Any], pattern: str, *, device: object = None
) -> tuple[Any, list[tuple[int, ...]]]:
    """Flatten the axes that `*` stands for, and join the arrays along them, as einops does.

    `pack([token, patches], "batch * channel")` gives the packed array, and the shapes that `*`
    stood for, which `unpack` takes.
    """
    given = list(tensors)
    if is_tracked(*given):
        return run_tracked("pack", given, pattern, device)  # type: ignore[no-any-return]
    if any(map(needs_own_methods, given)):
        arrays = [np.asanyarray(plain(x)) for x in given]
        packed, shapes = _native.pack(tuple(hollow(x.shape) for x in arrays), pattern, {})
        axis = star_axis(pattern)
        before, after = packed.shape[:axis], packed.shape[axis + 1 :]
        pairs = zip(arrays, shapes, strict=True)
        flat = [x.reshape((*before, math.prod(shape), *after)) for x, shape in pairs]
        packed = concatenate(flat, axis, device=device)
    else:
        operands = with_common_dtype(Adopted("pack", given).operands)
        packed, shapes = _native.pack(operands, pattern, {"device": device})
    return keep_matrix(packed, given), shapes


def unpack(
    tensor: Any, packed_shapes: Iterable[Sequence[SupportsIndex]], pattern: str
) -> list[Any]:
    """Cut the axis `*` into views of the given shapes, as einops does. One extent may be -1.

    An `AnyTensor` has no views, so its parts are copied.
    """
    if is_tracked(tensor):
        return run_tracked("unpack", tensor, packed_shapes, pattern)  # type: ignore[no-any-return]
    if type(tensor) is np.matrix:
        parts = unpack(plain(tensor), packed_shapes, pattern)
        return [keep_matrix(part, (tensor,)) for part in parts]
    if needs_own_methods(tensor) or isinstance(tensor, np.memmap):
        hollow_parts = _native.unpack(hollow(tensor.shape), packed_shapes, pattern)
        shapes = [part.shape for part in hollow_parts]
        axis = star_axis(pattern)
        after = tensor.ndim - axis - 1
        lengths = [math.prod(shape[axis : len(shape) - after]) for shape in shapes]
        parts = np.split(tensor, list(itertools.accumulate(lengths)), axis)
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]
    if is_dlpack(tensor) and not isinstance(tensor, AnyTensor):
        # A lazily conjugated or read-only array is copied here, and any other is not.
        tensor = _native.rearrange(tensor, "... -> ...")
    return _native.unpack(Adopted("unpack", (tensor,)).operands[0], packed_shapes, pattern)


def parse_shape(x: Any, pattern: str) -> dict[str, int]:
    """Give the extent of each named axis, as einops does: `parse_shape(x, "batch _ h w")`."""
    if is_tracked(x):
        return run_tracked("parse_shape", x, pattern)  # type: ignore[no-any-return]
    return _native.parse_shape(np.shape(x), pattern)


def _join(
    verb: str, given: list[Any], axis: SupportsIndex, out: Any, dtype: Any, device: object
) -> Any:
    if is_tracked(*given, out):
        return run_tracked(verb, given, axis, out, dtype=dtype, device=device)
    if any(map(needs_own_methods, given)):
        refuse_gpu(verb, device)
        arrays = [np.asanyarray(plain(x)) for x in given]
        # NumPy's own errors would be no RuntimeError.
        getattr(_native, verb)(tuple(hollow(x.shape) for x in arrays), axis, {})
        masked = any(isinstance(x, np.ma.MaskedArray) for x in arrays)
        joined = getattr(np.ma if masked else np, verb)(arrays, axis)
        joined = store(verb, joined if dtype is None else joined.astype(dtype, copy=False), out)
    elif needs_store(out):
        joined = store(verb, _join(verb, given, axis, None, dtype, device), out)
    else:
        adopted = Adopted(verb, given, out)
        settings = {"out": adopted.out, "dtype": dtype, "device": device}
        operands = with_common_dtype(adopted.operands)
        joined = adopted.hand_back(getattr(_native, verb)(operands, axis, settings))
    return keep_matrix(joined, given) if out is None else joined


def hollow(shape: Iterable[SupportsInt]) -> NDArray[Any]:
    """Give an array of this shape whose elements take no bytes, for the checks of a native call."""
    return np.empty(tuple(map(int, shape)), np.dtype([]))


def star_axis(pattern: str) -> int:
    """Give the position of `*` in a pattern of `pack`."""
    return len(pattern.partition("*")[0].split())
