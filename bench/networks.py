"""Tensor networks of the kinds that users have."""

from __future__ import annotations

import itertools
import math
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from importlib import import_module

import numpy as np

# Twenty thousand code points follow that every engine takes for labels.
FIRST_LETTER = 0x4E00

Path = Sequence[Sequence[int]]


@dataclass
class Network:
    """Labels are numbered from 0 as their names first come, and `sizes` has their extents."""

    inputs: list[list[int]] = field(default_factory=list)
    output: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    numbers: dict[Hashable, int] = field(default_factory=dict)

    def label(self, name: Hashable, extent: int) -> int:
        if name not in self.numbers:
            self.numbers[name] = len(self.sizes)
            self.sizes.append(extent)
        return self.numbers[name]

    def add(self, *axes: tuple[Hashable, int]) -> None:
        self.inputs.append([self.label(*axis) for axis in axes])

    def pattern(self) -> str:
        *terms, result = (
            "".join(chr(FIRST_LETTER + label) for label in term)
            for term in (*self.inputs, self.output)
        )
        return f"{','.join(terms)}->{result}"

    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(self.sizes[label] for label in term) for term in self.inputs]

    def operands(self, dtype: str) -> tuple[np.ndarray, ...]:
        """Positive values, scaled so that the result is near one."""
        uses = Counter(itertools.chain(*self.inputs))
        scales = [
            math.prod(self.sizes[x] ** (-1 / uses[x]) for x in term if x not in self.output)
            for term in self.inputs
        ]
        rng = np.random.default_rng(0)
        return tuple(
            np.asarray(scale * rng.uniform(0.5, 1.5, shape), dtype)
            for scale, shape in zip(scales, self.shapes(), strict=True)
        )

    def greedy_path(self) -> Path:
        """opt_einsum's greedy order. With integers for labels, every process finds the same."""
        inputs = [frozenset(term) for term in self.inputs]
        greedy = import_module("opt_einsum").paths.greedy
        path: Path = greedy(inputs, frozenset(self.output), dict(enumerate(self.sizes)))
        return path


def graph(edges: Sequence[tuple[Hashable, Hashable]], bond: int) -> Network:
    """A tensor on each vertex, and a label on each edge."""
    network = Network()
    for vertex in dict.fromkeys(itertools.chain(*edges)):
        network.add(*((i, bond) for i, edge in enumerate(edges) if vertex in edge))
    return network


def lattice(side: int, bond: int) -> Network:
    """The partition function of a square lattice."""
    sites = list(itertools.product(range(side), repeat=2))
    pairs = [((x, y), (x + dx, y + dy)) for x, y in sites for dx, dy in ((1, 0), (0, 1))]
    return graph([pair for pair in pairs if max(pair[1]) < side], bond)


def cubic_graph(rng: random.Random, vertices: int) -> Network:
    """A ring with a random chord at every vertex."""
    ends = rng.sample(range(vertices), vertices)
    ring = [(i, (i + 1) % vertices) for i in range(vertices)]
    return graph(ring + list(zip(ends[::2], ends[1::2], strict=True)), 2)


def overlap(sites: int, bond: int, physical: int) -> Network:
    """The inner product of two matrix product states."""
    network = Network()
    for state, site in itertools.product(("bra", "ket"), range(sites)):
        bonds = [((state, i), bond) for i in (site, site + 1) if 0 < i < sites]
        network.add(*bonds[:1], (site, physical), *bonds[1:])
    return network


def matrix_chain(rng: random.Random, count: int) -> Network:
    network = Network()
    for pair in itertools.pairwise((i, rng.randint(8, 400)) for i in range(count + 1)):
        network.add(*pair)
    network.output = [0, count]
    return network


def circuit(rng: random.Random, qubits: int, depth: int) -> Network:
    """An amplitude after layers of gates on random pairs of qubits."""
    network = Network()
    for qubit in range(qubits):
        network.add(((qubit, 0), 2))
        network.add(((qubit, depth), 2))
    for layer in range(depth):
        order = rng.sample(range(qubits), qubits)
        for pair in zip(order[::2], order[1::2], strict=True):
            network.add(*(((qubit, time), 2) for time in (layer, layer + 1) for qubit in pair))
    return network


def markov_tree(rng: random.Random, nodes: int, states: int, batch: int) -> Network:
    """The likelihoods of a batch under a latent tree model. Most labels are hyperedges."""
    network = Network()
    for node in range(nodes):
        network.add(("batch", batch), (node, states))
        if node > 0:
            network.add((rng.randrange(max(0, node - 4), node), states), (node, states))
    network.output = [network.label("batch", batch)]
    return network
