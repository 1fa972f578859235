"""The verbs whose labels are words, where einops is no oracle."""

import sys
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import ricci
from oracle import Array, assert_same, random_array
from ricci import einops, rearrange, reduce, repeat

X = random_array((4, 6, 5))


def test_parameters_by_keyword_and_numpy_sizes() -> None:
    result = reduce(X, reduction="max", pattern="b (h p) w -> h b", p=np.uint8(2))
    assert_same(result, X.reshape(4, 3, 10).max(2).T)
    sizes: dict[str, Any] = {"pattern": np.array(3)}
    assert rearrange(X, "b (h pattern) w -> pattern b h w", **sizes).shape[0] == 3


def test_reduce_takes_the_name_of_a_verb_as_einops_does() -> None:
    assert_same(reduce(X, "a b c -> c b a", "rearrange"), X.T)
    assert_same(reduce([X], "1 ... -> n ...", "repeat", n=2), np.stack([X, X]))


def test_an_axis_named_like_a_setting_takes_the_keyword() -> None:
    assert repeat(X[0, 0], "w -> out copy w", out=2, copy=3).shape == (2, 3, 5)
    assert not np.shares_memory(rearrange(X, "a copy2 c -> c copy2 a", copy=True), X)
    assert ricci.contract("(b c), c -> b", X[0, :, 0], X[0, 0, :2], c=2).shape == (3,)
    assert ricci.map("w -> scale w", X[0, 0], scale=2).shape == (2, 5)


@pytest.mark.parametrize(
    ("call", "error", "reason"),
    [
        (lambda: rearrange(X), TypeError, "'pattern' is missing"),  # type: ignore[call-arg]
        (lambda: rearrange("a -> a", X), TypeError, "pattern must be a str"),  # type: ignore[arg-type]
        (lambda: rearrange(X, "(a p) ... -> a p ...", p=2.0), TypeError, "'p'.*integer"),
        (lambda: rearrange(X, "... -> ...", copy="yes"), TypeError, "None, True or False"),
        (lambda: rearrange([], "a -> a"), TypeError, "empty"),
        (lambda: rearrange([X, X[1:]], "... -> ..."), ricci.Error, "rearrange: .*extent 4.*but 3"),
        (lambda: rearrange([X], "... -> ...", copy=False), ricci.Error, "list"),
        (lambda: rearrange(X, "a b c -> (b a) c", copy=False), ricci.Error, r"\(240, 40, 8\)"),
        (lambda: rearrange(X, "... -> ...", copy=False, out=X), ricci.Error, "view"),
        (lambda: rearrange(X, "... -> ...", out=X.astype(int)), TypeError, "cannot hold"),
        (lambda: repeat(X, "... -> ... n", n=2**70), ricci.Error, "overflow"),
        (lambda: reduce(X, "... ->", "median"), ricci.EinopsError, "one of 'sum'"),
        (lambda: reduce(X, "a ... -> a", lambda x, _: x), ricci.Error, r"must give shape \(4,\)"),
        (lambda: reduce(X > 0, "... ->", "mean"), NotImplementedError, "not defined for bool"),
        (lambda: reduce(X[:0], "... ->", "max"), ValueError, "extent 0"),
        (lambda: einops(X, "a b c -> a b"), ricci.Error, "'c'"),
        (lambda: ricci.contract("D(a)=L(a)"), ricci.Error, "destination"),
        (lambda: ricci.contract("D(a)=L(a)", [0], [1]), TypeError, "must be an array"),
        (lambda: ricci.contract("D(a)=L(a)", X, X, out=X), ricci.Error, "first operand"),
        (lambda: ricci.contract("D(a)=L(a)", X, np.ma.ones(2)), TypeError, "operand 2 is a masked"),
        (lambda: ricci.map("... -> ...", X, unary="cube"), ricci.Error, "one of 'identity'"),
        (lambda: ricci.map("... -> ...", X, scale=[1, 2]), ricci.Error, "one for each"),
        (lambda: ricci.map("a -> a", np.ma.ones(2)), TypeError, "map: operand 1 is a masked"),
        (lambda: ricci.norm(X, 3), ricci.Error, "1, 2 or inf"),
        (lambda: ricci.pad(X, [(1, 1)] * 2), ricci.Error, "widths"),
        (lambda: ricci.pad(X, 0.5), TypeError, "integer"),
        (lambda: ricci.pad(X, -1), ricci.Error, "negative"),
        (lambda: ricci.stack([]), ricci.Error, "at least one"),
        (lambda: ricci.concatenate([np.ma.ones(2)], 1), ricci.Error, "axis 1"),
        (lambda: ricci.unpack(X, [(1,), (2,)], "* b c"), ricci.Error, "add up to 3"),
    ],
)
def test_refusals(call: Callable[[], Any], error: type[Exception], reason: str) -> None:
    with pytest.raises(error, match=reason) as refusal:
        call()
    assert isinstance(refusal.value, RuntimeError)


@pytest.mark.parametrize("dtype", ["float64", ">f4", "object", "longdouble"])
@pytest.mark.parametrize("listed", [False, True])
def test_einops_reduces_from_the_right(dtype: str, listed: bool) -> None:
    x = X.astype(dtype)
    result = einops(list(x) if listed else x, "b (h max(p:2)) sum(w) -> h b copy:3")
    pooled = X.sum(2).reshape(4, 3, 2).max(2).T
    np.testing.assert_array_equal(result, np.stack([pooled] * 3, -1))


def test_out_may_overlap_the_operand_or_the_list() -> None:
    for operand in (lambda x: x, list):
        x = random_array((4, 4))
        expected = x.T.copy()
        assert rearrange(operand(x), "a b -> b a", out=x) is x
        assert_same(x, expected)


def test_reductions_into_out() -> None:
    flags, sizes = np.zeros(4, bool), np.zeros(4, np.float32)
    assert_same(reduce(X, "a ... -> a", "any", out=flags), X.any((1, 2)))
    assert reduce(X * 1j, "a ... -> a", "norm1", out=sizes) is sizes
    np.testing.assert_array_equal(sizes, abs(X).sum((1, 2)))
    assert reduce(X, "a ... -> a", np.ptp, out=sizes) is sizes
    np.testing.assert_array_equal(sizes, np.ptp(X, (1, 2)))


@pytest.mark.parametrize("count", [3, 40])
def test_lists_that_are_interleaved(count: int) -> None:
    planes = [random_array((7, 9), "uint8", seed) for seed in range(count)]
    assert_same(rearrange(planes, "c h w -> w h c"), np.stack(planes).T)


def test_a_list_takes_no_numpy_intermediate() -> None:
    planes = [np.ones((500, 500)) for _ in range(4)]
    tracemalloc.start()
    result = rearrange(planes, "b h w -> w (b h)")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.nbytes <= peak < 1.2 * result.nbytes


def test_objects_are_counted() -> None:
    item = object()
    x = np.full((2, 3), item)
    before = sys.getrefcount(item)
    results = [repeat(x, "a b -> (b 2 a)"), rearrange([x, x], "n a b -> (b a n)")]
    assert sys.getrefcount(item) == before + 24
    del results
    assert sys.getrefcount(item) == before


def test_masks_survive_lists_packing_and_out() -> None:
    x = np.ma.masked_greater(X[0], 0)
    assert rearrange([x, X[1]], "n a b -> n b a").tolist() == [x.T.tolist(), X[1].T.tolist()]
    packed, shapes = ricci.pack([x[0], x], "* b")
    assert [part.tolist() for part in ricci.unpack(packed, shapes, "* b")] == [
        x[0].tolist(),
        x.tolist(),
    ]
    assert rearrange(x, "a b -> b a", out=np.ma.zeros((5, 6))).tolist() == x.T.tolist()
    with pytest.raises(TypeError, match="out has no mask"):
        rearrange(x, "a b -> b a", out=np.zeros((5, 6)))


def test_contract_with_groups() -> None:
    w = random_array((3, 2), seed=1)
    result = ricci.contract("b (head d) t, head d -> (t b) head", X, w, alpha=2)
    expected = 2 * np.einsum("bhdt,hd->tbh", X.reshape(4, 3, 2, 5), w).reshape(20, 3)
    assert_same(result, expected)


@pytest.mark.parametrize("dtype", ["complex128", ">c16"])
def test_assignments(dtype: str) -> None:
    left, right = random_array((2, 3), dtype), random_array((3, 4), dtype)
    total = np.full((2, 4), np.nan, dtype)
    assert ricci.contract("D(a,b)=L(a,k)*R+(k,b)", total, left, right) is total
    assert ricci.contract("D(a,b)+=L+(a,k)*R(k,b)", total, left, right, alpha=2) is total
    np.testing.assert_array_equal(total, left @ right.conj() + 2 * left.conj() @ right)


def test_map() -> None:
    y, z = random_array((5,), "float32"), random_array((4, 1), "int8")
    pattern = "b i j, j, b i -> j b i"
    terms = np.maximum(X, 0), -2 * y, 3 * abs(z)[..., None]
    result = ricci.map(pattern, X, y, z, unary=["relu", None, "abs"], scale=(1, -2, 3))
    assert_same(result, (terms[0] + terms[1] + terms[2]).transpose(2, 0, 1))
    result = ricci.map("b i j, j -> b i j", X, y, unary="tanh", join="max")
    np.testing.assert_allclose(result, np.maximum(np.tanh(X), np.tanh(y)), 1e-6, strict=True)
    assert_same(ricci.map("... -> ...", X / 2, dtype="int16"), (X / 2).astype(np.int16))
    assert not np.shares_memory(ricci.map("... -> ...", X), X)


@pytest.mark.parametrize("order", [1, 2, np.inf])
@pytest.mark.parametrize("dtype", ["int8", "complex64", "longdouble"])
def test_norms(order: float, dtype: str) -> None:
    x = random_array((3, 4), dtype)
    for actual, expected in [
        (ricci.norm(x, order), np.linalg.norm(x.ravel(), order)),
        (ricci.norm(x, order, -2, keepdims=True), np.linalg.norm(x, order, 0, keepdims=True)),
        (ricci.norm(x[1, 1], order), np.linalg.norm(x[1, 1:2], order)),
    ]:
        assert type(actual) is type(expected)
        np.testing.assert_allclose(actual, expected, 1e-6, strict=True)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
@pytest.mark.parametrize("widths", [2, (0, 7), [(1, 0), (0, 0), (3, 2)]])
def test_pad(mode: Any, widths: Any) -> None:
    value: dict[str, Any] = {"constant_values": 9} if mode == "constant" else {}
    assert_same(ricci.pad(X, widths, mode, **value), np.pad(X, widths, mode, **value))


@pytest.mark.parametrize("verb", ["concatenate", "stack"])
@pytest.mark.parametrize("dtypes", ["i1 f4", ">i2 >i2", "U5 U7", "O f8", "m8[s] m8[ms]"])
def test_joins(verb: str, dtypes: str) -> None:
    arrays: list[Array] = [
        random_array((2, 3), "int64", seed).astype(dtype)
        for seed, dtype in enumerate(dtypes.split())
    ]
    expected = getattr(np, verb)(arrays, -1)
    assert_same(getattr(ricci, verb)(arrays, -1), expected)
    out = np.zeros_like(expected)
    assert getattr(ricci, verb)(arrays, axis=-1, out=out) is out
    assert_same(out, expected)


def test_a_ragged_list_is_refused_in_the_name_of_the_verb() -> None:
    with pytest.raises(ValueError, match=r"^rearrange: axis 0 has extent 2 in operand 1"):
        ricci.rearrange([[1, 2], [3]], "a b -> b a")
