"""Running networks: slices, constants, limits and progress."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest

import ricci
from oracle import Array, assert_same, random_array

PATTERN = "abc,cde,efa,bg,dgh,fi->hi"
SIZES = dict(zip("abcdefghi", (9, 8, 10, 7, 11, 6, 5, 4, 3), strict=True))
OPERANDS = [
    random_array([SIZES[label] for label in term], seed=i)
    for i, term in enumerate(PATTERN.partition("->")[0].split(","))
]
EXPECTED: Array = np.einsum(PATTERN, *OPERANDS, optimize=True)


def test_slices_add_up_to_the_whole() -> None:
    plan = ricci.plan(PATTERN, *OPERANDS, min_slices=6)
    assert plan.slices >= 6
    assert plan.cuts
    assert plan.slicing_overhead >= 1
    assert_same(plan(*OPERANDS), EXPECTED)
    parts = [plan(*OPERANDS, slices=i) for i in range(plan.slices)]
    assert_same(sum(parts), EXPECTED)
    assert_same(plan(*OPERANDS, slices=range(1, 4)), sum(parts[1:4]))

    total = np.zeros(EXPECTED.shape, order="F")
    for i in range(plan.slices):
        plan(*map(np.asfortranarray, OPERANDS), slices=i, out=total, beta=1)
    assert_same(total, EXPECTED)


@pytest.mark.parametrize("slices", [-1, 10**6, 2**70, range(2, 10**6), range(0, 4, 2), range(0)])
def test_slices_out_of_range_are_refused(slices: Any) -> None:
    with pytest.raises(ricci.Error, match="slices must be"):
        ricci.plan(PATTERN, *OPERANDS, min_slices=6)(*OPERANDS, slices=slices)


def test_limits_in_bytes_and_in_elements_slice() -> None:
    pattern, path = "ai,bi,aj,bj->", [(0, 1), (0, 1), (0, 1)]
    operands = [random_array((700, 3), seed=seed) for seed in range(4)]
    expected = np.einsum(pattern, *operands, optimize=True)
    assert ricci.plan(pattern, *operands, optimize=path).workspace_bytes > 8 * 700**2
    limited = ricci.plan(pattern, *operands, optimize=path, memory_limit=2**20)
    assert limited.slices > 1
    assert limited.workspace_bytes <= 2**20
    assert limited(*operands) == expected

    pattern, shapes = "ab,bc,cd,de,ea,ac,bd->", [(90, 90)] * 7
    size = 150_000
    assert ricci.plan(pattern, *shapes, optimize="greedy").workspace_bytes > 8 * size
    assert ricci.plan(pattern, *shapes, optimize=("greedy", size)).workspace_bytes <= 8 * size


@pytest.mark.parametrize("constants", [[0, 1, 2], [-1, 3], range(1, 6), range(6)])
def test_constants_are_taken_in(constants: Any) -> None:
    operands = [x.copy() for x in OPERANDS]
    operands[1] = operands[1].astype(">f8")
    plan = ricci.plan(PATTERN, *operands, constants=constants)
    assert plan.constants == tuple(sorted(i % 6 for i in constants))
    for i in plan.constants:
        operands[i][...] = np.nan
    others = [x for i, x in enumerate(operands) if i not in plan.constants]
    assert_same(plan(*others), EXPECTED)
    out = np.full_like(EXPECTED, np.nan, order="F")
    assert_same(plan(*map(np.asfortranarray, others), out=out), EXPECTED)
    with pytest.raises(ricci.Error, match="besides its constants, but given 6"):
        plan(*operands)


def test_constants_are_multiplied_once() -> None:
    a, b, x = random_array((30, 40)), random_array((40, 20)), random_array((20, 50))
    plan = ricci.plan("ij,jk,kl", a, b, x.shape, constants=[0, 1])
    assert plan.flops == 2 * 30 * 20 * 50
    assert_same(plan(x), a @ b @ x)
    with pytest.raises(TypeError, match="operand 3 is constant, so it must be an array"):
        ricci.plan("ij,jk,kl", a, b, x.shape, constants=[2])
    with pytest.raises(ricci.Error, match="position 3, among 3 operands"):
        ricci.plan("ij,jk,kl", a, b, x, constants=[3])


@pytest.mark.parametrize("constants", [0, [0.5], [True, False], np.array([True, False])])
def test_constants_are_positions(constants: Any) -> None:
    with pytest.raises(TypeError, match="constants must be a list of positions"):
        ricci.plan("i,i", np.ones(2), np.ones(2), constants=constants)


def test_a_plan_with_words() -> None:
    x, w = random_array((5, 12)), random_array((4,))
    plan = ricci.plan(x.shape, w, "row (head d), d -> head row", head=3)
    assert_same(plan(x, w), np.einsum("rhd,d->hr", x.reshape(5, 3, 4), w))
    assert_same(plan(x[::-1], w), plan(x, w)[:, ::-1])
    with pytest.raises(TypeError, match="unexpected keyword argument 'optimise'"):
        ricci.plan("ij,j", x, (12,), optimise=1)
    with pytest.raises(ricci.Error, match="assignment"):
        ricci.plan(w, w, w, "D(a)+=L(a)*R(a)")


def test_thousands_of_operands_from_many_threads() -> None:
    rng = np.random.default_rng(0)
    chains = [[np.eye(3)[rng.permutation(3)] for _ in range(2000)] for _ in range(3)]
    interleaved = itertools.chain(*(((3, 3), [i, i + 1]) for i in range(2000)))
    plan = ricci.plan(*interleaved, [0, 2000])
    assert len(plan.path) == 1999
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda chain: plan(*chain), chains * 3))
    for result, chain in zip(results, chains * 3, strict=True):
        assert_same(result, np.array(list(itertools.accumulate(chain, np.matmul))[-1]))


def test_a_plan_notices_each_way_in_which_an_operand_differs() -> None:
    a, b = random_array((4, 4)), random_array((4, 4), seed=1)
    plan = ricci.plan("ij,jk", a, b)
    for other in (b, b.T, b.astype(">f8"), b.astype(np.int64), b.tolist(), b):
        assert_same(plan(a, other), a @ np.asarray(other))
    assert_same(ricci.plan("ij,ij", a, b)(a, b), np.einsum("ij,ij", a, b))


def test_progress_ends_at_one(capsys: pytest.CaptureFixture[str]) -> None:
    heard: list[float] = []
    plan = ricci.plan(PATTERN, *OPERANDS, progress=heard.append)
    assert_same(plan(*OPERANDS), EXPECTED)
    assert heard.count(1.0) == 1
    assert_same(plan(*OPERANDS, progress=heard.append), EXPECTED)
    assert_same(ricci.einsum(PATTERN, *OPERANDS, progress=heard.append), EXPECTED)
    ricci.contract("row, row ->", [1], [2], progress=heard.append)
    assert heard.count(1.0) == 4
    assert not capsys.readouterr().err
    ricci.einsum(PATTERN, *OPERANDS, progress=True)
    assert "100%" in capsys.readouterr().err


def test_progress_grows_and_can_end_a_run_on_any_thread() -> None:
    x = np.lib.stride_tricks.as_strided(np.ones(2**18), (256, 2**16, 2**16), (8, 8, 16))
    heard: list[float] = []

    def listen(done: float) -> None:
        heard.append(done)
        if len(heard) == 3:
            raise TimeoutError

    with ThreadPoolExecutor(1) as pool, pytest.raises(TimeoutError):
        pool.submit(ricci.einsum, "ijk,lkj->il", x, x, progress=listen).result()
    assert 0 <= heard[0] <= heard[1] <= heard[2] < 1
