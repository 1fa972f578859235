"""einsum and einops on SIMD kernels, for NumPy arrays, DLPack's CPU arrays and sparse tensors."""

from ricci import linalg, sparse
from ricci._assembly import concatenate, pack, pad, parse_shape, stack, unpack
from ricci._axes import norm, tensordot, transpose
from ricci._decompositions import orthogonalize, qr, svd
from ricci._files import load, save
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
from ricci._paths import FoundPath, evaluate_path, find_path
from ricci._plan import einsum_path, plan
from ricci._threads import get_num_threads, set_num_threads

EinopsError = Error

__all__ = [
    "DTypeError",
    "EinopsError",
    "Error",
    "FoundPath",
    "Plan",
    "__version__",
    "concatenate",
    "contract",
    "einops",
    "einsum",
    "einsum_path",
    "evaluate_path",
    "find_path",
    "get_num_threads",
    "linalg",
    "load",
    "map",
    "norm",
    "orthogonalize",
    "pack",
    "pad",
    "parse_shape",
    "plan",
    "qr",
    "rearrange",
    "reduce",
    "repeat",
    "save",
    "set_num_threads",
    "sparse",
    "stack",
    "svd",
    "tensordot",
    "transpose",
    "unpack",
]
