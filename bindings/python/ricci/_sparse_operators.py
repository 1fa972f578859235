"""The operators of a sparse tensor, against numbers, dense arrays and other sparse tensors."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ricci import _native
from ricci._hosts import Adopted, adopt_native, dense, is_dlpack
from ricci._native import DTypeError, Error, Sparse
from ricci._scipy import from_scipy, is_scipy, promoting_alike

# By whether each side is a matrix or a stack of them, rather than a vector.
_PRODUCTS = {
    (True, True): "...ij,...jk->...ik",
    (True, False): "...ij,j->...i",
    (False, True): "j,...jk->...k",
    (False, False): "j,j->",
}


def add(a: Sparse, other: Any) -> Any:
    return _sum(a, other, _native.sparse_add, np.add)


def subtract(a: Sparse, other: Any) -> Any:
    return _sum(a, other, _native.sparse_subtract, np.subtract)


def multiply(a: Sparse, other: Any) -> Any:
    if (b := _as_sparse(other, a)) is not None:
        return _native.sparse_multiply(a, b)
    if _is_number(other):
        return _native.sparse_scale(_promoted(a, other), other)
    if not _is_dense(other):
        return NotImplemented
    return _native.sparse_times_dense(a, adopt_native(other, "multiply: the dense factor"))


def divide(a: Sparse, other: Any) -> Any:
    if _is_number(other):
        return _native.sparse_divide(_promoted(a, other), other)
    if _is_dense(other):
        raise DTypeError("a sparse tensor is divided by a number only; for an array x, a * (1 / x)")
    return NotImplemented


def compare(other: Any) -> Any:
    """Refuse `==` where its answer for mere objects would be taken for one about the elements."""
    if isinstance(other, Sparse) or is_scipy(other) or _is_dense(other) or _is_number(other):
        raise DTypeError("sparse tensors are not compared; try (a - b).drop_zeros().nnz == 0")
    return NotImplemented


def matmul(left: Any, right: Any) -> Any:
    """Multiply as `numpy.matmul` does."""
    if type(left) is np.ndarray or type(right) is np.ndarray:
        return _product(left, right)
    if not all(isinstance(x, Sparse) or is_scipy(x) or _is_dense(x) for x in (left, right)):
        return NotImplemented
    return _product(*Adopted("matmul", (left, right), sparse=True).operands)


def as_operator(verb: str, a: Sparse, x: Any, adjoint: bool) -> NDArray[Any]:
    """Multiply NumPy's vectors by a matrix or its conjugate transpose, as SciPy's solvers ask."""
    x, shape = np.asarray(dense(x, f"{verb}: x")), a.shape
    if len(shape) != 2:
        raise Error(f"{verb}: only a matrix is an operator, but the tensor has shape {shape}")
    rows = shape[0 if adjoint else 1]
    if x.ndim not in (1, 2) or len(x) != rows:
        raise Error(
            f"{verb}: for a matrix of shape {shape}, x must have shape ({rows},) or ({rows}, k), "
            f"not {x.shape}"
        )
    # Conjugating the vectors spares a copy of the matrix.
    conjugates = adjoint and a.dtype.kind == "c"
    pattern = "ij,i...->j..." if adjoint else "ij,j...->i..."
    result: NDArray[Any] = _native.einsum(pattern, a, x.conj() if conjugates else x)
    if conjugates:
        np.conjugate(result, out=result)
    return result


def _product(left: Any, right: Any) -> Any:
    a, b = left.shape, right.shape
    # einsum would broadcast an extent of 1.
    if not a or not b or a[-1] != b[-2 if len(b) > 1 else 0]:
        raise Error(f"matmul: shape {a} cannot be multiplied by shape {b}")
    if len(a) == len(b) == 2 and isinstance(left, Sparse) and isinstance(right, Sparse):
        return _native.sparse_matmul(left, right)
    return _native.einsum(_PRODUCTS[len(a) > 1, len(b) > 1], left, right)


def _sum(a: Sparse, other: Any, of_sparse: Any, of_dense: Any) -> Any:
    if (b := _as_sparse(other, a)) is not None:
        return of_sparse(a, b)
    if _is_number(other):
        if other != 0:
            raise DTypeError(
                f"a sum with {other} would fill a sparse tensor; use its to_dense() if you mean to"
            )
        # As a computed result, this does not follow a wrapped matrix.
        return _native.sparse_scale(_promoted(a, other), 1)
    if not isinstance(other, np.ndarray | list | tuple):
        return NotImplemented
    try:
        np.broadcast_shapes(a.shape, np.shape(other))
    except ValueError:
        raise Error(f"shapes {a.shape} and {np.shape(other)} cannot be added") from None
    return of_dense(_native.sparse_to_dense(a), other)


def _as_sparse(given: object, beside: Sparse) -> Sparse | None:
    if isinstance(given, Sparse):
        return given
    return promoting_alike(given, from_scipy(given), [beside]) if is_scipy(given) else None


def _is_number(given: object) -> bool:
    if type(given) is np.ndarray:
        return given.ndim == 0
    return isinstance(given, numbers.Number | np.number | np.bool_)


def _is_dense(given: object) -> bool:
    return isinstance(given, np.ndarray | list | tuple) or is_dlpack(given)


def _promoted(a: Sparse, number: Any) -> Sparse:
    """Give the tensor in the dtype that NumPy's arithmetic with this number has."""
    if not isinstance(number, int | float | complex | np.generic | np.ndarray):
        number = float(number) if isinstance(number, numbers.Real) else complex(number)
    return _native.sparse_with_dtype(a, np.result_type(a.dtype, number))
