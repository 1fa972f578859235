#!/usr/bin/env python3
"""Measure the memory that large two-operand contractions take beyond operands and result.

Each case runs in a new process, and its figure is the rise in peak resident memory, which only
Linux reports. The exit status is 1 if a case takes more than the promised 64 MiB.
"""

from __future__ import annotations

import argparse
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import ricci

MIB = 2**20
PROMISE = 64 * MIB


@dataclass(frozen=True)
class Case:
    """`layouts` has a letter for each operand, and one more if the call is given `out`."""

    name: str
    pattern: str
    size: dict[str, int]
    dtypes: tuple[str, ...] = ("float64", "float64")
    layouts: str = "CC"
    beta: int = 0


# A whole copy of the largest tensor, in the compute dtype, would be well above the promise.
# The last case shows what any first call costs.
WIDE = {"i": 6000, "j": 6000, "k": 96}
OUTER = {"i": 6000, "j": 96, "k": 6000}
CASES = [
    Case("square", "ij,jk->ik", dict.fromkeys("ijk", 3500)),
    Case("permuted", "aebd,ce->dcba", dict.fromkeys("abde", 72) | {"c": 24}),
    Case("many_axes", "abcdefghijklm,mcxg->lkjihxfedba", dict.fromkeys("abcdefghijklmx", 4)),
    Case("column_major", "ij,jk->ik", WIDE, layouts="FF"),
    Case("strided", "ij,jk->ik", WIDE, ("float32", "float32"), "SS"),
    Case("reversed", "ij,jk->ik", WIDE, layouts="RR"),
    Case("unaligned", "ij,jk->ik", WIDE, layouts="UU"),
    Case("unaligned_out", "ij,jk->ik", OUTER, ("float64",) * 3, "CCU"),
    Case("mixed_real", "ij,jk->ik", WIDE, ("int8", "float64")),
    Case("mixed_complex", "ij,jk->ik", WIDE, ("float32", "complex128")),
    Case("half_operand", "ij,jk->ik", WIDE, ("float16", "float16")),
    Case("half_result", "ij,jk->ik", OUTER | {"j": 1000}, ("float16", "float16")),
    Case("integers", "ij,jk->ik", WIDE | {"k": 16}, ("int32", "int64")),
    Case("lone_label", "ijl,jk->ik", {"i": 4000, "j": 4000, "k": 32, "l": 2}),
    Case("lone_labels", "ijl,ijm->i", {"i": 4000, "j": 4000, "l": 2, "m": 2}),
    Case("long_sum", "ij,kj->ik", {"i": 4, "j": 10_000_000, "k": 3}),
    Case("batched", "bij,bjk->bik", {"b": 2_000_000, "i": 3, "j": 3, "k": 3}),
    Case("element_wise", "ij,ji->ij", {"i": 5000, "j": 5000}),
    Case("diagonal", "iij,jk->ik", {"i": 60, "j": 8000, "k": 64}),
    Case("beta", "ij,jk->ik", OUTER, ("float64",) * 3, "CCF", beta=2),
    Case("beta_half", "ij,jk->ik", OUTER | {"j": 1000}, ("float16",) * 3, "CCS", beta=1),
    Case("tiny", "ij,jk->ik", dict.fromkeys("ijk", 4)),
]


def ones(shape: list[int], dtype: str, layout: str) -> np.ndarray:
    """Row-major (C), column-major (F), strided (S), reversed (R) or unaligned (U); resident."""
    if layout == "S":
        return np.ones([*shape, 2], dtype)[..., 0]
    if layout == "R":
        return np.flip(np.ones(shape, dtype))
    if layout == "U":
        records = np.ones(shape, [("gap", "u1"), ("value", dtype)])
        return records["value"]
    return np.ones(shape, dtype, order="F" if layout == "F" else "C")


def status_bytes(field: str) -> int:
    (kib,) = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return 1024 * int(kib)


def extra_bytes(case: Case) -> int:
    terms = case.pattern.replace("->", ",").split(",")
    a, b, *given = (
        ones([case.size[label] for label in term], dtype, layout)
        for term, dtype, layout in zip(terms, case.dtypes, case.layouts, strict=False)
    )
    # No array has been freed, so the peak so far is what is resident now.
    before = status_bytes("VmRSS")
    result = ricci.einsum(case.pattern, a, b, out=given[0] if given else None, beta=case.beta)
    return status_bytes("VmHWM") - before - (0 if given else int(result.nbytes))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="cases whose name contains this text")
    only = parser.parse_args().only
    selected = [case for case in CASES if only in case.name]
    if not selected:
        parser.error(f"no case has {only!r} in its name")
    worst = 0
    for case in selected:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            extra = process.submit(extra_bytes, case).result()
        print(f"{case.name:16} {case.pattern:34} {extra / MIB:7.1f} MiB", flush=True)
        worst = max(worst, extra)
    print(f"\nworst: {worst / MIB:.1f} MiB of the promised {PROMISE // MIB}")
    return int(worst > PROMISE)


if __name__ == "__main__":
    sys.exit(main())
