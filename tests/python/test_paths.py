"""The order search, against brute force, NumPy and opt_einsum."""

import itertools
import math
import string
import types
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import opt_einsum
import pytest

import ricci
from oracle import Array, assert_same, random_array


class Network:
    """Random terms, hyperedges included, in which every label joins two tensors or is kept."""

    def __init__(self, seed: int, tensors: int, labels: int) -> None:
        rng = np.random.default_rng(seed)
        self.sizes = {name: int(rng.integers(2, 5)) for name in string.ascii_letters[:labels]}
        self.output = "".join(name for name in self.sizes if rng.random() < 0.15)
        self.inputs = [""] * tensors
        for name in self.sizes:
            for i in rng.choice(tensors, rng.choice([2, 2, 3]), replace=False):
                self.inputs[i] += name
        self.pattern = f"{','.join(self.inputs)}->{self.output}"
        self.operands = [
            random_array([self.sizes[name] for name in term], "int64", seed + i)
            for i, term in enumerate(self.inputs)
        ]

    def find(self, **settings: Any) -> ricci.FoundPath:
        return ricci.find_path(self.inputs, self.output, self.sizes, seconds=0, **settings)


def multiply_adds(
    inputs: Iterable[Iterable[Hashable]],
    output: Iterable[Hashable],
    sizes: Mapping[Any, int],
    path: Iterable[Sequence[int]],
) -> int:
    terms, cost = [set(term) for term in inputs], 0
    for step in path:
        involved = set().union(*(terms.pop(i) for i in sorted(step, reverse=True)))
        cost += math.prod(sizes[label] for label in involved)
        terms.append(involved & set(output).union(*terms))
    assert len(terms) == 1
    return cost


def all_paths(count: int) -> Iterator[tuple[tuple[int, int], ...]]:
    return itertools.product(*(itertools.combinations(range(n), 2) for n in range(count, 1, -1)))


@pytest.mark.parametrize("seed", range(8))
def test_a_small_network_gets_the_best_order(seed: int) -> None:
    net = Network(seed, tensors=5, labels=8)
    best = min(multiply_adds(net.inputs, net.output, net.sizes, path) for path in all_paths(5))
    found = ricci.find_path(net.inputs, net.output, net.sizes, minimize="flops")
    assert multiply_adds(net.inputs, net.output, net.sizes, found.path) == best
    assert found.log2_multiply_adds == pytest.approx(math.log2(best))
    assert (found.slices, found.sliced, found.cuts, found.overhead) == (1, {}, [], 1)


@pytest.mark.parametrize("minimize", ["time", "flops", "size"])
def test_paths_go_to_and_from_numpy_and_opt_einsum(minimize: str) -> None:
    net = Network(1, tensors=12, labels=18)
    found = net.find(minimize=minimize)
    assert all(type(step) is tuple and len(step) == 2 for step in found.path)
    expected = np.einsum(net.pattern, *net.operands, optimize=["einsum_path", *found.path])
    assert_same(opt_einsum.contract(net.pattern, *net.operands, optimize=found.path), expected)
    numpys = np.einsum_path(net.pattern, *net.operands, optimize=("greedy", 10**6))[0]
    theirs = opt_einsum.contract_path(net.pattern, *net.operands)[1]
    for optimize in (found, found.path, numpys, theirs, ricci.plan(net.pattern, *net.operands)):
        assert_same(ricci.einsum(net.pattern, *net.operands, optimize=optimize), expected)
    assert ricci.plan(net.pattern, *net.operands, optimize=found).path == found.path
    assert ricci.evaluate_path(net.inputs, net.output, net.sizes, found.path) == found


def test_einsum_path_stands_in_for_numpys() -> None:
    net = Network(2, tensors=6, labels=9)
    path, table = ricci.einsum_path(net.pattern, *net.operands, optimize="optimal")
    assert path[0] == "einsum_path"
    assert net.pattern in table
    expected = ricci.einsum(net.pattern, *net.operands)
    assert_same(np.einsum(net.pattern, *net.operands, optimize=path), expected)
    assert ricci.einsum_path("i->", [1, 2])[0] == np.einsum_path("i->", [1, 2])[0]
    assert ricci.einsum_path([1, 2], [0], [3, 4], [0])[0] == ["einsum_path", (0, 1)]


def test_einsum_path_reads_shapes_alone() -> None:
    # The best order of this chain starts on the right, and no machine could follow it.
    shapes = [(10**7, 10**6), (10**6, 10**7), (10**7, 10**5)]
    operands = [np.broadcast_to(0.0, shape) for shape in shapes]
    assert ricci.einsum_path("ij,jk,kl", *operands)[0] == ["einsum_path", (1, 2), (0, 1)]


def test_each_search_can_be_named() -> None:
    net = Network(7, tensors=13, labels=26)
    terms = [set(term) for term in net.inputs]
    exact = opt_einsum.paths.DynamicProgramming(search_outer=True)(
        terms, set(net.output), net.sizes
    )
    best, greedy = (
        multiply_adds(terms, net.output, net.sizes, net.find(minimize="flops", optimize=name).path)
        for name in ("optimal", "greedy")
    )
    assert best == multiply_adds(terms, net.output, net.sizes, exact) < greedy


@pytest.mark.parametrize(
    "optimize", [types.SimpleNamespace(path=lambda: [(0, 1)]), np.array(1), object()]
)
def test_what_is_no_path_is_refused_as_such(optimize: Any) -> None:
    with pytest.raises(TypeError, match="optimize must be a bool, a name or a path"):
        ricci.einsum("i,i", [1], [2], optimize=optimize)


def test_labels_are_anything_hashable() -> None:
    inputs: list[Any] = [[("row", 0), None], (None, 2.5), iter([2.5, frozenset()])]
    sizes: dict[Any, Any] = {
        ("row", 0): 50,
        None: 3,
        2.5: np.int32(40),
        frozenset(): 2,
        "unused": 9,
    }
    assert ricci.find_path(inputs, [("row", 0), frozenset()], sizes).path == [(1, 2), (0, 1)]
    numbered = np.array([[0, 1], [1, 2], [2, 3]])
    for extents in ([50, 3, 40, 2], np.array([50, 3, 40, 2])):
        assert ricci.find_path(numbered, (0, 3), extents).path == [(1, 2), (0, 1)]
    assert ricci.find_path(["ii"], "", {"i": 3}).path == [(0,)]


def test_costs_past_every_number_type() -> None:
    inputs = [range(start, start + 40) for start in (0, 20, 40)]
    sizes = dict.fromkeys(range(80), 2**40)
    output = [*range(20), *range(60, 80)]
    found = ricci.find_path(inputs, output, sizes, seconds=0, minimize="flops")
    assert multiply_adds(inputs, output, sizes, found.path) == 2 * 2 ** (40 * 60)
    assert found.log2_multiply_adds == pytest.approx(2401)


def test_counted_work_is_repeatable_and_no_worse_than_greedy() -> None:
    net = Network(3, tensors=30, labels=50)
    found = net.find(minimize="flops", seed=-7)
    assert found == net.find(minimize="flops", seed=2**64 - 7)
    greedy = opt_einsum.contract_path(net.pattern, *net.operands, optimize="greedy")[0]
    ours, theirs = (
        multiply_adds(net.inputs, net.output, net.sizes, path) for path in (found.path, greedy)
    )
    assert ours <= theirs


def test_a_limit_slices_and_the_contraction_follows() -> None:
    net = Network(4, tensors=10, labels=22)
    limit = 2 ** net.find().log2_peak
    found = net.find(memory_limit=limit, dtype=np.int64)
    assert 8 * 2**found.log2_peak <= limit * (1 + 1e-9)
    assert found.slices > 1
    assert found.sliced == {net.inputs[i][axis]: length for i, axis, length in found.cuts}
    assert ricci.plan(net.pattern, *net.operands, optimize=found).slices == found.slices
    expected: Array = opt_einsum.contract(net.pattern, *net.operands)
    assert_same(ricci.einsum(net.pattern, *net.operands, optimize=found), expected)


def test_a_search_reports_progress_and_can_be_stopped_by_it() -> None:
    terms = np.random.default_rng(0).permutation(600).reshape(200, 3) % 300

    def stop(done: float) -> None:
        raise TimeoutError(done)

    with pytest.raises(TimeoutError) as stopped:
        ricci.find_path(terms, [], [2] * 300, seconds=1000, progress=stop)
    assert 0 <= stopped.value.args[0] < 1


def test_progress_can_stop_the_choice_of_cuts() -> None:
    side = 60
    terms = [
        [("down", i, j), ("down", i + 1, j), ("right", i, j), ("right", i, j + 1)]
        for i, j in itertools.product(range(side), repeat=2)
    ]
    sizes = {label: 2 for term in terms for label in term}

    def stop(done: float) -> None:
        if 0.999 < done < 1:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        ricci.find_path(terms, [], sizes, 0, optimize="greedy", memory_limit=2**20, progress=stop)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"inputs": "ab,bc"}, TypeError, r"such as \['ab', 'bc'\]"),
        ({"inputs": [], "output": ""}, ricci.Error, "find_path"),
        ({"output": "az"}, ricci.Error, "label 'z', which no input has"),
        ({"sizes": {"a": 2, "b": 3}}, ricci.Error, "no extent for the label 'c'"),
        ({"sizes": [2, 3, 4]}, ricci.Error, "no extent for the label 'a'"),
        ({"inputs": [[0, -1]], "output": [], "sizes": [2, 3]}, ricci.Error, "label -1"),
        ({"sizes": {"a": 2, "b": -3, "c": 4}}, ricci.Error, "'b' has the size -3"),
        ({"sizes": {"a": 2, "b": 2.5, "c": 4}}, TypeError, "no integer"),
        ({"minimize": "speed"}, ricci.Error, "find_path: minimize must be one of 'time'"),
        ({"seconds": -1}, ricci.Error, "seconds must be"),
        ({"seconds": math.nan}, ricci.Error, "seconds must be"),
        ({"seed": 0.5}, TypeError, "seed must be an integer"),
        ({"memory_limit": -1}, ricci.Error, "memory_limit must be"),
        ({"memory_limit": np.float32(-1)}, ricci.Error, "memory_limit must be a number of bytes"),
        ({"optimize": [(0, 1)]}, TypeError, "optimize must be the name of a search"),
        ({"min_slices": 0}, ricci.Error, "min_slices must be"),
        ({"progress": "bar"}, TypeError, "progress must be"),
    ],
)
def test_refusals(change: dict[str, Any], error: type[Exception], message: str) -> None:
    arguments: dict[str, Any] = {
        "inputs": ["ab", "bc"],
        "output": "ac",
        "sizes": {"a": 2, "b": 3, "c": 4},
    }
    with pytest.raises(error, match=message):
        ricci.find_path(**(arguments | change))


def _core_with_factors(innermost: int) -> list[Array]:
    rng = np.random.default_rng(innermost)
    shape = [210, 200, 205]
    shape.append(shape.pop(innermost))
    core = np.moveaxis(rng.integers(-2, 3, shape).astype(np.float32), -1, innermost)
    return [core, *(rng.integers(-2, 3, (n, 48)).astype(np.float32) for n in (200, 205))]


def test_near_ties_give_the_same_values_for_any_layout() -> None:
    for innermost in range(3):
        core, left, right = operands = _core_with_factors(innermost)
        expected = ((core @ right) * left).sum(axis=1)
        np.testing.assert_array_equal(ricci.einsum("ijk,jr,kr->ir", *operands), expected)


@pytest.mark.parametrize("settings", [{"min_slices": 2}, {"minimize": "flops"}])
def test_layouts_have_no_say_in_an_order_that_was_asked_for(settings: dict[str, Any]) -> None:
    first, *others = (
        ricci.plan("ijk,jr,kr->ir", *_core_with_factors(innermost), **settings).path
        for innermost in range(3)
    )
    assert others == [first, first]
