"""Contraction orders for networks with any hashable labels."""

import dataclasses
import math
import operator
import sys
import time
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, SupportsIndex, TypeAlias

from numpy.typing import NDArray

from ricci._native import DTypeError, Error, search_path
from ricci._types import HasPath, Objective, Path, Progress, Search

Term: TypeAlias = Iterable[Hashable]
Sizes: TypeAlias = Mapping[Any, SupportsIndex] | Sequence[SupportsIndex] | NDArray[Any]


@dataclasses.dataclass(frozen=True)
class FoundPath:
    """A contraction order and its price. As `optimize` it is followed with its slicing.

    Attributes
    ----------
    path : list of tuple
        Pairs of positions in the shrinking list of operands, as `numpy.einsum_path` gives them
        after its ``"einsum_path"``.
    log2_multiply_adds : float
        Over all slices.
    log2_largest, log2_peak : float
        The elements in the largest product, and in all intermediates at once, within one slice.
    sliced : dict
        For each label that is walked in pieces, the length of a piece.
    cuts : list of tuple
        The same, each as an operand and an axis that has the label, and the length.
    slices : int
        How many slices there are: 1 if nothing is sliced.
    overhead : float
        The multiply-adds with slicing, over those without.
    """

    path: list[tuple[int, ...]] = dataclasses.field(repr=False)
    log2_multiply_adds: float
    log2_largest: float
    log2_peak: float
    sliced: dict[Hashable, int]
    cuts: list[tuple[int, int, int]] = dataclasses.field(repr=False)
    slices: int
    overhead: float


def find_path(
    inputs: Iterable[Term],
    output: Term,
    sizes: Sizes,
    seconds: float | None = 1.0,
    minimize: Objective = "time",
    memory_limit: float | None = None,
    seed: SupportsIndex = 0,
    *,
    optimize: Search = "auto",
    dtype: object = None,
    min_slices: SupportsIndex = 1,
    progress: Progress = None,
) -> FoundPath:
    """Search for a good order in which to contract a network, on all threads.

    Parameters
    ----------
    inputs : iterable of terms
        The labels of each tensor. A label is anything hashable, so a str is a term of one-letter
        labels. Any number of tensors may share one.
    output : term
        The labels of the result.
    sizes : mapping or sequence
        ``sizes[label]`` is that label's extent.
    seconds : float or None
        How long to search, unless an order is proved the best sooner. With 0 or None the work is
        counted instead, and the same seed gives the same order.
    minimize : {'time', 'flops', 'size'}
        Multiply-adds and memory traffic, multiply-adds alone, or the largest intermediate.
    memory_limit : int, optional
        The most bytes that intermediates may take at once. Labels are sliced until they fit.
    seed : int
    optimize : {'auto', 'greedy', 'optimal'}
        The search, as in `einsum`. 'greedy' ends long before most values of `seconds`.
    dtype : dtype, optional
        What the bytes are counted for; by default float64.
    min_slices : int
        Slices labels until there are this many slices, if the labels allow.
    progress : bool or callable, optional
        Is told the share of the search that is done, and 1.0 at the end. True draws a bar.
    """
    if not isinstance(optimize, str):
        raise DTypeError(f"find_path: optimize must be the name of a search, not {optimize!r}")
    settings = {
        "optimize": optimize,
        "seconds": seconds,
        "minimize": minimize,
        "memory_limit": memory_limit,
        "seed": seed,
        "dtype": dtype,
        "min_slices": min_slices,
        "progress": progress,
    }
    return _search("find_path", inputs, output, sizes, settings)


def evaluate_path(
    inputs: Iterable[Term],
    output: Term,
    sizes: Sizes,
    path: Path | HasPath,
    memory_limit: float | None = None,
    *,
    dtype: object = None,
    min_slices: SupportsIndex = 1,
) -> FoundPath:
    """Price a given order, and slice it as asked. The arguments are those of `find_path`."""
    given: Any = getattr(path, "path", path)
    steps = [step for step in given if not _is_marker(step)]
    settings = {
        "optimize": ["einsum_path", *steps],
        "memory_limit": memory_limit,
        "dtype": dtype,
        "min_slices": min_slices,
    }
    return _search("evaluate_path", inputs, output, sizes, settings)


def _is_marker(step: object) -> bool:
    return isinstance(step, str) and step == "einsum_path"


def _search(
    verb: str, inputs: Iterable[Term], output: Term, sizes: Sizes, settings: dict[str, Any]
) -> FoundPath:
    if isinstance(inputs, str):
        raise DTypeError(f"{verb}: inputs must be a list of terms, such as {inputs.split(',')}")
    start = time.perf_counter()
    numbers: dict[Hashable, int] = {}
    terms = [[numbers.setdefault(label, len(numbers)) for label in term] for term in inputs]
    kept = list(output)
    for label in kept:
        if label not in numbers:
            raise Error(f"{verb}: the output has the label {label!r}, which no input has")
    labels = list(numbers)
    extents = [_extent(verb, sizes, label) for label in labels]
    seconds = settings.get("seconds")
    if isinstance(seconds, int | float) and seconds > 0:
        # The budget pays for reading the network too, and about as much again for the result.
        settings["seconds"] = max(seconds - 2 * (time.perf_counter() - start), seconds / 16)
    fields = search_path(verb, terms, [numbers[label] for label in kept], extents, settings)
    lengths = {terms[operand][axis]: length for operand, axis, length in fields["cuts"]}
    return FoundPath(
        sliced={labels[number]: length for number, length in lengths.items()},
        slices=math.prod(-(-extents[number] // length) for number, length in lengths.items()),
        **fields,
    )


def _extent(verb: str, sizes: Any, label: Any) -> int:
    try:
        # A list would count from its end.
        if not hasattr(sizes, "keys") and operator.index(label) < 0:
            raise IndexError
        size = sizes[label]
    except (LookupError, TypeError):
        raise Error(f"{verb}: sizes has no extent for the label {label!r}") from None
    if not hasattr(size, "__index__"):
        raise DTypeError(f"{verb}: the label {label!r} has the size {size!r}, which is no integer")
    extent = operator.index(size)
    if not 0 <= extent <= sys.maxsize:
        raise Error(f"{verb}: the label {label!r} has the size {extent}, which is out of range")
    return extent
