"""The operands of the decompositions, on the host and on a GPU."""

import numpy as np

from oracle import Array

PATTERN = "a b c d -> a c k, k b d"
FLOATING = ["float32", "float64", "complex64", "complex128"]


def normal(*shape: int, dtype: str = "float64") -> Array:
    real, imaginary = np.random.default_rng(shape).standard_normal((2, *shape))
    values: Array = (real + 1j * imaginary if dtype[0] == "c" else real).astype(dtype)
    return values


def matrix_of(x: Array) -> Array:
    return x.transpose(0, 2, 1, 3).reshape(x.shape[0] * x.shape[2], -1)
