"""To and from SciPy's sparse arrays. SciPy is imported only to make one."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib import import_module
from types import FrameType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ricci import _native
from ricci._native import DTypeError, Error

if TYPE_CHECKING:
    from ricci._sparse_tensor import SparseTensor


def is_scipy(given: object) -> bool:
    """Tell whether this is a sparse array or matrix of SciPy."""
    library = sys.modules.get("scipy.sparse")
    return library is not None and bool(library.issparse(given))


def multiplies_as_matrix(given: object) -> bool:
    """Tell whether `*` is the matrix product for this left operand."""
    return isinstance(given, np.matrix) or (
        is_scipy(given) and isinstance(given, sys.modules["scipy.sparse"].spmatrix)
    )


def is_operator_of_scipy(frame: FrameType | None) -> bool:
    """Tell whether this frame does the work of SciPy's `*`, `@` or `dot`.

    These give way to the right operand only if NumPy makes an array of one object of it.
    """
    entry = None
    while frame is not None and frame.f_globals.get("__name__", "").startswith("scipy.sparse."):
        entry, frame = frame.f_code.co_name, frame.f_back
    return entry in ("__mul__", "__matmul__", "dot")


def from_scipy(matrix: Any, *, copy: bool = False) -> SparseTensor:
    """Take a sparse array or matrix of SciPy, in any format. It is never altered.

    csr and csc keep their format, other matrices become csr, and other ranks coo. Repeated entries
    are summed. A canonical csr or csc matrix of a stored dtype is not copied, unless `copy` is
    true: later changes to its values then show, and its indices must stay as they are.
    """
    if not is_scipy(matrix):
        if isinstance(matrix, _native.Sparse):
            raise DTypeError("from_scipy: this is a SparseTensor already")
        raise DTypeError(
            f"from_scipy: takes a sparse array or matrix of SciPy, not {type(matrix).__name__}"
        )
    shape = matrix.shape
    if matrix.format in ("csr", "csc") and len(shape) == 2:
        arrays = _plain(matrix.indptr), _plain(matrix.indices), _plain(matrix.data)
        tensor = _native.wrap_compressed(*arrays, shape[0], shape[1], matrix.format == "csr")
    else:
        coo = matrix if matrix.format == "coo" else matrix.tocoo(copy=True)
        # SciPy has `coords` from 1.13 on.
        lists = tuple(map(_plain, coo.coords if hasattr(coo, "coords") else (coo.row, coo.col)))
        if len(shape) == 2:
            tensor, copy = _native.assemble_triplets(lists, _plain(coo.data), shape, {}), False
        else:
            tensor = _native.wrap_coordinates(lists, _plain(coo.data), shape)
    if matrix.dtype == bool and tensor.nnz < matrix.nnz:
        # Repeated entries that are true make one that is true, not a count.
        return tensor.with_values(tensor.values != 0)
    return _native.sparse_clone(tensor) if copy else tensor


def promoting_alike(given: Any, adopted: Any, others: Iterable[Any]) -> Any:
    """Give the adopted form of an argument a dtype that promotes with `others` as its own does.

    Bool and short integers of SciPy are stored as int64, which would turn float32 into float64.
    """
    if not is_scipy(given) or given.dtype.kind not in "biu" or given.dtype.itemsize > 2:
        return adopted
    if all(other is None or other.dtype.kind in "biu" for other in others):
        return adopted
    return _native.sparse_with_dtype(adopted, np.float32)


def to_scipy(tensor: SparseTensor, copy: bool) -> Any:
    if tensor.ndim == 0:
        raise Error("to_scipy: SciPy has no sparse array of rank 0")
    kind = getattr(import_module("scipy.sparse"), f"{tensor.format}_array")
    if tensor.format == "coo":
        result = kind((tensor.values, tensor.coordinates), tensor.shape, copy=copy)
    else:
        result = kind((tensor.values, tensor.indices, tensor.offsets), tensor.shape, copy=copy)
    result.has_canonical_format = True
    return result


def _plain(array: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(array, array.dtype.newbyteorder("="))
