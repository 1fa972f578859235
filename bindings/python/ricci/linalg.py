"""Decompositions of dense tensors, and solvers for sparse linear systems."""

from ricci._decompositions import Truncation, orthogonalize, qr, svd
from ricci._direct import DirectSolver, solve
from ricci._iterative import (
    IterativeResult,
    NotConverged,
    bicgstab,
    cg,
    incomplete_cholesky,
    incomplete_lu,
    jacobi,
)
from ricci._native import Preconditioner, SolveError

__all__ = [
    "DirectSolver",
    "IterativeResult",
    "NotConverged",
    "Preconditioner",
    "SolveError",
    "Truncation",
    "bicgstab",
    "cg",
    "incomplete_cholesky",
    "incomplete_lu",
    "jacobi",
    "orthogonalize",
    "qr",
    "solve",
    "svd",
]
