"""Random patterns, dtypes and layouts against NumPy and against plain loops."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import ricci
from oracle import DTYPES, Array, assert_same, loop_einsum, random_array

# Products of small whole numbers are exact in all of these; NumPy rounds float16 at every step.
EXACT_DTYPES = [dtype for dtype in DTYPES if dtype != "float16"]


@dataclass
class Problem:
    terms: list[str]
    output: str
    extents: dict[str, int]
    operands: list[Array]

    @property
    def pattern(self) -> str:
        return f"{','.join(self.terms)}->{self.output}"


@st.composite
def laid_out(draw: st.DrawFn, values: Array) -> Array:
    """The same values with any order of axes, gaps, directions, alignment and byte order."""
    dtype = draw(st.sampled_from([values.dtype] * 4 + [values.dtype.newbyteorder()]))
    strides, start = [0] * values.ndim, draw(st.sampled_from([0, 0, 1]))
    span = values.itemsize
    for axis in draw(st.permutations(range(values.ndim))):
        extent = max(values.shape[axis], 1)
        span += draw(st.sampled_from([0, 0, 0, values.itemsize, 3]))
        backwards = draw(st.sampled_from([False, False, True]))
        strides[axis] = -span if backwards else span
        start += span * (extent - 1) * backwards
        span *= extent
    array: Array = np.ndarray(values.shape, dtype, bytearray(span + 1), start, strides)
    array[...] = values
    return array


@st.composite
def problems(draw: st.DrawFn, dtypes: list[str], broadcast: bool = False) -> Problem:
    terms = draw(st.lists(st.text("abcdZ", max_size=4), min_size=1, max_size=4))
    labels = sorted(set("".join(terms)))
    output = "".join(draw(st.permutations(labels))[: draw(st.integers(0, len(labels)))])
    extents = {label: draw(st.sampled_from([2, 3, 4, 2, 3, 1, 5, 0])) for label in labels}
    common = draw(st.none() | st.sampled_from(dtypes))
    operands = []
    for i, term in enumerate(terms):
        earlier = set("".join(terms[:i]))
        ones = {x for x in sorted(set(term) & earlier) if broadcast and draw(st.booleans())}
        shape = [1 if label in ones else extents[label] for label in term]
        dtype = common or draw(st.sampled_from(dtypes))
        operands.append(draw(laid_out(random_array(shape, dtype, seed=i))))
    return Problem(terms, output, extents, operands)


def clean(problem: Problem) -> list[Array]:
    return [x.astype(x.dtype.newbyteorder("="), order="C") for x in problem.operands]


def unswapped(result: Any) -> Any:
    """A view keeps the byte order of its operand."""
    return result.astype(result.dtype.newbyteorder("="))


@given(problems(EXACT_DTYPES), st.booleans(), st.sampled_from(["auto", "optimal", True, False]))
def test_matches_numpy(problem: Problem, implicit: bool, optimize: Any) -> None:
    pattern = ",".join(problem.terms) if implicit else problem.pattern
    result = ricci.einsum(pattern, *problem.operands, optimize=optimize)
    assert_same(unswapped(result), np.einsum(pattern, *clean(problem)))


@given(problems(["int32", "float32", "float64", "complex128"], broadcast=True), st.data())
def test_scales_and_accumulates_like_plain_loops(problem: Problem, data: st.DataObject) -> None:
    product = loop_einsum(problem.terms, problem.output, problem.extents, problem.operands)
    alpha, beta = data.draw(st.tuples(*[st.sampled_from([0, 1, -2, 1j])] * 2))
    old = random_array(product.shape, "complex128", seed=7)
    out = data.draw(laid_out(old))
    c = data.draw(st.none() | laid_out(old))
    if c is not None or beta == 0:
        out[...] = np.nan

    result = ricci.einsum(problem.pattern, *problem.operands, out=out, alpha=alpha, beta=beta, c=c)

    assert result is out
    np.testing.assert_array_equal(out, alpha * product.astype(complex) + beta * old)


@given(problems(["float64"]), st.sampled_from("CF"))
def test_order_lays_out_the_result(problem: Problem, order: Any) -> None:
    result = ricci.einsum(problem.pattern, *problem.operands, order=order)
    assert result.flags[f"{order}_CONTIGUOUS"]
    assert_same(unswapped(result), np.einsum(problem.pattern, *clean(problem)))


@given(problems(EXACT_DTYPES))
def test_a_plan_from_shapes_takes_any_layout(problem: Problem) -> None:
    plan = ricci.plan(problem.pattern, *(x.shape for x in problem.operands))
    assert_same(unswapped(plan(*problem.operands)), np.einsum(problem.pattern, *clean(problem)))


@given(problems(["int64"]), st.booleans(), st.sampled_from([0, -(2**70), 10**6]))
def test_interleaved_labels_are_any_integers(problem: Problem, implicit: bool, base: int) -> None:
    def arguments(offset: int) -> list[Any]:
        lists = [[offset + "Zabcd".index(x) for x in t] for t in (*problem.terms, problem.output)]
        pairs = [item for pair in zip(clean(problem), lists, strict=False) for item in pair]
        return pairs if implicit else [*pairs, lists[-1]]

    assert_same(ricci.einsum(*arguments(base)), np.einsum(*arguments(0)))


@given(st.data())
def test_tensordot_matches_numpy(data: st.DataObject) -> None:
    shapes = st.lists(st.integers(0, 4), max_size=2)
    left, right, summed = data.draw(st.tuples(shapes, shapes, shapes))
    arrays: list[Array] = []
    sides = []
    for free in (left, right):
        order = data.draw(st.permutations(range(len(summed) + len(free))))
        arrays.append(random_array([*summed, *free], seed=len(arrays)).transpose(order))
        shift = len(order) * data.draw(st.booleans())
        sides.append([order.index(axis) - shift for axis in range(len(summed))])
    a, b = arrays
    assert_same(ricci.tensordot(a, b, sides), np.tensordot(a, b, (sides[0], sides[1])))
