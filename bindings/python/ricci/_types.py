"""The types of the keyword arguments that the verbs share."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias

import numpy as np

Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Order: TypeAlias = Literal["C", "F", "A", "K"] | None
Precision: TypeAlias = Literal["full", "tf32", "bfloat16", "float64"] | None
Search: TypeAlias = Literal["auto", "greedy", "optimal"]
Path: TypeAlias = Sequence[str | Sequence[SupportsIndex]]


class HasPath(Protocol):
    """A `FoundPath` or a `Plan`, whose cuts are followed too, or opt_einsum's `PathInfo`."""

    @property
    def path(self) -> Path: ...


Optimize: TypeAlias = bool | Search | tuple[Search, float] | Path | HasPath | None
Objective: TypeAlias = Literal["time", "flops", "size"]
Progress: TypeAlias = bool | Callable[[float], object] | None
SparseFormat: TypeAlias = Literal["auto", "sparse", "csr", "csc", "coo"] | None
Format: TypeAlias = SparseFormat | Literal["dense"]
Shape: TypeAlias = Sequence[SupportsIndex]
Factor: TypeAlias = complex | np.number[Any]
Reduction: TypeAlias = str | Callable[[Any, tuple[int, ...]], Any]
Join: TypeAlias = Literal["add", "multiply", "min", "max"]
PadMode: TypeAlias = Literal["constant", "edge", "reflect", "symmetric", "wrap"]
