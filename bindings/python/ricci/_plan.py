"""Planning ahead, from arrays or from shapes alone."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from ricci import _native
from ricci._hosts import Array, adopt, adopt_any, adopt_native
from ricci._labels import Spelled, spell
from ricci._lists import extents
from ricci._native import AnyTensor, DTypeError, Error, Plan, Sparse, make_plan
from ricci._types import Casting, Format, Objective, Optimize, Precision, Progress

_INTEGERS = int | np.integer
# Unlike no limit, this lets a plan take more than the machine has.
_ANY_MEMORY = 2**62


def plan(
    pattern: object,
    /,
    *arrays_or_shapes: object,
    dtype: object = None,
    casting: Casting = "safe",
    optimize: Optimize = "auto",
    precision: Precision = None,
    memory_limit: float | None = None,
    device: object = None,
    format: Format = None,
    constants: Iterable[SupportsIndex] | None = None,
    min_slices: SupportsIndex = 1,
    minimize: Objective = "time",
    seconds: float | None = None,
    seed: SupportsIndex = 0,
    progress: Progress = None,
    **sizes: SupportsIndex,
) -> Plan:
    """Find the order of an einsum once, to inspect it or to call it many times.

    The arguments take the three forms of `einsum`'s. With the pattern last, labels are words, and
    may have the groups and `sizes` of `contract`. An axis that is named like one of the keywords
    below takes its size inline, as in ``(seed:4 d)``.

    Each operand is an array or a sparse tensor, which is neither read nor kept, or a shape: a
    tuple or list of integers. The plan takes any strides and dtypes of these shapes. Its figures
    are those for the given arrays, with each shape as a C-contiguous array of `dtype`, or else of
    float64. Its device is the one that is named, or else that of the arrays.

    Parameters
    ----------
    constants : iterable of int, optional
        The positions of operands whose values the plan takes in now, and whose products it forms
        once. Calls leave them out.
    min_slices : int
        Slices labels until there are this many slices, if the labels allow.
    minimize, seconds, seed, progress
        For the order search, as in `find_path`. Without `seconds` its effort is in proportion to
        what the contraction will cost.

    The other keywords are those of `einsum`, and hold for every call of the plan.
    """
    spelled, words = _read((pattern, *arrays_or_shapes))
    if sizes and not words:
        raise DTypeError(f"plan: unexpected keyword argument {next(iter(sizes))!r}")
    fixed = _positions(() if constants is None else constants, len(spelled.operands))
    operands = tuple(
        (_constant if i in fixed else _array_or_shape)(x, f"plan: operand {i + 1}")
        for i, x in enumerate(spelled.operands)
    )
    settings = {
        "dtype": dtype,
        "casting": casting,
        "optimize": optimize,
        "precision": precision,
        "memory_limit": memory_limit,
        "device": device,
        "format": format,
        "constants": sorted(fixed),
        "min_slices": min_slices,
        "minimize": minimize,
        "seconds": seconds,
        "seed": seed,
        "progress": progress,
    }
    return _make(spelled, operands, sizes if words else None, settings)


def einsum_path(*operands: object, optimize: Optimize = "auto") -> tuple[list[Any], str]:
    """Give the order of an `einsum` and a table of its steps, as `numpy.einsum_path` does.

    The list starts with ``"einsum_path"``, and serves as `optimize` here and in NumPy. No value
    is read, so broadcast views may stand in for operands that this machine could not hold.
    """
    spelled, words = _read(operands)
    numbered = enumerate(spelled.operands, 1)
    arrays = tuple(_unbroadcast(_described(x, f"einsum_path: operand {i}")) for i, x in numbered)
    settings = {"optimize": optimize, "memory_limit": _ANY_MEMORY}
    planned = _make(spelled, arrays, {} if words else None, settings)
    return ["einsum_path", *planned.path], planned.explain()


def frozen(constant: Array | Sparse) -> Array | Sparse:
    """Give a copy that later writes to the operand do not reach."""
    if isinstance(constant, Sparse):
        return _native.sparse_clone(constant)
    copy = _native.map("... -> ...", constant)
    if isinstance(constant, np.ndarray):
        return np.asarray(copy)
    if isinstance(copy, AnyTensor) and constant.device == "cpu":
        return copy.numpy()
    # A constant on the host does not decide the kind of the results.
    return np.from_dlpack(copy) if constant.device == "cpu" else adopt(copy, "plan: a constant")


def _read(arguments: Sequence[object]) -> tuple[Spelled, bool]:
    """Give the call with its pattern first, and whether the labels are words."""
    if arguments and isinstance(arguments[-1], str) and not isinstance(arguments[0], str | bytes):
        return Spelled(arguments[-1], tuple(arguments[:-1]), {}), True
    return spell(arguments), False


def _make(
    spelled: Spelled,
    operands: tuple[object, ...],
    sizes: dict[str, Any] | None,
    settings: dict[str, Any],
) -> Plan:
    try:
        return make_plan(spelled.pattern, operands, sizes, settings)
    except Error as error:
        raise Error(f"{error}{spelled.legend()}") from None


def _unbroadcast(x: Array | Sparse) -> Array | Sparse | tuple[int, ...]:
    """Give the shape in place of a broadcast view, whose repeated axes a plan would skip."""
    if isinstance(x, np.ndarray):
        axes = zip(x.shape, x.strides, strict=True)
        if any(extent > 1 and stride == 0 for extent, stride in axes):
            return x.shape
    return x


def _positions(constants: Iterable[SupportsIndex], count: int) -> set[int]:
    given = list(constants) if isinstance(constants, Iterable) else None
    # A mask would be read as the positions 0 and 1.
    if given is None or not all(
        isinstance(x, SupportsIndex) and not isinstance(x, bool | np.bool_) for x in given
    ):
        raise DTypeError(f"plan: constants must be a list of positions, not {constants!r}")
    positions = set(map(operator.index, given))
    for position in positions:
        if not -count <= position < count:
            raise Error(f"plan: constants has the position {position}, among {count} operands")
    return {position % count for position in positions}


def _is_shape(given: object) -> bool:
    return isinstance(given, (tuple, list)) and all(isinstance(x, _INTEGERS) for x in given)


def _constant(given: Any, role: str) -> Array | Sparse:
    if _is_shape(given):
        raise DTypeError(f"{role} is constant, so it must be an array and not the shape {given}")
    array = adopt_any(given, role)
    return adopt_native(array, role) if isinstance(array, np.ndarray) else array


def _array_or_shape(given: Any, role: str) -> Array | Sparse | tuple[int, ...]:
    return extents(given, role) if _is_shape(given) else _described(given, role)


def _described(given: Any, role: str) -> Array | Sparse:
    """Adopt an operand whose elements are not read, so that no gradient can be lost."""
    return adopt_any(given.detach() if _native.is_tracked(given) else given, role)
