"""The cases of the scoreboard: tables, and seeded random ones."""

from __future__ import annotations

import csv
import itertools
import math
import random
import string
from pathlib import Path

import network_contraction
import sparse_algebra
from contraction import contraction
from harness import Case
from operands import LAYOUTS
from reshaping import reshaping, transposition

OWN = ("applied", "random", "permute", "einops", "networks", "sparse", "sparse-jobs")
ONLY_ON_CPU = ("sparse", "sparse-jobs")
# Their tables are not distributed with Ricci.
PUBLIC = ("tccg", "einbench", "hptt")

FLOATING = ("float32", "float64", "complex64", "complex128")
# Powers of two collide in the caches; primes fill no vector and no tile.
EXTENTS = {
    "pow2": (2, 4, 8, 16, 32, 64, 128, 256, 512),
    "prime": (2, 3, 5, 7, 13, 17, 31, 61, 127, 251, 509),
}
RANDOM_CASES = 320
# Moderate sizes: beyond the cost of a call, and done in a fraction of a second.
MULTIPLY_ADDS = (1e5, 1e9)
MOST_ELEMENTS = 2**22

TRANSPOSITIONS = 30
RANKS = range(2, 7)
# 128 MiB of float32, which no cache holds.
TRANSPOSED_ELEMENTS = 2**25


def cases(suite: str, data: Path | None, seed: int) -> list[Case]:
    rng = random.Random(seed)
    if suite == "random":
        return [random_pair(rng, number) for number in range(RANDOM_CASES)]
    if suite == "permute":
        return [random_transposition(rng, number) for number in range(TRANSPOSITIONS)]
    if suite == "networks":
        return network_contraction.cases(rng)
    if suite == "sparse":
        return sparse_algebra.algebra_cases()
    if suite == "sparse-jobs":
        return sparse_algebra.job_cases()
    folder = Path(__file__).parent if suite in OWN or data is None else data
    with (folder / f"{suite}.tsv").open(encoding="utf-8") as lines:
        return [from_row(suite, row) for row in csv.DictReader(lines, delimiter="\t")]


def from_row(suite: str, row: dict[str, str]) -> Case:
    name, dtype = row["name"], row.get("dtype", "float64")
    if suite == "hptt":
        return transposition(name, numbers(row["axes"]), numbers(row["shape"]))
    if suite == "einops":
        shape = numbers(row["shape"])
        return reshaping(name, row["verb"], row["pattern"], shape, sizes(row["sizes"]), dtype)
    return contraction(name, row["pattern"], sizes(row["extents"]), dtype, gemm=suite == "tccg")


def numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(",")))


def sizes(text: str) -> dict[str, int]:
    """Read "p=2,q=3", or "-" for none."""
    items = (item.split("=") for item in text.split(",") if item != "-")
    return {label: int(extent) for label, extent in items}


def random_transposition(rng: random.Random, number: int) -> Case:
    """Draw unequal extents, and an order in which no two axes can be merged. Ranks take turns."""
    rank = RANKS[number % len(RANKS)]
    weights = [rng.uniform(1, 2) for _ in range(rank)]
    shape = tuple(round(TRANSPOSED_ELEMENTS ** (weight / sum(weights))) for weight in weights)
    order = list(range(rank))
    while any(a + 1 == b for a, b in itertools.pairwise(order)):
        rng.shuffle(order)
    name = f"permute{number}_{''.join(map(str, order))}_{'x'.join(map(str, shape))}"
    return transposition(name, order, shape)


def random_pair(rng: random.Random, number: int) -> Case:
    """Draw batch, left, right and summed labels in any order. Dtypes and extents take turns."""
    dtype = FLOATING[number % len(FLOATING)]
    family = list(EXTENTS)[number // len(FLOATING) % len(EXTENTS)]
    while True:
        letters = iter(string.ascii_lowercase)
        counts = (rng.choice((0, 0, 1, 2)), *(rng.choice((0, 1, 1, 2, 2, 3)) for _ in range(3)))
        batch, left, right, summed = ([next(letters) for _ in range(n)] for n in counts)
        size = {label: rng.choice(EXTENTS[family]) for label in batch + left + right + summed}
        groups = (batch + left + summed, batch + right + summed, batch + left + right)
        largest = max(math.prod(size[label] for label in group) for group in groups)
        work = math.prod(size.values())
        if MULTIPLY_ADDS[0] <= work <= MULTIPLY_ADDS[1] and largest <= MOST_ELEMENTS:
            break
    a, b, result = ("".join(rng.sample(group, len(group))) for group in groups)
    layouts = "".join(rng.choices(LAYOUTS, weights=(2, 1, 1), k=2))
    name = f"random{number}_{dtype}_{family}_{layouts}"
    return contraction(name, f"{a},{b}->{result}", size, dtype, layouts)
