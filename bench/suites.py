"""The cases of the scoreboard: tables of contractions, and seeded random ones."""

from __future__ import annotations

import csv
import math
import random
import string
from pathlib import Path

from contraction import LAYOUTS, contraction
from harness import Case

FLOATING = ("float32", "float64", "complex64", "complex128")
# Powers of two collide in the caches; primes fill no vector and no tile.
EXTENTS = {
    "pow2": (2, 4, 8, 16, 32, 64, 128, 256, 512),
    "prime": (2, 3, 5, 7, 13, 17, 31, 61, 127, 251, 509),
}
RANDOM_CASES = 64
# Moderate sizes: beyond the cost of a call, and done in a fraction of a second.
MULTIPLY_ADDS = (1e5, 1e9)
MOST_ELEMENTS = 2**22


def cases(suite: str, data: Path | None, seed: int) -> list[Case]:
    if suite == "random":
        rng = random.Random(seed)
        return [random_pair(rng, number) for number in range(RANDOM_CASES)]
    folder = Path(__file__).parent if suite == "applied" or data is None else data
    return table(folder / f"{suite}.tsv", gemm=suite == "tccg")


def table(file: Path, gemm: bool) -> list[Case]:
    """Read the columns name, pattern, extents and, unless it is float64, dtype."""
    with file.open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    return [
        contraction(
            row["name"],
            row["pattern"],
            {label: int(n) for label, n in (item.split("=") for item in row["extents"].split(","))},
            row.get("dtype", "float64"),
            gemm=gemm,
        )
        for row in rows
    ]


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
