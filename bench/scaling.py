#!/usr/bin/env python3
"""Measure how the time and the memory of sparse operations grow with ten times the entries.

Rows keep their lengths, so flops grow tenfold too. Each measurement runs in a new process. Memory
is the rise in peak resident memory over the first call, result included, which only Linux reports.
"""

from __future__ import annotations

import argparse
import timeit
from collections.abc import Callable

import ricci
import sparse_algebra as algebra
from harness import OURS, Call
from processes import MIB, in_new_process, reset_peak, status_bytes
from sparse_matrices import Matrix, mesh, skewed_tensor

GROWTH = 10
# The smaller matrix has 1.2 million entries, and so is past the caches of a core already.
CROSS_SECTION, LENGTH = (24, 24), 80
CALLS = 3


def mttkrp(a: Matrix) -> Call:
    shape = (a.shape[0], 1000, 1000)
    tensor = ricci.sparse.from_coordinates(*skewed_tensor(shape, a.nnz), shape)
    return algebra.our_einsum("ijk,jr,kr->ir", tensor, *algebra.dense(2, 1000, 16))


OPERATIONS: dict[str, Callable[[Matrix], Call]] = {
    "spmv": algebra.times_dense("ij,j->i")[OURS],
    "spmm32": algebra.times_dense("ij,jk->ik", 32)[OURS],
    "spgemm": algebra.square()[OURS],
    "add": algebra.addition()[OURS],
    "assemble": algebra.assembly()[OURS],
    "reassemble": algebra.reassembly()[OURS],
    "sampled32": algebra.sampled_product(32)[OURS],
    "triangles": lambda a: algebra.our_einsum("ij,jk,ik->", a, a, a),
    "mttkrp16": mttkrp,
    "read": algebra.reading()[OURS],
}


def seconds_and_bytes(name: str, length: int) -> tuple[float, int]:
    call = OPERATIONS[name](mesh(length, *CROSS_SECTION))
    before = reset_peak()
    call()
    peak = status_bytes("VmHWM") - before
    return min(timeit.repeat(call, number=1, repeat=CALLS)), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="operations whose name contains this text")
    only = parser.parse_args().only
    selected = [name for name in OPERATIONS if only in name]
    if not selected:
        parser.error(f"no operation has {only!r} in its name")
    for name in selected:
        time, peak = in_new_process(seconds_and_bytes, name, LENGTH)
        more_time, more_peak = in_new_process(seconds_and_bytes, name, GROWTH * LENGTH)
        print(
            f"{name:12} {1e3 * time:8.2f} -> {1e3 * more_time:8.2f} ms ({more_time / time:4.1f}x)"
            f"  {peak / MIB:7.1f} -> {more_peak / MIB:7.1f} MiB",
            flush=True,
        )


if __name__ == "__main__":
    main()
