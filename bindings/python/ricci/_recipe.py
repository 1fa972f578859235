"""Follow a pattern with an array's own methods, where the kernels cannot do the work.

That is so for a caller's reduction, for subclasses such as masked arrays, for elements that hold
references, and for arithmetic on dtypes that only NumPy has.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ricci._axes import transpose
from ricci._hosts import is_dlpack
from ricci._native import DTypeError, Error, rearrange

Shape: TypeAlias = tuple[int, ...]


class Recipe(NamedTuple):
    """Reshape to `split`, transpose by `order`, reduce the last axes, reshape to `kept`, broadcast
    to `expanded`, and reshape to `result`."""

    split: Shape
    order: Shape
    reducers: list[str]
    adds: bool
    kept: Shape
    expanded: Shape
    result: Shape

    def apply(self, x: Any, verb: str, reduction: Callable[[Any, Shape], Any] | None) -> Any:
        """Give the result, which is a view if nothing is reduced or added and strides allow."""
        x = self._arrange(x)
        rank = len(self.order)
        for name, run in itertools.groupby(reversed(self.reducers)):
            axes = tuple(range(rank - len(list(run)), rank))
            rank -= len(axes)
            if reduction is None and self.result and rank == 0 and x.dtype == object:
                # A lone object would come back bare, and be converted to some other dtype.
                x, axes = x[np.newaxis], tuple(axis + 1 for axis in axes)
            x = _reduce(x, verb, name, axes) if reduction is None else reduction(x, axes)
        if self.reducers and not self.result:
            return x
        if math.prod(np.shape(x)) != math.prod(self.kept):
            raise Error(
                f"{verb}: the reduction must give shape {self.kept}, but gave {tuple(np.shape(x))}"
            )
        if self.adds:
            pairs = zip(self.kept, self.expanded, strict=True)
            x = np.tile(_reshape(x, self.kept), [n if kept == 1 else 1 for kept, n in pairs])
        return _reshape(x, self.result)

    def view(self, x: Any) -> Any:
        """Give the result as a view, or None. Repeated elements are read-only."""
        repeats = self.kept != self.expanded
        # Broadcasting would leave out what a subclass holds beside its elements.
        if self.reducers or is_dlpack(x) or (repeats and type(x) is not np.ndarray):
            return None
        view = self._arrange(x)
        if repeats:
            view = np.broadcast_to(view.reshape(self.kept), self.expanded)
        view = _reshape(view, self.result)
        return view if view.size == 0 or np.may_share_memory(view, x) else None

    def _arrange(self, x: Any) -> Any:
        x = _reshape(x, self.split)
        return transpose(x, self.order) if is_dlpack(x) else x.transpose(self.order)


def _reshape(x: Any, shape: Shape) -> Any:
    if not is_dlpack(x):
        x = np.asanyarray(x)
        return x if x.shape == shape else x.reshape(shape)
    if tuple(x.shape) == shape:
        return x
    sizes = {f"axis{i}": extent for i, extent in enumerate(shape)}
    names = " ".join(sizes)
    return rearrange(rearrange(x, "... -> (...)"), f"({names}) -> {names}", **sizes)


def _reduce(x: Any, verb: str, name: str, axes: Shape) -> Any:
    x = np.asanyarray(x)
    whole = x.dtype.kind in "biu"
    if name == "mean" and whole:
        raise DTypeError(
            f"{verb}: mean is not defined for {x.dtype}; cast the operand to a floating-point dtype"
        )
    if not name.startswith("norm"):
        return getattr(x, name)(axis=axes)
    magnitudes = abs(x.astype(np.float64) if whole else x)
    if name == "norm2":
        return np.sqrt(np.square(magnitudes).sum(axis=axes))
    return magnitudes.sum(axis=axes) if name == "norm1" else magnitudes.max(axis=axes)
