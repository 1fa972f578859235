"""Memory maps, matrices, objects, and outputs that the kernels cannot write."""

import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import ricci
from oracle import Array, assert_same, random_array

X = random_array((4, 6))


@pytest.mark.parametrize("dtype", ["float64", "object"])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: ricci.rearrange(x, "a b -> b a"),
        lambda x: ricci.rearrange(x, "a b -> (a b)"),
        lambda x: ricci.rearrange(x, "a (b p:2) -> p 1 b a"),
        lambda x: ricci.rearrange([x, -x], "n a b -> a (b n)"),
        lambda x: ricci.reduce(x, "a b -> a", "sum"),
        lambda x: ricci.reduce(x, "a (b 2) -> b a", np.max),
        lambda x: ricci.repeat(x, "a b -> a b 2"),
        lambda x: ricci.stack([x, -x]),
        lambda x: ricci.concatenate([x, -x]),
        lambda x: ricci.pack([x, -x], "*")[0],
        lambda x: ricci.pack([x, -x], "a *")[0],
        lambda x: ricci.unpack(x, [(), (5,)], "a *")[0],
        lambda x: ricci.unpack(x, [(), (5,)], "a *")[1],
    ],
)
def test_a_matrix_gives_the_shape_of_the_pattern(call: Callable[[Any], Any], dtype: str) -> None:
    x = X.astype(dtype)
    result, expected = call(x.view(np.matrix)), call(x)
    assert type(result) is (np.matrix if expected.ndim == 2 else np.ndarray)
    assert_same(np.asarray(result), expected)


def test_a_memmap_reaches_the_kernels(tmp_path: Path) -> None:
    x = np.memmap(tmp_path / "x", np.float16, "w+", shape=(3000, 115))
    x[...] = 1
    # NumPy's own sum stalls at 2048.
    assert_same(ricci.reduce(x, "a b -> b", "sum"), np.full(115, 3000, np.float16))
    out = np.memmap(tmp_path / "out", np.float16, "w+", shape=(115, 6000))
    tracemalloc.start()
    result = ricci.rearrange([x, x], "n a b -> b (n a)", out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result is out
    assert (out == 1).all()
    assert peak < x.nbytes / 4


def test_a_view_of_a_memmap_keeps_its_file(tmp_path: Path) -> None:
    x = np.memmap(tmp_path / "x", np.float64, "w+", shape=X.shape)
    for view in (ricci.rearrange(x, "a (b p:2) -> p b a"), *ricci.unpack(x, [(4,)], "* b")):
        assert view.filename == x.filename
    view = ricci.rearrange(x, "a b -> b a")
    view[...] = X.T
    view.flush()
    assert_same(np.fromfile(tmp_path / "x"), X.ravel())
    assert_same(ricci.rearrange(x, "a b -> (b a)"), X.T.ravel())
    assert_same(ricci.repeat(x, "a b -> 2 a b", copy=False), np.stack([X, X]))


def test_objects_that_reduce_to_one_stay_objects() -> None:
    words = np.array([["a", "b"], ["c", "d"]], object)
    assert_same(ricci.reduce(words, "i j -> 1", "sum"), np.array(["abcd"], object))
    assert_same(ricci.einops(words, "max(i) sum(j) -> 2"), np.array(["cd", "cd"], object))
    assert ricci.reduce(words, "i j ->", "max") == "d"


WRITERS = pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda x, out: ricci.concatenate([x, -x], out=out), np.concatenate([X, -X])),
        (lambda x, out: ricci.stack([x, -x], out=out), np.stack([X, -X])),
        (lambda x, out: ricci.pad(x.astype(">f8"), 1, out=out), np.pad(X, 1)),
        (lambda x, out: ricci.reduce(x, "a b -> a", np.max, out=out), X.max(1)),
    ],
)


@WRITERS
@pytest.mark.parametrize("dtype", [">f8", "longdouble", "object"])
def test_out_of_a_dtype_without_kernels(call: Any, expected: Array, dtype: str) -> None:
    out = np.zeros(expected.shape, dtype)
    assert call(X.astype(dtype), out) is out
    assert_same(out, expected.astype(dtype))


@WRITERS
def test_such_an_out_must_not_overlap_itself_or_be_read_only(call: Any, expected: Array) -> None:
    cell = np.full(1, None)
    with pytest.raises(ricci.Error, match="overlaps itself"):
        call(X, as_strided(cell, expected.shape, (0,) * expected.ndim))
    with pytest.raises(ricci.Error, match="read-only"):
        call(X, np.broadcast_to(cell, expected.shape))
    assert cell[0] is None
