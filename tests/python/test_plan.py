import weakref
from typing import Any

import numpy as np
import pytest

import ricci
from oracle import assert_same, random_array

A, B, C = random_array((20, 3)), random_array((3, 40)), random_array((40, 2))


def test_figures_of_a_product() -> None:
    plan = ricci.plan("ij,jk->ik", A, [3, 40])
    assert plan.flops == 2 * 20 * 3 * 40
    assert plan.bytes_moved == A.nbytes + B.nbytes + (A @ B).nbytes
    assert plan.path == [(0, 1)]
    assert "ij,jk->ik" in plan.explain()
    assert repr(plan) == "<ricci.Plan 'ij,jk->ik'>"
    assert ricci.plan("ij,jk->ik", A.shape, B.shape, dtype="complex64").flops == 4 * plan.flops


def test_the_cheaper_order_is_found() -> None:
    assert ricci.plan("ij,jk,kl", A, B, C).path == [(1, 2), (0, 1)]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("path", "finite"), [([(0, 1), (0, 1)], False), ([(1, 2), (0, 1)], True)])
def test_the_order_holds_for_other_strides(path: Any, finite: bool, step: int) -> None:
    plan = ricci.plan("ij,jk,kl", *[(2, 2)] * 3, optimize=path)
    assert plan.path == path
    operands = [np.full((2, 2), scale)[::step] for scale in (1e200, 1e200, 1e-200)]
    assert np.isfinite(plan(*operands)).all() == finite


def test_a_call_takes_the_keywords_of_a_run() -> None:
    plan, old = ricci.plan("ij,jk,kl", A, B, C), random_array((20, 2))
    out = old.copy()
    assert plan(A, B, C, out=out, alpha=2, beta=3) is out
    assert_same(out, 2 * A @ B @ C + 3 * old)
    assert_same(plan(A, B, C, beta=1, c=old), A @ B @ C + old)
    assert plan(A, B, C, order="F").flags.f_contiguous
    assert_same(plan(A, B, C), A @ B @ C)
    with pytest.raises(ricci.Error, match="beta"):
        plan(A, B, C, beta=1)


def test_dtype_is_the_compute_dtype_of_every_call() -> None:
    plan = ricci.plan("i,i", (3,), (3,), dtype=np.int64)
    x = np.full(3, 200, np.uint8)
    assert_same(plan(x, x), np.int64(120000))
    with pytest.raises(TypeError, match="from float64 to int64"):
        plan(x, np.ones(3))


def test_other_shapes_are_refused() -> None:
    plan = ricci.plan("ij,jk", A, B)
    with pytest.raises(ricci.Error, match=r"operand 1 has shape \(1, 3\).* shape \(20, 3\)"):
        plan(A[:1], B)
    with pytest.raises(ricci.Error, match="planned for 2 operands, but given 1"):
        plan(A)


@pytest.mark.parametrize("shape", [(-1, 2), (2**64, 2), (2**40, 2**40), (2,) * 65])
def test_impossible_shapes_are_refused(shape: tuple[int, ...]) -> None:
    with pytest.raises(ricci.Error):
        ricci.plan("...->", shape)


def test_memory_limit_bounds_the_workspace() -> None:
    shapes = [(300, 300)] * 3
    assert ricci.plan("ij,jk,ki", *shapes).workspace_bytes >= 8 * 300**2
    assert ricci.plan("ij,jk,kl", *shapes, memory_limit=1000).workspace_bytes <= 1000
    with pytest.raises(ricci.Error, match="memory_limit"):
        ricci.plan("ij,jk,kl", *shapes, memory_limit=10)


def test_a_plan_keeps_no_operand() -> None:
    x = np.ones((2, 3))
    plan, watcher = ricci.plan(x, [0, 1], [1]), weakref.ref(x)
    del x
    assert watcher() is None
    assert_same(plan([[1, 2, 3], [4, 5, 6]]), np.array([5, 7, 9]))
