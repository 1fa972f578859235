"""Promotion, `dtype`, `casting`, `precision` and the factors."""

import itertools
from fractions import Fraction
from typing import Any

import ml_dtypes
import numpy as np
import pytest

import ricci
from oracle import DTYPES, assert_same, random_array


def test_every_pair_of_dtypes_promotes_as_in_numpy() -> None:
    for left, right in itertools.product([*DTYPES, "longlong", "ulonglong"], repeat=2):
        a, b = random_array((2, 3), left), random_array((3, 4), right)
        assert_same(ricci.einsum("ij,jk", a, b), np.einsum("ij,jk", a, b))


@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind", "unsafe"])
def test_casting_allows_what_numpy_allows(casting: Any) -> None:
    for source, target in itertools.product(DTYPES, repeat=2):
        x, out = np.array([0, 1, 3]).astype(source), np.zeros(3, target)
        calls: list[dict[str, Any]] = [{"dtype": target}, {"dtype": source, "out": out}]
        for keywords in calls:
            if np.can_cast(source, target, casting):
                result = ricci.einsum("i->i", x, casting=casting, **keywords)
                assert_same(result, x.real.astype(target))
            else:
                with pytest.raises(TypeError, match=f"from {source} to {target} .*'{casting}'"):
                    ricci.einsum("i->i", x, casting=casting, **keywords)


def test_out_takes_part_in_promotion() -> None:
    x = np.full(3, 200, np.uint8)
    assert ricci.einsum("i,i->", x, x, out=np.zeros((), np.int64)) == 120000


def test_a_narrower_out_needs_casting() -> None:
    x, out = np.array([0.5, 2.0]), np.zeros(2, np.float32)
    with pytest.raises(TypeError, match="from float64 to float32"):
        ricci.einsum("i,i->i", x, x, out=out)
    assert not out.any()
    assert ricci.einsum("i,i->i", x, x, out=out, casting="same_kind").tolist() == [0.25, 4]


def test_beta_casts_the_old_contents_too() -> None:
    x = np.ones(2, np.float32)
    with pytest.raises(TypeError, match="out, which beta reads"):
        ricci.einsum("i->i", x, out=np.ones(2), dtype="float32", beta=1)


def test_only_casting_no_refuses_byte_swaps() -> None:
    x = np.arange(3.0).astype(np.dtype(float).newbyteorder())
    assert ricci.einsum("i->", x, casting="equiv") == 3
    with pytest.raises(TypeError, match="byte-swapped"):
        ricci.einsum("i->", x, casting="no")


@pytest.mark.parametrize("scalar", [2, 2.5, 1j, True, np.float32(2), np.int8(3), np.array(2.0)])
def test_scalars_are_operands(scalar: Any) -> None:
    x = random_array((3,), "float32")
    assert_same(ricci.einsum("i,->i", x, scalar), x * np.array([scalar]))


@pytest.mark.parametrize("dtype", [object, "U1", "S1", np.longdouble, "M8[s]", "m8[s]", "i4,i4"])
def test_other_dtypes_are_refused(dtype: Any) -> None:
    x = np.ones(2)
    with pytest.raises(TypeError, match="operand 2 has dtype"):
        ricci.einsum("i,i", x, np.zeros(2, dtype))
    with pytest.raises(TypeError, match="out has dtype"):
        ricci.einsum("i->i", x, out=np.zeros(2, dtype))
    with pytest.raises(TypeError, match="dtype must be"):
        ricci.einsum("i->", x, dtype=dtype)


@pytest.mark.parametrize(
    ("other", "promoted"),
    [("bfloat16", "bfloat16"), ("int8", "bfloat16"), ("float16", "float32"), ("int32", "float64")],
)
def test_bfloat16(other: str, promoted: str) -> None:
    a, b = random_array((2, 3)), random_array((3, 4))
    result = ricci.einsum("ij,jk", a.astype(ml_dtypes.bfloat16), b.astype(other))
    assert result.dtype == np.dtype(promoted)
    assert_same(result.astype(float), a @ b)


def test_bfloat16_sums_in_float32() -> None:
    total = ricci.einsum("i->", np.ones(1024, np.int8), dtype=ml_dtypes.bfloat16)
    assert isinstance(total, ml_dtypes.bfloat16)
    assert float(total) == 1024


def test_precision_float64_keeps_what_float32_loses() -> None:
    x = np.array([1 + 2.0**-12, 1 + 2.0**-12, -2 - 2.0**-10], np.float32)
    y = np.array([1 + 2.0**-12, 1 + 2.0**-12, 1], np.float32)
    assert_same(ricci.einsum("i,i", x, y, precision="float64"), np.float32(2.0**-23))


@pytest.mark.parametrize(
    "alpha",
    [3, 3.0, 3 + 0j, np.float16(3), np.uint8(3), np.array(3), Fraction(3), np.longdouble(3)],
)
def test_factors_are_any_numbers(alpha: Any) -> None:
    x = random_array((4,), "int16")
    assert_same(ricci.einsum("i->i", x, alpha=alpha), 3 * x)


@pytest.mark.parametrize("alpha", [-(2**63) + 1, 2**64 - 1])
def test_integer_factors_keep_every_bit(alpha: int) -> None:
    one = np.ones(1, np.int64 if alpha < 0 else np.uint64)
    assert ricci.einsum("i->i", one, alpha=alpha).tolist() == [alpha]


@pytest.mark.parametrize(("dtype", "alpha"), [(int, 0.5), (float, 1j), (float, "2"), (float, [2])])
def test_a_factor_that_does_not_fit_is_refused(dtype: type, alpha: Any) -> None:
    with pytest.raises(TypeError, match="alpha"):
        ricci.einsum("i->", np.ones(2, dtype), alpha=alpha)
