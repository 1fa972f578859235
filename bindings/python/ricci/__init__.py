"""Tensor contractions on SIMD kernels, for NumPy arrays and CPU arrays that speak DLPack."""

from ricci._axes import tensordot, transpose
from ricci._native import Error, Plan, __version__, einsum, get_num_threads, set_num_threads
from ricci._plan import plan

__all__ = [
    "Error",
    "Plan",
    "__version__",
    "einsum",
    "get_num_threads",
    "plan",
    "set_num_threads",
    "tensordot",
    "transpose",
]
