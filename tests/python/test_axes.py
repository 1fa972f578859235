"""`tensordot` and `transpose`."""

from typing import Any

import numpy as np
import pytest

import ricci
from oracle import assert_same, random_array

X = random_array((2, 3, 4))


@pytest.mark.parametrize("axes", [0, 1, np.int64(1), ((), ()), (2, 0), ([1, -1], [2, 0])])
def test_tensordot(axes: Any) -> None:
    y = random_array((4, 5, 3))
    assert_same(ricci.tensordot(X, y.tolist(), axes), np.tensordot(X, y, axes))


def test_tensordot_sums_two_axes_by_default() -> None:
    assert_same(ricci.tensordot(X[0], X[1]), np.tensordot(X[0], X[1]))


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ((0, 0), r"axis 0 has extent 2 in operand 1, shape \(2, 3, 4\), but axis 0 has 1"),
        (([1, -2], [1, 2]), "repeat an axis of operand 1"),
        ((0, 3), "no axis 3 in operand 2"),
        (([0, 1], [0]), "equal length"),
        (4, "no axis -4"),
        (-1, "cannot sum over -1"),
    ],
)
def test_tensordot_refuses(axes: Any, message: str) -> None:
    with pytest.raises(ricci.Error, match=message):
        ricci.tensordot(X, X[:1], axes)


@pytest.mark.parametrize("axes", [None, (1, 2, 0), [-1, 0, 1], np.array([0, 2, 1])])
def test_transpose_is_a_view(axes: Any) -> None:
    assert ricci.transpose(X, axes).__array_interface__ == np.transpose(X, axes).__array_interface__


def test_transpose_of_rank_0_is_an_array() -> None:
    assert_same(ricci.transpose(2.0), np.transpose(2.0))


@pytest.mark.parametrize("axes", [(0, 1), (0, 1, 1), (0, 1, 3)])
def test_transpose_needs_a_permutation(axes: Any) -> None:
    with pytest.raises(ricci.Error, match="transpose"):
        ricci.transpose(X, axes)


@pytest.mark.parametrize("x", [X.astype("U4"), X.astype(object), np.ma.masked_greater(X, 0)])
def test_transpose_needs_no_arithmetic(x: Any) -> None:
    result = ricci.transpose(x, (1, 2, 0))
    assert result.tolist() == np.transpose(x, (1, 2, 0)).tolist()
    assert np.shares_memory(result, x)
