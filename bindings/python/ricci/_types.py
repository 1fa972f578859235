"""The types of the keyword arguments that the verbs share."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np

Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Order: TypeAlias = Literal["C", "F", "A", "K"] | None
Precision: TypeAlias = Literal["full", "tf32", "bfloat16", "float64"] | None
Search: TypeAlias = Literal["auto", "greedy", "optimal"]
Path: TypeAlias = Sequence[str | Sequence[SupportsIndex]]
Optimize: TypeAlias = bool | Search | tuple[Search, float] | Path | None
Factor: TypeAlias = complex | np.number[Any]
Reduction: TypeAlias = str | Callable[[Any, tuple[int, ...]], Any]
Join: TypeAlias = Literal["add", "multiply", "min", "max"]
PadMode: TypeAlias = Literal["constant", "edge", "reflect", "symmetric", "wrap"]
