"""einsum and einops on SIMD kernels, for NumPy arrays and CPU arrays that speak DLPack."""

from ricci._assembly import concatenate, pack, pad, parse_shape, stack, unpack
from ricci._axes import norm, tensordot, transpose
from ricci._native import (
    DTypeError,
    Error,
    Plan,
    __version__,
    contract,
    einops,
    einsum,
    map,
    rearrange,
    reduce,
    repeat,
)
from ricci._plan import plan
from ricci._threads import get_num_threads, set_num_threads

EinopsError = Error

__all__ = [
    "DTypeError",
    "EinopsError",
    "Error",
    "Plan",
    "__version__",
    "concatenate",
    "contract",
    "einops",
    "einsum",
    "get_num_threads",
    "map",
    "norm",
    "pack",
    "pad",
    "parse_shape",
    "plan",
    "rearrange",
    "reduce",
    "repeat",
    "set_num_threads",
    "stack",
    "tensordot",
    "transpose",
    "unpack",
]
