"""Views, new arrays and the memory behind them."""

import contextlib
import gc
import sys
import tracemalloc
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import ricci
from oracle import Array, assert_same, random_array


@pytest.mark.parametrize("dtype", ["<f8", ">f8"])
@pytest.mark.parametrize("pattern", ["ijk", "ijk->kij", "iij->ji", "i...->...i"])
def test_nothing_summed_gives_a_view(pattern: str, dtype: str) -> None:
    x = random_array((3, 3, 4), dtype)[::-1]
    view = ricci.einsum(pattern, x, memory_limit=0)
    assert view.__array_interface__ == np.einsum(pattern, x).__array_interface__
    assert view.flags.writeable
    x.flags.writeable = False
    assert not ricci.einsum(pattern, x).flags.writeable


def test_a_view_keeps_its_operand_alive() -> None:
    x = np.eye(3)
    view, watcher = ricci.einsum("ii->i", x), weakref.ref(x)
    del x
    assert watcher() is not None
    del view
    assert watcher() is None


@pytest.mark.parametrize("keywords", [{"alpha": 2}, {"dtype": complex}, {"order": "C"}])
def test_a_request_that_no_view_meets_gives_a_new_array(keywords: dict[str, Any]) -> None:
    x = random_array((3, 4))
    result = ricci.einsum("ij->ji", x, **keywords)
    assert result.flags.c_contiguous
    assert not np.shares_memory(result, x)
    np.testing.assert_array_equal(result, keywords.get("alpha", 1) * x.T)


def test_a_diagonal_output_is_a_new_array() -> None:
    v = random_array((4,))
    assert_same(ricci.einsum("i->ii", v), np.diag(v))


@pytest.mark.parametrize(
    ("order", "right_order", "flag"),
    [(None, "F", "C"), ("K", "F", "C"), ("A", "F", "F"), ("A", "C", "C"), ("f", "C", "F")],
)
def test_order(order: Any, right_order: Any, flag: str) -> None:
    a, b = random_array((2, 3)).copy("F"), random_array((3, 4)).copy(right_order)
    result = ricci.einsum("ij,jk", a, b, order=order)
    assert result.flags[f"{flag}_CONTIGUOUS"]
    assert_same(result, a @ b)


@pytest.mark.parametrize("extent", [23, 100, 700])
def test_larger_results_are_aligned_yet_ordinary(extent: int) -> None:
    v = random_array((extent,))
    results = [ricci.einsum("i,j", v, v) for _ in range(4)]
    assert all(result.ctypes.data % 64 == 0 for result in results)
    result = results.pop()
    assert result.flags.owndata
    assert result.base is None
    result.resize((2 * extent, extent), refcheck=False)
    assert_same(result, np.vstack([np.outer(v, v), np.zeros((extent, extent))]))
    result.resize(1, refcheck=False)
    assert result[0] == v[0] ** 2


def test_numpy_keeps_its_own_allocator() -> None:
    handler_name = sys.modules["numpy._core.multiarray"].get_handler_name
    v = np.ones(100)
    assert handler_name(ricci.einsum("i,j", v, v)) == "ricci"
    with pytest.raises(MemoryError):
        ricci.pad(v, 2**55)
    assert handler_name() == "default_allocator"


def test_odd_layouts_are_not_copied() -> None:
    record = np.zeros(100_000, "u1,f8")
    record.flags.writeable = False
    tracemalloc.start()
    try:
        ricci.einsum("i,i", record["f1"], record["f1"][::-1])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10_000


@pytest.mark.parametrize(
    "call",
    [
        lambda x: ricci.einsum("ij,jk", x, x),
        lambda x: ricci.einsum("ij,kl", x, x, order="F", dtype=x.dtype),
        lambda x: ricci.einsum("ij,ij", x, x, alpha=np.float32(2)),
        lambda x: ricci.einsum("ij->ji", x),
        lambda x: ricci.einsum("ij,jk", x, x.astype(">f8"), out=x.astype(">f8"), beta=1, c=x),
        lambda x: ricci.einsum(x, [0, 1], [1.0] * 5, [1], out=x[0], optimize=[(0, 1)]),
        lambda x: ricci.einsum("ij,jk", x, x[:2]),
        lambda x: ricci.einsum(x, [0], out=x),
        lambda x: ricci.einsum("ij", x, casting=x),
        lambda x: ricci.plan("ij,jk", x, x.shape)(x, x, out=x),
        lambda x: ricci.tensordot(x, x.tolist()),
    ],
)
def test_calls_leak_nothing(call: Callable[[Array], object]) -> None:
    x = np.zeros((5, 5))

    def counts_after_calls() -> tuple[list[int], int]:
        for _ in range(300):
            with contextlib.suppress(ricci.Error, TypeError):
                call(x)
        gc.collect()
        return [sys.getrefcount(held) for held in (x, x.dtype)], sys.getallocatedblocks()

    references, blocks = counts_after_calls()
    later_references, later_blocks = counts_after_calls()
    assert later_references == references
    assert later_blocks - blocks < 150
