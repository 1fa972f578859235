"""SVD, QR and the nearest isometry, against NumPy."""

from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ricci
from decomposition_cases import FLOATING, PATTERN, matrix_of, normal


@pytest.mark.parametrize("dtype", FLOATING)
def test_svd_and_qr_give_back_the_operand(dtype: str) -> None:
    x = normal(2, 3, 4, 10, dtype=dtype)[::-1, :, :, ::2]
    before, tolerance = x.copy(), 100 * np.finfo(dtype).eps
    u, s, vh, info = ricci.svd(PATTERN, x)
    assert (u.dtype, s.dtype, vh.dtype) == (x.dtype, x.real.dtype, x.dtype)
    assert u.flags.c_contiguous
    assert u.flags.writeable
    assert info == (8, 8, 0, 0)
    assert_allclose(s, np.linalg.svd(matrix_of(x), compute_uv=False), tolerance)
    assert_allclose(np.einsum("ack,k,kbd->abcd", u, s, vh), x, atol=tolerance)

    q, r = ricci.qr(PATTERN, x)
    assert_allclose(np.einsum("ack,acl", q.conj(), q), np.eye(8), atol=tolerance)
    assert_allclose(np.einsum("ack,kbd->abcd", q, r), x, atol=tolerance)
    assert not np.tril(r.reshape(8, -1), -1).any()
    lower, q = ricci.linalg.qr(PATTERN, x, isometry="right")
    assert_allclose(np.einsum("kbd,lbd", q.conj(), q), np.eye(8), atol=tolerance)
    assert_allclose(np.einsum("ack,kbd->abcd", lower, q), x, atol=tolerance)
    assert (x == before).all()


@pytest.mark.parametrize(("absorb", "power"), [("left", 1), ("right", 0), ("both", 0.5)])
def test_truncation_reports_what_it_drops(absorb: Any, power: float) -> None:
    x = normal(2, 3, 4, 5)
    values = np.linalg.svd(matrix_of(x), compute_uv=False)
    u, s, vh, info = ricci.svd(PATTERN, x, 3, 0.0, absorb)
    assert_allclose(s, values[:3])
    assert_allclose(np.linalg.norm(u, axis=(0, 1)), s**power)
    assert (info.rank, info.full_rank) == (3, 8)
    assert info.discarded_weight == pytest.approx((values[3:] ** 2).sum() / (values**2).sum())
    assert info.error == pytest.approx(np.linalg.norm(np.einsum("ack,kbd->abcd", u, vh) - x))
    assert ricci.svd(PATTERN, x, cutoff=1.001 * info.discarded_weight)[3].rank == 3
    assert ricci.svd(PATTERN, x, cutoff=1.001 * values[3], cutoff_mode="absolute")[3].rank == 3


def test_batches_bonds_and_other_operands() -> None:
    x = normal(3, 6, 8)
    u, s, vh, _ = ricci.svd("n a b -> a n k l, n (k l) b", x.astype(">f8"), k=2)
    assert (u.shape, vh.shape) == ((6, 3, 2, 3), (3, 6, 8))
    assert_allclose(s.reshape(3, 6), np.linalg.svd(x, compute_uv=False))
    assert_allclose(ricci.svd("a b -> a k, k b", [[3, 0], [0, -4]])[1], [4, 3])
    assert ricci.svd("a b -> a k, k b", np.ones((0, 3)))[2].shape == (0, 3)


def test_orthogonalize_gives_the_polar_factor() -> None:
    x = normal(4, 3, 5, dtype="complex128")
    u, _, vh = np.linalg.svd(x.transpose(0, 2, 1).reshape(20, 3), full_matrices=False)
    expected = (u @ vh).reshape(4, 5, 3).transpose(0, 2, 1)
    assert_allclose(ricci.orthogonalize("a b c -> a c, b", x), expected, atol=1e-13)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("verb", [ricci.svd, ricci.qr])
def test_values_that_are_not_finite_are_refused(verb: Any, bad: float) -> None:
    with pytest.raises(ricci.Error, match="NaN"):
        verb("a b -> a k, k b", np.array([[0, 0], [bad, bad]]))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"max_rank": 0}, ricci.Error, "max_rank"),
        ({"max_rank": 1.5}, TypeError, "svd: max_rank must be an integer"),
        ({"cutoff": -1}, ricci.Error, "cutoff"),
        ({"cutoff": 1j}, TypeError, "cutoff must be a real number"),
        ({"absorb": "up"}, ricci.Error, "absorb must be one of"),
        ({"rank": 2}, ricci.Error, "rank"),
        ({"x": np.array([["a"]])}, TypeError, "svd: the operand has dtype"),
        ({"x": ricci.sparse.identity(2)}, TypeError, "is sparse"),
        ({"pattern": np.eye(2)}, TypeError, "the pattern comes first"),
    ],
)
def test_refusals(keywords: dict[str, Any], error: type[Exception], message: str) -> None:
    arguments: dict[str, Any] = {"pattern": "a b -> a k, k b", "x": np.eye(2)}
    arguments |= keywords
    with pytest.raises(error, match=message):
        ricci.svd(arguments.pop("pattern"), arguments.pop("x"), **arguments)


def test_a_label_may_be_named_as_the_operand() -> None:
    a, pattern = np.random.default_rng(3).standard_normal((6, 5)), "(x y) b -> x k, k y b"
    expected = np.linalg.svd(a.reshape(2, 15), compute_uv=False)
    assert np.allclose(ricci.svd(pattern, a, x=2)[1], expected)
    assert ricci.qr(pattern, a, x=2)[1].shape == (2, 3, 5)
    w = ricci.orthogonalize("(x y) b -> y b, x", a, x=2).reshape(2, 15)
    assert np.allclose(w @ w.T, np.eye(2))
