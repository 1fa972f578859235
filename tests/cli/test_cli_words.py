"""The verbs whose labels are words, against einops and NumPy."""

import einops
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from ricci_command import Command, files_here


@pytest.mark.parametrize("dtype", ["uint8", ">f4", "complex128"])
def test_rearrange_and_repeat(ricci: Command, rng: np.random.Generator, dtype: str) -> None:
    x = np.asfortranarray(rng.integers(100, size=(2, 12, 10)).astype(dtype))
    pattern = "b (h p) (w q) -> (q b) h (w p)"
    result = ricci.compute("rearrange", pattern, x, flags="--size p=3 --size q=5")
    assert result.dtype == x.dtype.newbyteorder("=")
    assert_array_equal(result, einops.rearrange(x, pattern, p=3, q=5))
    pattern = "b ... -> n ... (b m 2)"
    result = ricci.compute("repeat", pattern, x, flags="--size n=3,m=4")
    assert_array_equal(result, einops.repeat(x, pattern, n=3, m=4))


@pytest.mark.parametrize("reduction", ["sum", "min", "max", "prod", "any", "all"])
def test_reduce(ricci: Command, rng: np.random.Generator, reduction: str) -> None:
    x, pattern = rng.integers(-2, 3, (5, 6, 4), np.int8), "b (h 2) w -> w h"
    result = ricci.compute("reduce", pattern, x, flags=f"--reduction {reduction}")
    assert_array_equal(result, einops.reduce(x, pattern, reduction), strict=True)


def test_einops(ricci: Command, rng: np.random.Generator) -> None:
    x = rng.standard_normal((4, 6, 5))
    pooled = x.mean(2).reshape(4, 3, 2).max(2).T
    result = ricci.compute("einops", "b (h max(p:2)) mean(w) -> h b copy:3", x)
    assert_allclose(result, np.stack([pooled] * 3, -1), strict=True)


def test_contract_with_groups(ricci: Command, rng: np.random.Generator) -> None:
    x, w = rng.standard_normal((5, 12)), rng.standard_normal((3, 4))
    result = ricci.compute("contract", "batch (head d), head d -> batch head", x, w)
    assert_allclose(result, (x.reshape(5, 3, 4) * w).sum(2), strict=True)


@pytest.mark.parametrize("sign", ["=", "+="])
def test_an_assignment_keeps_the_dtype_of_its_destination(
    ricci: Command, rng: np.random.Generator, sign: str
) -> None:
    left, right = rng.integers(9, size=(2, 3)) * (1 + 2j), rng.integers(9, size=(3, 4)) * 1j
    old = np.asfortranarray(rng.integers(9, size=(2, 4)), np.complex64)
    result = ricci.compute("contract", f"D(a,b){sign}L+(a,k)*R(k,b)", old, left, right)
    expected = left.conj() @ right + (old if sign == "+=" else 0)
    assert_array_equal(result, expected.astype(np.complex64), strict=True)
    assert_array_equal(np.load("in0.npy"), old)


def test_map(ricci: Command, rng: np.random.Generator) -> None:
    x, y = rng.standard_normal((2, 3, 4)), rng.standard_normal(4)
    pattern = "b i j, j -> j b i"
    result = ricci.compute("map", pattern, x, y, flags="--unary relu,tanh --scale -1,2")
    assert_allclose(result, (2 * np.tanh(y) - np.maximum(x, 0)).transpose(2, 0, 1), strict=True)
    result = ricci.compute("map", pattern, x, y, flags="--unary abs --join min --dtype float32")
    expected = np.minimum(abs(x), abs(y)).astype(np.float32).transpose(2, 0, 1)
    assert_array_equal(result, expected, strict=True)


def test_pack_and_unpack(ricci: Command, rng: np.random.Generator) -> None:
    token = rng.integers(9, size=(2, 3)).astype(">f4")
    patches = np.asfortranarray(rng.standard_normal((2, 4, 5, 3)))
    np.save("token.npy", token)
    np.save("patches.npy", patches)
    printed = ricci("pack", "b * c", "-o", "packed.npy", "token.npy", "patches.npy").stdout
    assert printed == "scalar,4x5\n"
    expected, _ = einops.pack([token, patches], "b * c")
    assert_array_equal(np.load("packed.npy"), expected, strict=True)
    for shapes in (printed.strip(), "scalar, -1x5"):
        ricci("unpack", "b * c", "-o", "t.npy", "-o", "p.npy", "packed.npy", "--shapes", shapes)
        assert_array_equal(np.load("t.npy"), token.astype(np.float64), strict=True)
        assert_array_equal(np.load("p.npy"), patches, strict=True)


def test_unpack_writes_no_file_unless_it_can_write_all(ricci: Command) -> None:
    np.save("x.npy", np.arange(5))
    ricci("unpack", "*", "x.npy", "--shapes", "-1,2", "-o", "a.npy", "-o", "no/b.npy", status=1)
    assert files_here() == ["x.npy"]


def test_parse_shape(ricci: Command) -> None:
    np.save("x.npy", np.empty((2, 3, 4, 5)))
    assert ricci("parse_shape", "b _ ... w", "x.npy").stdout == "b=2,w=5\n"


def test_explain(ricci: Command) -> None:
    job = ("--verb", "reduce", "--size", "p=4", "b (h p) -> h b", "5x12", "--reduction", "max")
    assert ricci("explain", *job).stdout.startswith(
        "reduce b (h p) -> h b in float64, result (3, 5)"
    )
    assert not files_here()
