"""Planning ahead, from arrays or from shapes alone."""

import operator
import sys
from typing import Any

import numpy as np

from ricci._hosts import Array, adopt
from ricci._labels import spell
from ricci._native import Error, Plan, make_plan
from ricci._types import Casting, Optimize, Precision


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
) -> Plan:
    """Find the order of an einsum once, to inspect it or to call it many times.

    Each operand is an array, which is neither read nor kept, or a shape: a tuple or list of
    integers. The plan takes any strides and dtypes of these shapes. Its figures are those for the
    given arrays, with each shape as a C-contiguous array of `dtype`, or else of float64.

    The keywords are those of `einsum`, and hold for every call of the plan.
    """
    spelled = spell((pattern, *arrays_or_shapes))
    operands = tuple(
        _array_or_shape(x, f"plan: operand {i}") for i, x in enumerate(spelled.operands, 1)
    )
    settings = {
        "dtype": dtype,
        "casting": casting,
        "optimize": optimize,
        "precision": precision,
        "memory_limit": memory_limit,
        "device": device,
    }
    try:
        return make_plan(spelled.pattern, operands, settings)
    except Error as error:
        raise Error(f"{error}{spelled.legend()}") from None


def _array_or_shape(given: Any, role: str) -> Array | tuple[int, ...]:
    if not isinstance(given, tuple | list) or not all(
        isinstance(extent, int | np.integer) for extent in given
    ):
        return adopt(given, role)
    shape = tuple(map(operator.index, given))
    if not all(0 <= extent <= sys.maxsize for extent in shape):
        raise Error(f"{role} has the shape {shape}, with an extent out of range")
    return shape
