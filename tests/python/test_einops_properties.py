"""Generated patterns, right and wrong, against the einops package."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import einops
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import ricci
from oracle import DTYPES, Array, assert_same, random_array

NAMES = ["a", "b2", "c", "head_dim", "out", "copy", "β"]
REDUCTIONS = ["sum", "mean", "min", "max", "prod", "any", "all"]
MOVED_DTYPES = ["U3", "S5", "datetime64[s]", "longdouble", ">i4", "object", "i1,>f4"]
EXTENTS = st.sampled_from([1, 2, 2, 3, 3, 4])


@dataclasses.dataclass
class Call:
    verb: str
    pattern: str
    shape: list[int]
    sizes: dict[str, int]

    def run(self, library: Any, x: Any, reduction: Any = None, **settings: Any) -> Any:
        reductions = (reduction,) if self.verb == "reduce" else ()
        return getattr(library, self.verb)(x, self.pattern, *reductions, **self.sizes, **settings)


@st.composite
def groupings(draw: st.DrawFn, words: list[str], grouped_ellipsis: bool) -> list[list[str]]:
    """Cut words into axes, with an empty group here and there."""
    axes: list[list[str]] = []
    for word in words:
        joins = axes and (grouped_ellipsis or "..." not in (word, *axes[-1]))
        if joins and draw(st.booleans()):
            axes[-1].append(word)
        else:
            axes.append([word])
    if draw(st.integers(0, 4)) == 4:
        axes.insert(draw(st.integers(0, len(axes))), [])
    return axes


def spelled(axes: list[list[str]], unit: str) -> str:
    return " ".join(f"({' '.join(a)})" if len(a) > 1 else a[0] if a else unit for a in axes)


@st.composite
def calls(draw: st.DrawFn, verb: str, names: list[str] = NAMES) -> Call:
    extents = {name: draw(EXTENTS) for name in names} | {"2": 2, "3": 3}
    chosen = draw(st.permutations(names))
    rank = draw(st.sampled_from([3, 2, 4, 1, 0]))
    left, spare = chosen[:rank], chosen[rank:]
    hidden = draw(st.none() | st.lists(EXTENTS, max_size=2))
    if hidden is not None:
        left.append("...")
    right = [word for word in left if verb != "reduce" or draw(st.booleans())]
    numbers = draw(st.lists(st.sampled_from("23"), max_size=1))
    added = spare[: draw(st.integers(0, 1))] if verb == "repeat" else []
    left += numbers if verb == "reduce" else []
    right += added + numbers if verb == "repeat" else []

    inputs = draw(groupings(draw(st.permutations(left)), grouped_ellipsis=False))
    output = draw(groupings(draw(st.permutations(right)), grouped_ellipsis=True))
    shape: list[int] = []
    sized = list(added)
    for axis in inputs:
        shape += (hidden or []) if axis == ["..."] else [math.prod(extents[w] for w in axis)]
        named = draw(st.permutations([word for word in axis if word in names]))
        sized += named[draw(st.sampled_from([1, 1, 0])) :]
    unit = draw(st.sampled_from(["1", "()"]))
    pattern = f"{spelled(inputs, unit)} -> {spelled(output, unit)}"
    return Call(verb, pattern, shape, {name: extents[name] for name in sized})


ANY_CALL = st.sampled_from(["rearrange", "reduce", "repeat"]).flatmap(calls)
# These leave `out` and `copy` free to be settings.
MOVES = st.sampled_from(["rearrange", "repeat"]).flatmap(lambda verb: calls(verb, NAMES[:4]))


@st.composite
def arrays(draw: st.DrawFn, shape: list[int], dtypes: list[str]) -> Array:
    """An array with its axes in any order in memory, and perhaps gaps."""
    order = draw(st.permutations(range(len(shape))))
    stored_shape = [*(shape[axis] for axis in order), draw(st.integers(1, 2))]
    dtype = draw(st.sampled_from(dtypes))
    if dtype in DTYPES:
        stored = random_array(stored_shape, dtype)
    else:
        stored = np.arange(math.prod(stored_shape)).reshape(stored_shape).astype(dtype)
    return stored[..., 0].transpose(np.argsort(order).tolist())


def outcome(call: Callable[[], Any], refusals: Any) -> Any:
    try:
        with np.errstate(all="ignore"):
            return call()
    except refusals as error:
        return error


def assert_like_einops(call: Call, x: Any, reduction: Any, refusals: Any = RuntimeError) -> None:
    expected = outcome(lambda: call.run(einops, x, reduction), refusals)
    actual = outcome(lambda: call.run(ricci, x, reduction), RuntimeError)
    assert isinstance(actual, Exception) == isinstance(expected, Exception), (actual, expected)
    if isinstance(expected, Exception):
        return
    if reduction in ("mean", "prod") and expected.dtype.kind in "fc":
        assert type(actual) is type(expected)
        tolerance = 50 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, strict=True)
    else:
        assert_same(actual, expected)
    if isinstance(x, np.ndarray):
        assert np.shares_memory(actual, x) == np.shares_memory(expected, x)


@st.composite
def reductions_and_dtypes(draw: st.DrawFn) -> tuple[str, list[str]]:
    """All but what einops refuses and Ricci computes, and products that overflow a float."""
    reduction = draw(st.sampled_from(REDUCTIONS))
    omitted = {"mean": ("complex",), "prod": ("float", "complex")}.get(reduction, ())
    return reduction, [dtype for dtype in DTYPES if not dtype.startswith(omitted)]


@given(ANY_CALL, reductions_and_dtypes(), st.data())
def test_results_dtypes_and_views(
    call: Call, choice: tuple[str, list[str]], data: st.DataObject
) -> None:
    assert_like_einops(call, data.draw(arrays(call.shape, choice[1])), choice[0])


@given(ANY_CALL.filter(lambda call: call.shape), reductions_and_dtypes(), st.data())
def test_lists(call: Call, choice: tuple[str, list[str]], data: st.DataObject) -> None:
    dtypes = data.draw(st.lists(st.sampled_from(choice[1]), min_size=1, max_size=2))
    items = [data.draw(arrays(call.shape[1:], dtypes)) for _ in range(call.shape[0])]
    for number, item in enumerate(items):
        item[...] = random_array(item.shape, item.dtype, seed=number)
    assert_like_einops(call, items, choice[0])


@given(MOVES, st.data())
def test_dtypes_without_arithmetic(call: Call, data: st.DataObject) -> None:
    x = data.draw(arrays(call.shape, MOVED_DTYPES))
    assert_like_einops(call, x, None)
    if x.ndim > 1:
        assert_like_einops(call, list(x), None)


@given(MOVES, st.data())
def test_copy_and_out(call: Call, data: st.DataObject) -> None:
    x = data.draw(arrays(call.shape, ["float32", "int8", "S3", "object"]))
    expected = call.run(einops, x)
    copied = call.run(ricci, x, copy=True)
    assert_same(copied, expected)
    assert copied.flags.c_contiguous
    assert not np.shares_memory(copied, x)

    out = data.draw(arrays(list(expected.shape), [x.dtype.str]))
    assert call.run(ricci, x, out=out) is out
    assert_same(out, expected)

    view = outcome(lambda: call.run(ricci, x, copy=False), ricci.Error)
    if isinstance(view, Exception):
        assert not np.shares_memory(expected, x)
    else:
        assert_same(view, expected)
        assert np.shares_memory(view, x)
        assert view.flags.writeable == (view.size == x.size)


@given(calls("reduce"), st.data())
def test_a_callable_gets_what_einops_gives_it(call: Call, data: st.DataObject) -> None:
    x = data.draw(arrays(call.shape, ["float64"]))
    seen: list[tuple[Any, tuple[int, ...]]] = []

    def median(array: Array, axes: tuple[int, ...]) -> Any:
        seen.append((array.tolist(), axes))
        return np.median(array, axes)

    assert_like_einops(call, x, median)
    assert len(seen) in (0, 2)
    assert seen[:1] == seen[1:]


@given(ANY_CALL, st.sampled_from(["sum", "max", "mean"]), st.data())
def test_masked_arrays(call: Call, reduction: str, data: st.DataObject) -> None:
    values = data.draw(arrays(call.shape, ["float64"]))
    x = np.ma.masked_array(values, values == 3)
    actual, expected = call.run(ricci, x, reduction), call.run(einops, x, reduction)
    assert type(actual) is type(expected)
    assert actual.tolist() == expected.tolist()


@given(ANY_CALL, st.data())
def test_spoiled_calls_are_refused_when_einops_refuses(call: Call, data: st.DataObject) -> None:
    words = call.pattern.replace("(", " ( ").replace(")", " ) ").split()
    place = data.draw(st.integers(0, len(words) - 1))
    name = data.draw(st.sampled_from(NAMES[:4]))
    match data.draw(st.sampled_from(["insert", "delete", "extent", "rank", "size", "no size"])):
        case "insert":
            words.insert(place, data.draw(st.sampled_from([name, *"()20_$,", "...", "->", "_a"])))
        case "delete":
            del words[place]
        case "extent" if call.shape:
            call.shape[place % len(call.shape)] += 1
        case "rank":
            call.shape.append(2)
        case "size":
            call.sizes[name] = data.draw(EXTENTS)
        case _:
            call.sizes = dict(list(call.sizes.items())[1:])
    call.pattern = " ".join(words)
    # einops lets a ValueError out for a missing or second arrow.
    assert_like_einops(call, random_array(call.shape), "sum", (RuntimeError, ValueError))


@given(st.lists(st.lists(EXTENTS, max_size=3), min_size=1, max_size=4), st.data())
def test_pack_and_unpack(stars: list[list[int]], data: st.DataObject) -> None:
    before, after = (data.draw(st.lists(EXTENTS, max_size=2)) for _ in range(2))
    pattern = " ".join([*"ab"[: len(before)], "*", *"yz"[: len(after)]])
    dtypes = data.draw(st.sampled_from([DTYPES, ["U2", "U4"], [">i4", "int8"], ["object", "int8"]]))
    tensors = [data.draw(arrays(before + star + after, dtypes)) for star in stars]
    packed, shapes = ricci.pack(tensors, pattern)
    expected, expected_shapes = einops.pack(tensors, pattern)
    assert_same(packed, expected)
    assert shapes == expected_shapes

    infers = data.draw(st.booleans())
    if shapes[-1] and infers:
        shapes[-1] = (-1, *shapes[-1][1:])
    parts = ricci.unpack(packed, shapes, pattern)
    for part, wanted in zip(parts, einops.unpack(packed, list(shapes), pattern), strict=True):
        assert_same(part, wanted)
        assert np.shares_memory(part, packed)


@given(
    st.lists(
        st.sampled_from(["a", "b", "c", "_", "_", "...", "1", "2", "()", "(d e)"]), max_size=4
    ),
    st.lists(st.integers(1, 2), max_size=4),
)
def test_parse_shape(words: list[str], shape: list[int]) -> None:
    x, pattern = np.empty(shape), " ".join(words)
    expected = outcome(lambda: einops.parse_shape(x, pattern), RuntimeError)
    actual = outcome(lambda: ricci.parse_shape(x, pattern), RuntimeError)
    assert (
        isinstance(actual, ricci.Error) if isinstance(expected, Exception) else actual == expected
    )


@given(st.lists(st.lists(st.sampled_from(NAMES), max_size=3), min_size=1, max_size=3), st.data())
def test_einsum_with_the_pattern_last(terms: list[list[str]], data: st.DataObject) -> None:
    extents = {name: data.draw(EXTENTS) for name in NAMES}
    used = data.draw(st.permutations(sorted({name for term in terms for name in term})))
    output = used[: data.draw(st.integers(0, len(used)))]
    pattern = f"{', '.join(map(' '.join, terms))} -> {' '.join(output)}"
    tensors = [data.draw(arrays([extents[n] for n in term], ["float64", "int8"])) for term in terms]
    assert_same(ricci.einsum(*tensors, pattern), einops.einsum(*tensors, pattern))  # type: ignore[call-overload]
