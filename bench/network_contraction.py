"""Whole tensor networks. Every engine follows the same path, and its planning is not timed."""

from __future__ import annotations

import random
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from harness import OURS, Call, Case
from networks import Network, circuit, cubic_graph, lattice, markov_tree, matrix_chain, overlap
from operands import cupy_contiguous, cupy_views, tensors


def whole_network(name: str, network: Network, dtype: str = "float64") -> Case:
    pattern, shapes, path = network.pattern(), network.shapes(), network.greedy_path
    inputs = partial(network.operands, dtype)

    def expression() -> Any:
        return import_module("opt_einsum").contract_expression(pattern, *shapes, optimize=path())

    def gpu_inputs() -> tuple[Any, ...]:
        return tuple(x.cuda() for x in tensors(*inputs()))

    def ours(*arrays: np.ndarray) -> Call:
        return partial(import_module(OURS).plan(pattern, *arrays, optimize=path()), *arrays)

    def numpy(*arrays: np.ndarray) -> Call:
        run = expression()
        return lambda: np.asarray(run(*arrays), order="C")

    def torch(*arrays: np.ndarray) -> Call:
        run, operands = expression(), tensors(*arrays)
        return lambda: run(*operands).contiguous()

    def cupy(*operands: Any) -> Call:
        return cupy_contiguous(partial(expression(), *cupy_views(*operands)))

    def cotengra(*arrays: np.ndarray) -> Call:
        run = import_module("cotengra").einsum_expression(pattern, *shapes, optimize=path())
        return lambda: np.asarray(run(*arrays), order="C")

    engines = {OURS: ours, "opt_einsum": numpy, "torch": torch, "cotengra": cotengra}
    on_gpu = Case(name, gpu_inputs, {OURS: ours, "torch": torch, "cupy": cupy}, "torch")
    return Case(name, inputs, engines, "cotengra", on_gpu)


def cases(rng: random.Random) -> list[Case]:
    return [
        whole_network("lattice_8x8_bond4", lattice(8, 4)),
        whole_network("lattice_14x14_bond2", lattice(14, 2)),
        whole_network("cubic_graph_100", cubic_graph(rng, 100)),
        whole_network("overlap_50_bond96", overlap(50, 96, 3), "complex128"),
        whole_network("overlap_200_bond4", overlap(200, 4, 2)),
        whole_network("matrix_chain_60", matrix_chain(rng, 60)),
        whole_network("circuit_20x8", circuit(rng, 20, 8), "complex64"),
        whole_network("markov_tree_40", markov_tree(rng, 40, 12, 2000)),
    ]
