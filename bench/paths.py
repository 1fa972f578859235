#!/usr/bin/env python3
"""Compare Ricci's contraction orders with opt_einsum's and cotengra's, on generated networks.

`default` times the default search for about 1,000 tensors against opt_einsum's greedy one. The exit
status is 1 if Ricci's takes longer or its order costs more. It also times a whole plan. `timed`
gives Ricci and cotengra the same seconds on harder networks. Costs are log2 of the multiply-adds,
counted here from the paths.
"""

from __future__ import annotations

import argparse
import itertools
import math
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Literal

import ricci
from networks import (
    FIRST_LETTER,
    Network,
    Path,
    circuit,
    cubic_graph,
    lattice,
    markov_tree,
    matrix_chain,
    overlap,
)


def log2_cost(network: Network, path: Path) -> float:
    terms = [set(term) for term in network.inputs]
    uses = Counter(itertools.chain(*terms, network.output))
    cost = 0
    for step in path:
        taken = [terms.pop(position) for position in sorted(step, reverse=True)]
        involved = set().union(*taken)
        cost += math.prod(network.sizes[label] for label in involved)
        uses.subtract(itertools.chain(*taken))
        terms.append({label for label in involved if uses[label] > 0})
        uses.update(terms[-1])
    if len(terms) != 1:
        raise ValueError(f"the path leaves {len(terms)} tensors")
    return math.log2(cost)


def formula(rng: random.Random, variables: int, clauses: int, reach: int) -> Network:
    """The model count of a 3-SAT formula, each of whose clauses lies within `reach` variables."""
    network = Network()
    for _ in range(clauses):
        first = rng.randrange(variables - reach + 1)
        network.add(*((variable, 2) for variable in rng.sample(range(first, first + reach), 3)))
    return network


def kings_graph(rng: random.Random, side: int, filling: float) -> Network:
    """The independent sets of a diluted king's graph: a label on each vertex."""
    sites = [site for site in itertools.product(range(side), repeat=2) if rng.random() < filling]
    network = Network()
    for (x, y), (dx, dy) in itertools.product(sites, ((0, 1), (1, -1), (1, 0), (1, 1))):
        if (x + dx, y + dy) in sites:
            network.add(((x, y), 2), ((x + dx, y + dy), 2))
    return network


def with_random_extents(rng: random.Random, network: Network) -> Network:
    network.sizes = [rng.randint(2, 7) for _ in network.sizes]
    return network


def ours(network: Network, seconds: float, minimize: Literal["time", "flops"]) -> Path:
    return ricci.find_path(network.inputs, network.output, network.sizes, seconds, minimize).path


def whole_plans(network: Network) -> str:
    """The times of a first plan and of `opt_einsum.contract_path`, which also lists the steps."""
    pattern, shapes = network.pattern(), network.shapes()
    contract_path = import_module("opt_einsum").contract_path
    ours = theirs = math.inf
    for run in range(3):
        start = time.perf_counter()
        try:
            ricci.plan(pattern + " " * run, *shapes)  # Other text, so that the cache misses.
        except ricci.Error:
            return "  too large to run"
        middle = time.perf_counter()
        contract_path(pattern, *shapes, shapes=True, optimize="greedy")
        ours, theirs = min(ours, middle - start), min(theirs, time.perf_counter() - middle)
    return f" {1e3 * ours:8.1f} {1e3 * theirs:14.1f}"


def cotengra(network: Network, seconds: float) -> Path:
    search = import_module("cotengra").HyperOptimizer(
        minimize="flops", max_time=seconds, max_repeats=10**6, parallel=True
    )
    letters = [chr(FIRST_LETTER + label) for label in range(len(network.sizes))]
    *inputs, output = ([letters[i] for i in term] for term in (*network.inputs, network.output))
    path: Path = search(inputs, output, dict(zip(letters, network.sizes, strict=True)))
    return path


def measure(network: Network, search: Callable[[Network], Path], runs: int) -> tuple[float, float]:
    """The cost of the path, and the least time that finding it took."""
    seconds = math.inf
    for _ in range(runs):
        start = time.perf_counter()
        path = search(network)
        seconds = min(seconds, time.perf_counter() - start)
    return log2_cost(network, path), seconds


def compare_defaults(rng: random.Random) -> bool:
    networks = {
        "matrix_chain": matrix_chain(rng, 1000),
        "overlap_bond4": overlap(500, 4, 2),
        "overlap_bond96": overlap(500, 96, 3),
        "lattice_32x32": lattice(32, 2),
        "cubic_graph": cubic_graph(rng, 1000),
        "circuit_20x96": circuit(rng, 20, 96),
        "markov_tree": markov_tree(rng, 500, 12, 2000),
        "banded_formula": formula(rng, 400, 1000, 16),
        "kings_graph": kings_graph(rng, 20, 0.8),
    }
    print(
        f"{'default':18} tensors  ricci cost      ms  greedy cost      ms  plan ms  contract_path"
    )
    passed = True
    for name, network in networks.items():
        cost, seconds = measure(network, partial(ours, seconds=0, minimize="time"), 3)
        their_cost, their_seconds = measure(network, Network.greedy_path, 3)
        lost = cost > their_cost + 1e-9 or seconds > their_seconds
        passed = passed and not lost
        print(
            f"{name:18} {len(network.inputs):7} {cost:11.2f} {1e3 * seconds:7.1f}"
            f" {their_cost:12.2f} {1e3 * their_seconds:7.1f}{whole_plans(network)}"
            f"{'  LOST' if lost else ''}"
        )
    return passed


def compare_timed(rng: random.Random, seconds: float) -> None:
    networks = {
        "lattice_24x24": lattice(24, 2),
        "cubic_graph": cubic_graph(rng, 220),
        "uneven_graph": with_random_extents(rng, cubic_graph(rng, 150)),
        "circuit_40x12": circuit(rng, 40, 12),
        "formula": formula(rng, 100, 250, 100),
        "kings_graph": kings_graph(rng, 30, 0.8),
    }
    print(f"{'timed':18} tensors  ricci cost       s  cotengra cost       s")
    for name, network in networks.items():
        cost, taken = measure(network, partial(ours, seconds=seconds, minimize="flops"), 1)
        their_cost, their_taken = measure(network, partial(cotengra, seconds=seconds), 1)
        print(
            f"{name:18} {len(network.inputs):7} {cost:11.2f} {taken:7.1f}"
            f" {their_cost:14.2f} {their_taken:7.1f}"
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=("default", "timed"), help="both if left out")
    parser.add_argument("--seconds", type=float, default=5, help="for each timed search")
    parser.add_argument("--seed", type=int, default=0, help="draws the networks")
    args = parser.parse_args()
    passed = args.table == "timed" or compare_defaults(random.Random(args.seed))
    if args.table != "default":
        compare_timed(random.Random(args.seed), args.seconds)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
