"""`ricci einsum`, with NumPy as the writer, the reader and the oracle."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from ricci_command import Command

DTYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("byte_order", "<>")
def test_every_dtype_in_either_byte_order(
    ricci: Command, rng: np.random.Generator, dtype: str, byte_order: str
) -> None:
    def small_numbers(*shape: int) -> np.ndarray:
        values = rng.integers(0, 4, shape)
        if dtype.startswith("c"):
            values = values + 1j * rng.integers(0, 4, shape)
        return values.astype(byte_order + dtype)

    a, b = small_numbers(5, 3), np.asfortranarray(small_numbers(3, 7))
    expected = a.astype(dtype) @ b.astype(dtype)
    assert_array_equal(ricci.einsum("ij,jk->ik", a, b), expected, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
def test_every_format_version_in_either_order(
    ricci: Command, rng: np.random.Generator, version: tuple[int, int], order: str
) -> None:
    a = rng.normal(size=(2, 3, 5)).copy(order)
    with Path("a.npy").open("wb") as file:
        np.lib.format.write_array(file, a, version)
    ricci("einsum", "ijk->kij", "a.npy", "-o", "out.npy")
    result = np.load("out.npy", mmap_mode="r")
    assert result.flags.c_contiguous
    assert_array_equal(result, a.transpose(2, 0, 1))


@pytest.mark.parametrize("offset", [80, 83])
def test_python_2_header_with_little_or_no_alignment(
    ricci: Command, rng: np.random.Generator, offset: int
) -> None:
    a = rng.normal(size=(30, 41))
    header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (30L, 41L), }".ljust(offset - 11)
    length = (len(header) + 1).to_bytes(2, "little")
    Path("a.npy").write_bytes(b"\x93NUMPY\1\0" + length + header + b"\n" + a.tobytes())
    ricci("einsum", "ij,kj", "a.npy", "a.npy", "-o", "out.npy")
    assert_allclose(np.load("out.npy"), a @ a.T, atol=1e-12)


@pytest.mark.parametrize(
    ("pattern", "shapes"),
    [
        ("->", [()]),
        ("", [()]),
        (",i->i", [(), (4,)]),
        (",->", [(), ()]),
        ("ii", [(4, 4)]),
        ("ij,jk->ik", [(3, 0), (0, 4)]),
        ("ij,jk->ik", [(0, 3), (3, 4)]),
        ("...ij,...j->...i", [(2, 5), (3, 7, 5)]),
        ("ij, jk, kl -> li", [(70, 50), (50, 90), (90, 3)]),
    ],
)
def test_patterns(
    ricci: Command, rng: np.random.Generator, pattern: str, shapes: list[tuple[int, ...]]
) -> None:
    arrays = [rng.normal(size=shape) for shape in shapes]
    result, expected = ricci.einsum(pattern, *arrays), np.einsum(pattern, *arrays)
    assert result.shape == expected.shape
    assert_allclose(result, expected, atol=1e-11)


@pytest.mark.parametrize(
    "flags",
    [
        "--threads 1",
        "--threads 3",
        "--optimize none",
        "--optimize optimal",
        "--optimize (1,2),(0,1)",
        "--memory-limit 256MiB",
    ],
)
def test_options_that_keep_the_result(ricci: Command, rng: np.random.Generator, flags: str) -> None:
    a, b, c = (rng.normal(size=shape) for shape in [(60, 50), (50, 70), (70, 40)])
    assert_allclose(ricci.einsum("ij,jk,kl", a, b, c, flags=flags), a @ b @ c, atol=1e-11)


@pytest.mark.parametrize("alpha", ["3", "-0.5", "1e-3", "2j", "-1-2.5j", "1e+1+2j"])
def test_alpha(ricci: Command, rng: np.random.Generator, alpha: str) -> None:
    a = rng.normal(size=5) + 1j * rng.normal(size=5)
    assert_allclose(ricci.einsum("i->i", a, flags=f"--alpha {alpha}"), complex(alpha) * a)


def test_integer_alpha_keeps_every_bit(ricci: Command) -> None:
    assert ricci.einsum("->", np.int64(1), flags=f"--alpha {2**62 + 1}") == 2**62 + 1


def test_accumulating_into_a_file(ricci: Command, rng: np.random.Generator) -> None:
    a, b, c = (rng.normal(size=shape) for shape in [(6, 5), (5, 7), (6, 7)])
    np.save("out.npy", np.asfortranarray(c).astype(">f8"))
    result = ricci.einsum("ij,jk", a, b, flags="--alpha 2 --beta -3 --c out.npy")
    assert_allclose(result, 2 * a @ b - 3 * c, atol=1e-12)


def test_output_is_an_input(ricci: Command, rng: np.random.Generator) -> None:
    a = rng.normal(size=(200, 200))
    np.save("a.npy", a)
    ricci("einsum", "ij,jk->ki", "a.npy", "a.npy", "-o", "a.npy")
    assert_allclose(np.load("a.npy"), (a @ a).T, atol=1e-11)


def test_dtype(ricci: Command) -> None:
    ones = np.ones(1000, np.uint8)
    assert_array_equal(ricci.einsum("i->", ones), np.uint8(232), strict=True)
    wide = ricci.einsum("i->", ones, flags="--dtype int64")
    assert_array_equal(wide, np.int64(1000), strict=True)


def test_precision(ricci: Command) -> None:
    a = np.float32([1 + 2**-12, -(1 + 2**-12), 2**-11, 1])
    b = np.float32([1 + 2**-13, 1 + 2**-12, 2**-2, 0])
    result = ricci.einsum("i,i", a, b, flags="--precision float64")
    assert_array_equal(result, np.float32(-(2**-25)), strict=True)


@pytest.mark.parametrize("name", ["[a,b]", "->a"])
def test_a_file_name_is_taken_as_it_is(ricci: Command, name: str) -> None:
    with Path(name).open("wb") as file:
        np.save(file, np.arange(4))
    ricci("einsum", "i->", name, "-o", "out.npy")
    assert np.load("out.npy") == 6
    assert ricci("info", name).stdout.startswith(f"{name}: int64")


def test_a_path_as_numpy_prints_it(ricci: Command) -> None:
    job = ("explain", "ij,jk,k", "20x30", "30x40", "40", "--optimize")
    steps = ricci(*job, str(["einsum_path", (0, 1), (0, 1)])).stdout
    assert steps == ricci(*job, "(0,1),(0,1)").stdout
    assert steps != ricci(*job, "auto").stdout
