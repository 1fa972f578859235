"""Lend the arrays of other libraries to the native module, and hand results back in their kind.

No host is imported here: whoever holds one of its arrays has imported it already.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ricci._native import DTypeError, Error, Foreign, Sparse, has_arithmetic
from ricci._scipy import from_scipy, is_scipy, promoting_alike

Array: TypeAlias = NDArray[Any] | Foreign

_DLPACK_CPU = 1
_DLPACK_PINNED = 3


class Adopted:
    """The arrays of one call, in the forms that the native module reads."""

    def __init__(
        self,
        verb: str,
        operands: Sequence[object],
        out: object = None,
        c: object = None,
        first_number: int = 1,
        sparse: bool = False,
    ) -> None:
        read: Callable[[Any, str], Any] = adopt_any if sparse else adopt
        numbered = enumerate(operands, first_number)
        self.operands = tuple(read(x, f"{verb}: operand {i}") for i, x in numbered)
        self.c = None if c is None else read(c, f"{verb}: c")
        self.out = None if out is None else _adopt_output(out, f"{verb}: out")
        self._out = out
        if sparse and any(map(is_scipy, (*operands, c))):
            everything = (*self.operands, self.c, self.out)
            both = zip(operands, self.operands, strict=True)
            self.operands = tuple(promoting_alike(given, x, everything) for given, x in both)
            self.c = promoting_alike(c, self.c, everything)
        pairs = zip((*operands, c), (*self.operands, self.c), strict=True)
        self._model = next((given for given, array in pairs if isinstance(array, Foreign)), None)

    def hand_back(self, result: object) -> Any:
        """Return the caller's own `out`, or the result in the kind of the first DLPack array."""
        if self._out is not None:
            if _is_tensor(self._out):
                # Lets autograd notice that a tensor it saved has been overwritten.
                sys.modules["torch"].autograd.graph.increment_version(self._out)
            return self._out
        if self._model is None or isinstance(result, Sparse):
            return result
        return _importer_for(self._model)(result)


def adopt(given: Any, role: str) -> Array:
    """View an argument as an array; only what is no array yet, such as a list, is copied.

    `role` is how an error starts, as in "einsum: operand 2".
    """
    if type(given) is np.ndarray:
        return given
    if _is_tensor(given):
        return _adopt_tensor(given, role)
    if is_dlpack(given):
        return _adopt_dlpack(given, role)
    if _holds_mask(given):
        raise DTypeError(
            f"{role} is a masked array, whose mask would be ignored; use its filled(0)"
        )
    return np.asarray(dense(given, role))


def dense(given: Any, role: str) -> Any:
    """Give back the argument unless it is sparse. NumPy would take SciPy's for a single object."""
    if isinstance(given, Sparse) or is_scipy(given):
        raise DTypeError(f"{role} is sparse, but must be dense here; use its toarray()")
    return given


def adopt_any(given: Any, role: str) -> Array | Sparse:
    """Do the same where a sparse operand is welcome too."""
    if isinstance(given, Sparse):
        return given
    return from_scipy(given) if is_scipy(given) else adopt(given, role)


def adopt_native(given: Any, role: str) -> Array:
    """Do as `adopt`, but copy a byte-swapped array."""
    array = adopt(given, role)
    if isinstance(array, np.ndarray) and not array.dtype.isnative:
        return array.astype(array.dtype.newbyteorder("="))
    return array


def like(model: object, result: Any) -> Any:
    """Give a result that came from the adopted `model` in that one's kind."""
    return _importer_for(model)(result) if is_dlpack(model) else result


def is_dlpack(given: object) -> bool:
    """Tell whether this is an array of another library than NumPy."""
    return hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray | np.generic)


def with_common_dtype(arrays: Sequence[Array]) -> tuple[Array, ...]:
    """Make the casts that the kernels lack: of byte order, and of dtypes without arithmetic."""
    dtypes = {x.dtype for x in arrays if isinstance(x, np.ndarray)}
    if all(has_arithmetic(dtype) and dtype.isnative for dtype in dtypes):
        return tuple(arrays)
    common = np.result_type(*dtypes)
    return tuple(x.astype(common, copy=False) if isinstance(x, np.ndarray) else x for x in arrays)


def _adopt_output(out: Any, role: str) -> Array:
    if not isinstance(out, np.ndarray) and not hasattr(out, "__dlpack__"):
        raise DTypeError(f"{role} must be an array, not {type(out).__name__}")
    if _is_tensor(out) and (out.is_conj() or out.is_neg()):
        raise Error(f"{role} is a lazily conjugated or negated tensor, which cannot be written")
    if _holds_mask(out):
        raise DTypeError(f"{role} is a masked array, whose mask would not be written; use its data")
    return adopt(out, role)


def _holds_mask(given: object) -> bool:
    if "numpy.ma" not in sys.modules:
        return False
    if isinstance(given, list | tuple):
        return any(map(_holds_mask, given))
    return isinstance(given, np.ma.MaskedArray)


def _is_tensor(given: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(given, torch.Tensor)


def _adopt_tensor(tensor: Any, role: str) -> Foreign:
    torch = sys.modules["torch"]
    if not tensor.is_cpu:
        raise Error(f"{role} is on the device {tensor.device}, not on the CPU")
    if tensor.layout != torch.strided:
        raise DTypeError(f"{role} has the layout {tensor.layout}; use its to_dense()")
    tracked = tensor.requires_grad and torch.is_grad_enabled()
    if tracked or torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
        raise DTypeError(
            f"{role} requires a gradient, which Ricci does not compute; "
            "use its detach(), or torch.no_grad()"
        )
    # DLPack carries neither of PyTorch's lazy bits. The kernels conjugate as they read.
    conjugate = tensor.is_conj()
    stored = (tensor.conj() if conjugate else tensor).resolve_neg()
    return _borrow(torch.utils.dlpack.to_dlpack(stored), role, conjugate, always_writeable=True)


def _adopt_dlpack(array: Any, role: str) -> Foreign:
    device_type, _ = array.__dlpack_device__()
    if device_type not in (_DLPACK_CPU, _DLPACK_PINNED):
        raise Error(f"{role} is on DLPack device type {int(device_type)}, not on the CPU")
    try:
        capsule = array.__dlpack__(max_version=(1, 0))
    except TypeError:  # The protocol's way to tell that a library predates DLPack 1.0.
        capsule = array.__dlpack__()
    return _borrow(capsule, role)


def _borrow(
    capsule: object, role: str, conjugate: bool = False, always_writeable: bool = False
) -> Foreign:
    try:
        return Foreign(capsule, conjugate, always_writeable)
    except DTypeError as error:
        raise DTypeError(f"{role}: {error}") from None


def _importer_for(model: Any) -> Callable[[Any], Any]:
    """Find the `from_dlpack` of an array's library; one that has none gets NumPy arrays."""
    if _is_tensor(model):
        library = sys.modules["torch"]
    elif hasattr(model, "__array_namespace__"):
        library = model.__array_namespace__()
    else:
        library = sys.modules.get(type(model).__module__.partition(".")[0], np)
    return getattr(library, "from_dlpack", np.from_dlpack)
