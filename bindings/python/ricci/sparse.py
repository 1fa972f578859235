"""Sparse matrices and tensors. `einsum`, `contract`, `tensordot` and `plan` take them as operands.

Values are stored as float32, float64, complex64, complex128 or int64: other integers and bool
become int64, and halves float32. Indices have 32 bits where they fit.

A new matrix lies on the `device` that is named, or else on the first GPU that holds its input.
"""

from typing import Any, SupportsIndex

import numpy as np

from ricci import _native
from ricci._hosts import Adopted, adopt_native
from ricci._lists import value_list
from ricci._native import DTypeError, Sparse
from ricci._scipy import from_scipy
from ricci._sparse_assembly import Assembly, Builder, from_coordinates, from_triplets
from ricci._sparse_tensor import SparseTensor
from ricci._types import SparseFormat

__all__ = [
    "Assembly",
    "Builder",
    "Product",
    "SparseTensor",
    "from_coordinates",
    "from_dense",
    "from_diagonal",
    "from_scipy",
    "from_triplets",
    "identity",
]


def from_dense(
    array: object, *, dtype: object = None, format: SparseFormat = None, device: object = None
) -> SparseTensor:
    """Make the tensor of an array's elements that are not zero."""
    dense = adopt_native(array, "from_dense: the array")
    return _native.sparse_from_dense(dense, {"dtype": dtype, "format": format, "device": device})


def from_diagonal(
    values: object, *, dtype: object = None, format: SparseFormat = None, device: object = None
) -> SparseTensor:
    """Make the square matrix with this vector on its diagonal."""
    diagonal = value_list(values, "from_diagonal", 1)
    return _native.sparse_from_diagonal(
        diagonal, {"dtype": dtype, "format": format, "device": device}
    )


def identity(
    extent: SupportsIndex,
    dtype: object = np.float64,
    *,
    format: SparseFormat = None,
    device: object = None,
) -> SparseTensor:
    """Make the identity matrix."""
    return _native.sparse_identity(extent, {"dtype": dtype, "format": format, "device": device})


class Product:
    """The symbolic phase of ``a @ b``, for matrices whose values change and whose patterns do not.

    A call with matrices of the same patterns gives their product. All results share one pattern.
    Many threads may call it at once.
    """

    __slots__ = ("_state",)

    def __init__(self, a: object, b: object) -> None:
        self._state = _native.Product(*_factors(a, b))

    def __call__(self, a: object, b: object) -> SparseTensor:
        """Give ``a @ b`` for matrices with the patterns that it was made from."""
        return self._state(*_factors(a, b))

    @property
    def nnz(self) -> int:
        """The entries of each result."""
        return self._state.nnz


def _factors(a: Any, b: Any) -> tuple[Sparse, Sparse]:
    if isinstance(a, Sparse) and isinstance(b, Sparse):
        return a, b
    left, right = Adopted("Product", (a, b), sparse=True).operands
    if not isinstance(left, Sparse) or not isinstance(right, Sparse):
        raise DTypeError("Product: both operands must be sparse")
    return left, right
