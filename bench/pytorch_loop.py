#!/usr/bin/env python3
"""Time Ricci inside a PyTorch program, on the CPU.

`threads` times a loop that alternates between the two libraries against the sum of its parts, in a
new process for each order of import. `layers` times forward and backward passes against
torch.einsum and einops, and checks that values and gradients agree.
"""

from __future__ import annotations

import argparse
import os
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from processes import in_new_process

ROUNDS = 9
SECONDS_PER_BATCH = 0.03
# Of square float32 matrices: from a product that barely uses threads to one of milliseconds.
SIDES = (128, 256, 512)


class Layer(NamedTuple):
    name: str
    verb: str
    pattern: str
    shapes: Sequence[tuple[int, ...]]
    keywords: dict[str, Any] = {}  # noqa: RUF012


LAYERS = [
    Layer("linear", "einsum", "bti,oi->bto", [(8, 128, 512), (512, 512)]),
    Layer("attention scores", "einsum", "bihd,bjhd->bhij", [(8, 128, 8, 64)] * 2),
    Layer("channel mixing", "einsum", "bchw,oc->bohw", [(16, 32, 56, 56), (32, 32)]),
    Layer("Fourier modes", "einsum", "bixy,ioxy->boxy", [(16, 32, 16, 16), (32, 32, 16, 16)]),
    Layer(
        "equivariant product", "einsum", "zui,zj,ijk->zuk", [(4096, 32, 5), (4096, 3), (5, 3, 7)]
    ),
    Layer(
        "patches",
        "rearrange",
        "b c (h p) (w q) -> b (h w) (p q c)",
        [(16, 3, 224, 224)],
        {"p": 16, "q": 16},
    ),
    *(
        Layer(
            f"{name} pooling",
            "reduce",
            "b c (h 2) (w 2) -> b c h w",
            [(16, 32, 56, 56)],
            {"reduction": name},
        )
        for name in ("mean", "max")
    ),
    Layer("upsampling", "repeat", "b c h w -> b c (h 2) (w 2)", [(16, 32, 28, 28)]),
    Layer("tiny product", "einsum", "ij,jk->ik", [(4, 4), (4, 4)]),
]


def median_seconds(*calls: Callable[[], object]) -> list[float]:
    """Time batches of each call in turn. A median keeps the stalls that a minimum would hide."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(1 + ROUNDS):
        for call, own in zip(calls, times, strict=True):
            start, count = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - start) < SECONDS_PER_BATCH:
                call()
                count += 1
            own.append(elapsed / count)
    return [statistics.median(own[1:]) for own in times]


def alternate(order: tuple[str, str]) -> None:
    modules = {name: import_module(name) for name in order}
    ricci, torch = modules["ricci"], modules["torch"]
    maps = Path("/proc/self/maps").read_text().split()
    runtimes = {word for word in maps if "/libgomp" in word}
    print(f"import {', '.join(order)}: {len(runtimes)} OpenMP runtime(s)")
    for side in SIDES:
        x = torch.randn(side, side)
        ours = partial(ricci.einsum, "ij,jk->ik", x, x)

        def theirs(x: Any = x) -> None:
            torch.tanh(x @ x)

        def both(ours: Any = ours, theirs: Any = theirs) -> None:
            ours()
            theirs()

        first, second, loop = (1e6 * t for t in median_seconds(ours, theirs, both))
        print(
            f"  side {side:4}: Ricci {first:7.0f} us, PyTorch {second:7.0f} us, alternating "
            f"{loop:7.0f} us, {loop / (first + second):.2f} of their sum",
            flush=True,
        )


def train(layers: Sequence[Layer]) -> None:
    ricci, torch, einops = map(import_module, ("ricci", "torch", "einops"))

    def step(library: Any, layer: Layer, operands: list[Any], gradient: Any = None) -> list[Any]:
        verb = getattr(library, layer.verb)
        if layer.verb == "einsum":
            result = verb(layer.pattern, *operands)
        else:
            result = verb(*operands, layer.pattern, **layer.keywords)
        if gradient is None:
            return [result]
        # A parameter's gradient must be laid out like it, so `backward` would copy one that is not.
        return [result, *(x.contiguous() for x in torch.autograd.grad(result, operands, gradient))]

    print(f"{'forward and backward':22}{'Ricci':>10}{'PyTorch':>13}")
    for layer in layers:
        operands = [torch.randn(shape, requires_grad=True) for shape in layer.shapes]
        gradient = torch.randn(step(ricci, layer, operands)[0].shape)
        peer = torch if layer.verb == "einsum" else einops
        calls = [partial(step, library, layer, operands, gradient) for library in (ricci, peer)]
        for found, expected in zip(*(call() for call in calls), strict=True):
            if not (found - expected).norm() <= 1e-4 * expected.norm():
                raise SystemExit(f"{layer.name}: the results differ")
        ours, theirs = (1e3 * t for t in median_seconds(*calls))
        print(f"{layer.name:22}{ours:7.3f} ms {theirs:9.3f} ms {theirs / ours:6.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["threads", "layers"], help="by default both")
    parser.add_argument("--only", default="", help="layers whose name contains this text")
    arguments = parser.parse_args()
    layers = [layer for layer in LAYERS if arguments.only in layer.name]
    if not layers:
        parser.error(f"no layer has {arguments.only!r} in its name")
    if arguments.part != "layers":
        for order in (("ricci", "torch"), ("torch", "ricci")):
            in_new_process(alternate, order)
    if arguments.part != "threads":
        # As on the scoreboard, both recycle freed memory, so that page faults do not decide.
        os.environ.setdefault("GLIBC_TUNABLES", import_module("harness").RECYCLING_MALLOC)
        in_new_process(train, layers)


if __name__ == "__main__":
    main()
