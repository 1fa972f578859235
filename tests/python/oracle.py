"""Random arrays, einsum as a plain loop nest, and comparisons."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

import ricci

Array: TypeAlias = NDArray[Any]

DTYPES = [
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float16", "float32", "float64", "complex64", "complex128"),
]


def random_array(shape: Sequence[int], dtype: DTypeLike = "float64", seed: int = 0) -> Array:
    """Small whole numbers, so that every order of summation gives the same result."""
    rng = np.random.default_rng([seed, *shape])
    kind = np.dtype(dtype).kind
    values: Array = rng.integers(0 if kind in "bu" else -3, 2 if kind == "b" else 4, shape)
    if kind == "c":
        values = values + 1j * rng.integers(-3, 4, shape)
    return np.asarray(values).astype(dtype)


def loop_einsum(
    terms: Sequence[str], output: str, extents: Mapping[str, int], operands: Sequence[Array]
) -> Array:
    """The result in Python numbers. An axis of extent 1 broadcasts."""
    result = np.zeros([extents[label] for label in output], object)
    for point in itertools.product(*map(range, extents.values())):
        at = dict(zip(extents, point, strict=True))
        product = 1
        for term, x in zip(terms, operands, strict=True):
            index = tuple(at[label] % n for label, n in zip(term, x.shape, strict=True))
            product *= x[index].item()
        result[tuple(at[label] for label in output)] += product
    return result


def assert_same(actual: Any, expected: Any) -> None:
    """Equal in type, dtype, shape and every value."""
    assert type(actual) is type(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)


def mostly_zeros(shape: Sequence[int], dtype: DTypeLike = "float64", seed: int = 0) -> Array:
    """A `random_array` in which about one element in three is left."""
    values = random_array(shape, dtype, seed)
    return np.where(np.random.default_rng(seed).random(tuple(shape)) < 0.4, values, 0).astype(dtype)


def assert_holds(tensor: Any, expected: Array) -> None:
    """A sparse tensor has these elements, in entries that are sorted and distinct."""
    assert isinstance(tensor, ricci.sparse.SparseTensor)
    coordinates = tensor.coordinates
    elements = np.zeros(tensor.shape, tensor.dtype)
    elements[coordinates] = tensor.values
    assert_same(elements, expected)
    order: Any = "F" if tensor.format == "csc" else "C"
    assert (np.diff(np.ravel_multi_index(coordinates, tensor.shape, order=order)) > 0).all()
