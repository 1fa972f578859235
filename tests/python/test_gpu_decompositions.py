"""SVD, QR and the nearest isometry on a GPU, against NumPy."""

from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ricci
from decomposition_cases import FLOATING, PATTERN, matrix_of, normal
from gpu import DEVICE, KINDS, kind_named


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize("name", KINDS)
def test_factors_are_arrays_of_the_operands_kind(name: str, dtype: str) -> None:
    kind, tolerance = kind_named(name), 400 * np.finfo(dtype).eps
    for shape in [(2, 3, 4, 5), (7, 2, 6, 3)]:
        x = normal(*shape, dtype=dtype)
        there = kind.put(x)
        *factors, info = ricci.svd(PATTERN, there, max_rank=4, absorb="left")
        factors += [*ricci.qr(PATTERN, there)]
        assert all(type(factor) is kind.type for factor in factors)
        u, s, vh, q, r = map(kind.get, factors)
        assert (u.dtype, s.dtype, r.dtype) == (x.dtype, x.real.dtype, x.dtype)
        values = np.linalg.svd(matrix_of(x), compute_uv=False)
        assert_allclose(s, values[:4], tolerance)
        assert_allclose(info.error, np.linalg.norm(values[4:]), tolerance)
        assert_allclose(
            np.linalg.norm(np.einsum("ack,kbd->abcd", u, vh) - x), info.error, tolerance
        )
        for got, wanted in zip((q, r), ricci.qr(PATTERN, x), strict=True):
            assert_allclose(got, wanted, atol=tolerance)
        np.testing.assert_array_equal(kind.get(there), x)


@pytest.mark.parametrize("name", KINDS)
def test_the_host_may_be_named_for_an_array_on_a_gpu(name: str) -> None:
    kind, x = kind_named(name), normal(6, 4)
    for device in (None, "cpu"):
        nearest = ricci.orthogonalize("a b -> a, b", kind.put(x), device=device)
        u, _, vh = np.linalg.svd(x, full_matrices=False)
        assert type(nearest) is kind.type
        assert_allclose(kind.get(nearest), u @ vh, atol=1e-13)


def test_a_numpy_array_runs_on_the_gpu_that_is_named() -> None:
    x = normal(3, 50, 4)[:, ::-1]
    before = ricci.Device(DEVICE).statistics().bytes_in
    s = ricci.svd("n a b -> n a k, n k b", x, device=DEVICE)[1]
    assert ricci.Device(DEVICE).statistics().bytes_in >= before + x.nbytes
    assert type(s) is np.ndarray
    assert_allclose(s, np.linalg.svd(x, compute_uv=False), 1e-13)
    with pytest.raises(ricci.Error, match="qr: device cuda:99 is not available"):
        ricci.qr("n a b -> n a k, n k b", x, device="cuda:99")


@pytest.mark.parametrize("verb", [ricci.svd, ricci.qr])
@pytest.mark.parametrize("bad", [np.nan, -np.inf, complex(1, np.nan)])
def test_values_that_are_not_finite_are_refused(verb: Any, bad: complex) -> None:
    x = np.ones((3, 40, 2), type(bad))
    x[2, 39, 1] = bad
    with pytest.raises(ricci.Error, match="NaN or infinity in matrix 2 of the batch"):
        verb("n a b -> n a k, n k b", ricci.AnyTensor(x, DEVICE))
