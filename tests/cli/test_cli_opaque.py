"""Elements that Ricci cannot compute with are moved byte for byte, and keep their dtype."""

from pathlib import Path

import einops
import numpy as np
import pytest
from ricci_command import Command

DTYPES = [
    *map(np.dtype, ["S5", "<U3", ">U2", "V7", "V0", "<M8[ns]", ">M8[25s]", ">m8", "g", ">g", "G"]),
    np.dtype([("x", ">f8"), ("y", "i1")]),
    np.dtype([("x", "i1"), ("y", "f8"), ("z", "i2")], align=True),
    np.dtype([(("title", "x"), "U2", (2, 3)), ("y", [("a", "?"), ("b", "M8[D]")], (2,))]),
    np.dtype([("it's \"]\\", "i2"), ("é", "u1")]),
    np.dtype([("λ" * 40, "i2")]),
    np.dtype([("x" * 70_000, "i2")]),
]


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.str)
@pytest.mark.parametrize(
    ("verb", "pattern", "order"),
    [
        ("rearrange", "a b c -> c (b a)", "C"),
        ("repeat", "a b c -> (c 2) a b 3", "F"),
        ("einops", "a b c -> b 2 (a c)", "C"),
    ],
)
def test_moves(
    ricci: Command, rng: np.random.Generator, dtype: np.dtype, verb: str, pattern: str, order: str
) -> None:
    elements = rng.integers(0, 256, (30, dtype.itemsize), np.uint8)
    np.save("x.npy", np.ndarray((2, 3, 5), dtype, elements.tobytes(), order=order))
    # NumPy need not keep the padding of a record, so the bytes are put in and read out directly.
    saved = Path("x.npy").read_bytes()
    Path("x.npy").write_bytes(saved[: len(saved) - elements.size] + elements.tobytes())
    ricci(verb, pattern, "x.npy", "-o", "y.npy")

    sources = einops.repeat(np.arange(30).reshape((2, 3, 5), order=order), pattern)
    result = np.load("y.npy", max_header_size=100_000)
    assert (result.dtype, result.shape) == (dtype, sources.shape)
    assert Path("y.npy").read_bytes().endswith(elements[sources].tobytes())


@pytest.mark.parametrize("shape", [(), (0, 3), (1,) * 63 + (2,)])
def test_extreme_shapes(ricci: Command, shape: tuple[int, ...]) -> None:
    x = np.full(shape, "abc")
    np.testing.assert_array_equal(ricci.compute("rearrange", "... -> ...", x), x, strict=True)


def test_descriptions(ricci: Command) -> None:
    np.save("x.npy", np.full((2, 3), "abc", ">U3"))
    line = 'x.npy: strings (dtype ">U3"), shape (2, 3), C order, format 1.0\n'
    assert ricci("info", "x.npy").stdout == line
    assert ricci("parse_shape", "a b", "x.npy").stdout == "a=2,b=3\n"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("einsum i x.npy", "dates"),
        ("contract i->i x.npy", "dates"),
        ("map i->i x.npy", "dates"),
        ("reduce i-> x.npy --reduction max", "dates"),
        ("einops max(i)-> x.npy", "not computed with"),
        ("rearrange i->i x.npy --dtype uint64", "dates"),
        ("rearrange i->i x.npy --alpha 2", "dates"),
        ("rearrange i->i x.npy --beta 1 --c x.npy", "dates"),
        ("rearrange i->i objects.npy", "pickled"),
        ("repeat i->i records.npy", "pickled"),
    ],
)
def test_refusals(ricci: Command, line: str, reason: str) -> None:
    np.save("x.npy", np.zeros(2, "M8[s]"))
    np.save("objects.npy", np.zeros(2, object))
    np.save("records.npy", np.zeros(2, [("x", "f8"), ("y", object)]))
    assert reason in ricci(*line.split(), "-o", "y.npy", status=1).stderr
    assert not Path("y.npy").exists()
