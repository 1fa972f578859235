"""The shapes, and the lists of indices and of values, from which sparse tensors are made."""

import operator
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from ricci._hosts import Array, adopt_native
from ricci._native import DTypeError, Error


def extents(shape: Any, role: str) -> tuple[int, ...]:
    """Read a shape."""
    try:
        given = tuple(map(operator.index, shape))
    except TypeError:
        raise DTypeError(f"{role}: shape must be a tuple of integers, not {shape!r}") from None
    if given and not 0 <= min(given) <= max(given) <= sys.maxsize:
        raise Error(f"{role}: the shape {given} has an extent out of range")
    return given


def index_list(given: Any, role: str) -> Array:
    """View a list of indices as an array."""
    array = _vector(adopt_native(given, role), role)
    # NumPy takes an empty list for one of floats.
    return np.empty(0, np.int64) if array.shape == (0,) else array


def index_lists(coordinates: Iterable[Any], verb: str) -> tuple[Array, ...]:
    """Do the same for the list of each axis."""
    numbered = enumerate(coordinates)
    return tuple(index_list(x, f"{verb}: the list of indices on axis {i}") for i, x in numbered)


def value_list(given: Any, verb: str, count: int) -> Array:
    """View a list of values as an array. A single number stands for `count` of them."""
    role = f"{verb}: the list of values"
    # A list cannot carry PyTorch's lazy conjugation.
    array = adopt_native(given.resolve_conj() if hasattr(given, "resolve_conj") else given, role)
    if isinstance(array, np.ndarray) and array.ndim == 0:
        return np.broadcast_to(array, (count,))
    return _vector(array, role)


def length_of(lists: tuple[Array, ...]) -> int:
    return lists[0].shape[0] if lists else 1


def _vector(array: Array, role: str) -> Array:
    if len(array.shape) != 1:
        raise Error(f"{role} must have one axis, but has shape {array.shape}")
    return array
