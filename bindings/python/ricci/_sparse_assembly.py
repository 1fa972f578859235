"""Sparse tensors from triplets: indices and values in any order.

Repeated indices are summed in the order given, zeros are kept, and the lists are never altered.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from ricci import _native
from ricci._hosts import adopt_native
from ricci._lists import extents, index_list, index_lists, length_of, value_list
from ricci._native import DTypeError
from ricci._sparse_tensor import SparseTensor
from ricci._types import Shape, SparseFormat


def from_triplets(
    rows: object,
    columns: object,
    values: object,
    shape: Shape,
    *,
    dtype: object = None,
    format: SparseFormat = None,
    device: object = None,
) -> SparseTensor:
    """Make the matrix with ``values[t]`` at ``(rows[t], columns[t])``; repeats are summed.

    It is csr unless `format` says otherwise, or it has so many more rows than entries that coo
    serves better. A single number stands for all values.

    It is assembled, and stays, on `device`: by default the first GPU that holds one of the lists.
    """
    settings = {"dtype": dtype, "format": format, "device": device}
    return _assemble("from_triplets", (rows, columns), values, shape, settings)


def from_coordinates(
    coordinates: Iterable[object],
    values: object,
    shape: Shape,
    *,
    dtype: object = None,
    format: SparseFormat = None,
    device: object = None,
) -> SparseTensor:
    """Do as `from_triplets` at any rank, from a list of indices for each axis."""
    settings = {"dtype": dtype, "format": format, "device": device}
    return _assemble("from_coordinates", coordinates, values, shape, settings)


def _assemble(
    verb: str,
    coordinates: Iterable[object],
    values: object,
    shape: Shape,
    settings: dict[str, Any],
) -> SparseTensor:
    lists = index_lists(coordinates, verb)
    data = value_list(values, verb, length_of(lists))
    return _native.assemble_triplets(lists, data, extents(shape, verb), settings)


def _sort(
    coordinates: Iterable[object], shape: Shape, format: SparseFormat, device: object
) -> _native.Assembly:
    lists = index_lists(coordinates, "Assembly")
    return _native.Assembly(lists, extents(shape, "Assembly"), {"format": format, "device": device})


class Assembly:
    """Triplets whose indices are sorted once, so that reassembly takes only new values.

    ``Assembly(rows, columns, shape)(values)`` is ``from_triplets(rows, columns, values, shape)``,
    bit for bit. All results share one pattern. Many threads may call it at once.
    """

    __module__ = "ricci.sparse"
    __slots__ = ("_state",)

    def __init__(
        self,
        rows: object,
        columns: object,
        shape: Shape,
        *,
        format: SparseFormat = None,
        device: object = None,
    ) -> None:
        self._state = _sort((rows, columns), shape, format, device)

    @classmethod
    def from_coordinates(
        cls,
        coordinates: Iterable[object],
        shape: Shape,
        *,
        format: SparseFormat = None,
        device: object = None,
    ) -> Assembly:
        """Make one at any rank, from a list of indices for each axis."""
        return cls._of(_sort(coordinates, shape, format, device))

    @classmethod
    def _of(cls, state: _native.Assembly) -> Assembly:
        assembly = cls.__new__(cls)
        assembly._state = state
        return assembly

    def __call__(self, values: object) -> SparseTensor:
        """Give the tensor with one value for each triplet, or with one number for all."""
        return self._state(value_list(values, "Assembly", self._state.triplets))

    @property
    def triplets(self) -> int:
        """How many values a call takes."""
        return self._state.triplets

    @property
    def nnz(self) -> int:
        """The entries of each result."""
        return self._state.nnz

    @property
    def shape(self) -> tuple[int, ...]:
        """That of each result."""
        return self._state.shape

    def __repr__(self) -> str:
        return f"<Assembly of shape {self.shape}, {self.triplets} triplets, nnz {self.nnz}>"


class Builder:
    """A growing list of triplets, at any rank. Any number of threads may use it at once.

    `capacity` is a hint of how many triplets will come. ``len`` counts them, repeats included, and
    ``print`` lists them.
    """

    __module__ = "ricci.sparse"
    __slots__ = ("_state",)

    def __init__(
        self, shape: Shape, dtype: object = np.float64, capacity: SupportsIndex = 0
    ) -> None:
        self._state = _native.Builder(
            extents(shape, "Builder"), np.float64 if dtype is None else dtype, capacity
        )

    def add(self, *indices_and_values: Any) -> None:
        """Add one triplet, as in ``add(i, j, 2.5)``, or many: ``add(rows, columns, values)``.

        A call that is refused adds nothing.
        """
        if not indices_and_values:
            raise DTypeError("add: takes an index or a list of them for each axis, and the values")
        *indices, values = indices_and_values
        if all(isinstance(index, int | np.integer) for index in indices):
            self._state.add_one(indices, values)
        else:
            lists = index_lists(indices, "add")
            self._state.add(lists, value_list(values, "add", length_of(lists)))

    def add_block(self, rows: object, columns: object, block: object) -> None:
        """Add the dense ``block[i, j]`` at ``(rows[i], columns[j])``, as for a finite element."""
        self._state.add_block(
            index_list(rows, "add_block: the list of rows"),
            index_list(columns, "add_block: the list of columns"),
            adopt_native(block, "add_block: the block"),
        )

    def build(self, *, format: SparseFormat = None, device: object = None) -> SparseTensor:
        """Give the sum of the triplets so far, which stay in the builder."""
        return self._state.build({"format": format, "device": device})

    def assembly(self, *, format: SparseFormat = None, device: object = None) -> Assembly:
        """Prepare for later values in the order of the triplets so far, which one thread added."""
        return Assembly._of(self._state.assembly({"format": format, "device": device}))

    def clear(self) -> None:
        """Forget the triplets, and keep the memory."""
        self._state.clear()

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the tensor."""
        return self._state.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the tensor."""
        return self._state.dtype

    def __len__(self) -> int:
        return self._state.size()

    def __str__(self) -> str:
        return self._state.text()

    def __repr__(self) -> str:
        return f"<Builder of shape {self.shape}, {self.dtype}, {len(self)} triplets>"
