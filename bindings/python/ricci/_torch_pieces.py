"""The derivatives of joining and padding, and packing as joining."""

import dataclasses
import itertools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from ricci import _native
from ricci._assembly import hollow, star_axis
from ricci._torch_autograd import Step, Tensors
from ricci._torch_labels import Extent, Shape, is_symbolic
from ricci._torch_operator import Call


@dataclasses.dataclass
class Joining(Step):
    """`concatenate` or `stack`. Like the checks of the shapes, that of the axis is the kernel's."""

    verb: str
    shapes: Sequence[Shape]
    axis: int
    settings: dict[str, Any]

    def call(self) -> Call:
        return Call(self.verb, "", {**self.settings, "axis": self.axis}, {})

    def shape(self) -> Shape:
        shape, stacks = list(self.shapes[0]), self.verb == "stack"
        rank = len(shape) + stacks
        if not -rank <= self.axis < rank or any(len(x) != len(shape) for x in self.shapes):
            getattr(_native, self.verb)(tuple(map(hollow, self.shapes)), self.axis, {})
        axis = self.axis % rank
        length = len(self.shapes) if stacks else sum(x[axis] for x in self.shapes)
        return (*shape[:axis], length, *shape[axis + (not stacks) :])

    def pulled_back(self, gradient: Tensor, kept: Tensors, needed: Sequence[bool]) -> Tensors:
        if self.verb == "stack":
            parts = gradient.unbind(self.axis)
        else:
            parts = gradient.split([shape[self.axis] for shape in self.shapes], self.axis)
        return [part if wanted else None for part, wanted in zip(parts, needed, strict=True)]

    def pushed_forward(self, tangents: Tensors, operands: Tensors, result: Tensor) -> Tensor:
        pairs = zip(tangents, self.shapes, strict=True)
        return self(*(result.new_zeros(shape) if x is None else x for x, shape in pairs))

    def batched(self, operands: Tensors, has_batch: Sequence[bool], size: Any) -> Tensor:
        shapes = [(size, *shape) for shape in self.shapes]
        step = Joining(self.verb, shapes, self.axis + (self.axis >= 0), self.settings)
        return step(*map(Tensor.expand, operands, shapes))


@dataclasses.dataclass
class Padding(Step):
    extents: Shape
    widths: Sequence[Sequence[int]]
    settings: dict[str, Any]

    def call(self) -> Call:
        return Call("pad", "", {**self.settings, "pad_width": self.widths or 0}, {})

    def shape(self) -> Shape:
        return tuple(n + sum(margins) for n, margins in zip(self.extents, self.widths, strict=True))

    def pulled_back(self, gradient: Tensor, kept: Tensors, needed: Sequence[bool]) -> Tensors:
        for axis, (n, (before, after)) in enumerate(zip(self.extents, self.widths, strict=True)):
            inner = gradient.narrow(axis, before, n)
            if self.settings["mode"] != "constant":
                for start, width in ((0, before), (before + n, after)):
                    if width > 0:
                        places = torch.arange(width, device=gradient.device) + (start - before)
                        margin = gradient.narrow(axis, start, width)
                        inner = inner.index_add(axis, self._sources(places, n), margin)
            gradient = inner
        return [gradient]

    def pushed_forward(self, tangents: Tensors, operands: Tensors, result: Tensor) -> Tensor:
        step = dataclasses.replace(self, settings={**self.settings, "constant_values": 0})
        return step(*tangents)

    def batched(self, operands: Tensors, has_batch: Sequence[bool], size: Any) -> Tensor:
        return Padding((size, *self.extents), [(0, 0), *self.widths], self.settings)(*operands)

    def _sources(self, places: Tensor, n: Extent) -> Tensor:
        """Give the index of the element that each place outside an axis repeats."""
        mode = self.settings["mode"]
        if mode == "edge" or n == 1:
            return places.clamp(0, n - 1)
        if mode == "wrap":
            return places % n
        period = 2 * n - 2 if mode == "reflect" else 2 * n
        places = places % period
        return torch.minimum(places, period - (mode == "symmetric") - places)


def packed_shape(x: Tensor, pattern: str) -> Shape:
    """Give the extents that `*` stands for."""
    return tuple(x.shape[star_axis(pattern) : x.ndim - len(pattern.partition("*")[2].split())])


def packed(tensors: Sequence[Tensor], pattern: str, device: object) -> Tensor:
    _native.labelling("pack", pattern, [map(_number_or_none, x.shape) for x in tensors], {})
    axis = star_axis(pattern)
    rows = []
    for x in tensors:
        shape = packed_shape(x, pattern)
        rows.append(x.reshape(*x.shape[:axis], math.prod(shape), *x.shape[axis + len(shape) :]))
    return Joining("concatenate", [x.shape for x in rows], axis, {"device": device})(*rows)


def unpacked(
    tensor: Tensor, packed_shapes: Iterable[Sequence[Extent]], pattern: str
) -> list[Tensor]:
    shapes = [tuple(map(_extent, shape)) for shape in packed_shapes]
    if is_symbolic(tensor.shape, *shapes):
        _native.labelling("unpack", pattern, [map(_number_or_none, tensor.shape)], {})
    else:
        _native.unpack(hollow(tensor.shape), shapes, pattern)
    axis = star_axis(pattern)
    lengths = [None if -1 in shape else math.prod(shape) for shape in shapes]
    rest = tensor.shape[axis] - sum(length for length in lengths if length is not None)
    open_ends = sum(length is None for length in lengths)
    torch._check(
        rest == 0 if open_ends == 0 else open_ends == 1,
        lambda: (
            f"unpack: the shapes {shapes} do not fit axis {axis} of shape {tuple(tensor.shape)}"
        ),
    )
    lengths = [rest if length is None else length for length in lengths]
    # Unlike those of `split`, these parts may be written to.
    return [
        tensor.narrow(axis, start, length).unflatten(axis, shape)
        if shape
        else tensor.select(axis, start)
        for shape, start, length in zip(
            shapes, itertools.accumulate(lengths, initial=0), lengths, strict=False
        )
    ]


def _extent(given: Any) -> Extent:
    return given if isinstance(given, torch.SymInt) else operator.index(given)


def _number_or_none(extent: Extent) -> int | None:
    return extent if isinstance(extent, int) else None
