"""Inputs on which other tensor libraries have failed."""

import functools
from typing import Any

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import ricci
from oracle import assert_same, random_array


@pytest.mark.parametrize(
    ("pattern", "shapes"),
    [
        ("i,i", [(2,), (1,)]),
        ("ij,ij->", [(1, 3), (0, 3)]),
        ("...ij,...j->...i", [(2, 5), (11, 3, 2, 7, 5)]),
        ("ij,jk->k", [(100, 90), (90, 80)]),
        ("tiijj->ij", [(2, 3, 3, 4, 4)]),
        ("ac,b->abc", [(3, 5), (4,)]),
        ("abc,a,b->c", [(1, 1, 0), (1,), (1,)]),
        ("ijk,ilm,njm,nlk,abc->", [(2, 4, 8)] * 5),
        ("a,c,d,db,ab,cb,ac,cd,ad,b->dbc", [(2,)] * 3 + [(2, 2)] * 6 + [(2,)]),
    ],
)
def test_awkward_shapes(pattern: str, shapes: list[tuple[int, ...]]) -> None:
    operands = [random_array(shape, seed=i) for i, shape in enumerate(shapes)]
    assert_same(ricci.einsum(pattern, *operands, optimize="optimal"), np.einsum(pattern, *operands))


def test_output_overlaps_an_input() -> None:
    v, x = random_array((4,)), random_array((3, 4, 5))
    expected = x * v[:, None]
    assert_same(ricci.einsum("j,ijk->ijk", v, x, out=x), expected)
    square = random_array((40, 40))
    expected = square.T.copy()
    assert_same(ricci.einsum("ij->ji", square, out=square), expected)


def test_cast_into_a_strided_output_leaves_the_gaps() -> None:
    a, b = random_array((2, 3), "float32"), random_array((3, 2), "float32")
    whole = np.full((2, 4), np.nan)
    ricci.einsum("ij,jk->ik", a, b, out=whole[:, ::2])
    np.testing.assert_array_equal(whole[:, ::2], a @ b)
    assert np.isnan(whole[:, 1::2]).all()


def test_rank_0_output() -> None:
    out = np.full((), np.nan)
    assert ricci.einsum("i,i->", [1, 2], [3, 4], out=out) is out
    assert out == 11


def test_empty_sum() -> None:
    a, b = np.ones((3, 0)), np.ones((0, 4))
    assert_same(ricci.einsum("ij,jk->ik", a, b, out=np.full((3, 4), np.nan)), np.zeros((3, 4)))
    assert_same(
        ricci.einsum("ij,jk->ik", a, b, out=np.ones((3, 4)), beta=10), np.full((3, 4), 10.0)
    )


def test_zero_stride_on_a_batch_label() -> None:
    a, b = np.broadcast_to(random_array((32, 33)), (31, 32, 33)), random_array((31, 33, 34))
    assert_same(ricci.einsum("bij,bjk->bik", a, b), a @ b)


def test_sliding_window() -> None:
    window = as_strided(np.arange(1.0, 7.0), (2, 2, 2), (24, 8, 8))
    result = ricci.einsum("...ab,...bc->...ac", window, window)
    assert result.tolist() == [[[5, 8], [8, 13]], [[41, 50], [50, 61]]]


def test_window_view_is_not_expanded() -> None:
    window = sliding_window_view(np.zeros((2, 4, 16, 2048 + 31)), 32, axis=-1)
    plan = ricci.plan("bshk,bhksc->bhsc", (2, 2048, 4, 16), window)
    assert plan.workspace_bytes < window.nbytes // 8


def test_odd_strides_on_axes_of_extent_1() -> None:
    a = as_strided(random_array((3,)), (3, 1), (8, 8))
    b = as_strided(random_array((4,)), (1, 4), (8, 8))
    assert_same(ricci.einsum("ij,jk->ik", a, b), a * b)


@pytest.mark.parametrize("output", ["abc", "acb", "bac", "bca", "cab", "cba"])
def test_permutation_into_an_output_off_alignment(output: str) -> None:
    x = np.arange(50.0**3).reshape(50, 50, 50)
    out = np.full(x.size + 1, np.nan)[1:].reshape(x.shape)
    assert_same(ricci.einsum(f"abc->{output}", x, out=out), np.einsum(f"abc->{output}", x))


def test_chain_of_1000_matrices_has_more_than_52_labels() -> None:
    matrices = [np.array([[1, i % 3], [i % 2, 1]], np.uint64) for i in range(1000)]
    interleaved = [item for i, m in enumerate(matrices) for item in (m, [i, i + 1])]
    assert_same(ricci.einsum(*interleaved), functools.reduce(np.matmul, matrices))


@pytest.mark.parametrize("optimize", [False, True, [(0, 1), (0, 1)], [(1, 2), (0, 1)], [(0, 1, 2)]])
def test_dtype_does_not_depend_on_the_path(optimize: Any) -> None:
    v = np.arange(3, dtype=np.int64)
    result = ricci.einsum("i,i,j", v, v, np.array([0, 1], np.int16), optimize=optimize)
    assert_same(result, np.array([0, 5], np.int64))


def test_integers_wrap_unless_widened() -> None:
    ones = np.ones((1000, 1), np.uint8)
    assert_same(ricci.einsum("ij,ij->j", ones, ones), np.array([232], np.uint8))
    assert_same(ricci.einsum("ij,ij->j", ones, ones, dtype=np.int64), np.array([1000], np.int64))


def test_bool_sums_are_any() -> None:
    assert_same(ricci.einsum("ij->i", np.ones((3, 3), bool)), np.ones(3, bool))


def test_half_sums_do_not_stall() -> None:
    ones = np.ones((3000, 115), np.float16)
    assert_same(ricci.einsum("ij->j", ones), np.full(115, 3000, np.float16))


def test_offsets_past_2_to_the_31() -> None:
    # Only the pages that are touched take memory.
    wide = as_strided(np.zeros(2**31 + 11, np.uint8), (2, 3), (2**31, 5))
    wide[...] = [[1, 2, 3], [4, 5, 6]]
    assert ricci.einsum("ij,ij->i", wide, wide).tolist() == [14, 77]


def test_interleaved_outer_product_accumulates() -> None:
    a, b, old = random_array((2, 3)), random_array((4, 5)), random_array((2, 4, 3, 5))
    result = ricci.einsum("ia,jb->ijab", a, b, out=old.copy(), beta=1)
    assert_same(result, old + np.einsum("ia,jb->ijab", a, b))


def test_nothing_is_left_after_merging_axes() -> None:
    x = np.full((1, 1, 1), 7.0)
    assert_same(ricci.einsum("abc->cab", x, out=np.full_like(x, np.nan)), x)


def test_cost_heeds_broadcasting() -> None:
    assert ricci.plan("ijk,bj,bk->bi", (32, 32, 32), (10000, 32), (1, 32)).flops < 3e7
