#!/usr/bin/env python3
"""Times the compiler on ricci.hpp and on 100 distinct static patterns, against <Eigen/Core>."""

import argparse
import itertools
import os
import resource
import subprocess
from pathlib import Path

HEADERS = Path(__file__).resolve().parent.parent / "include"

# Each template gives 20 patterns, one for each of the first orders of its four axes.
TEMPLATES = [
    ('einsum<"abck,kd->{}">(x, y)', ""),
    ('contract<"a b c k, k d -> {}">(x, y)', " "),
    ('rearrange<"a b c (d p:2) -> ({}) p">(x)', " "),
    ('einops<"a b c (d max(p:2)) -> {}">(x)', " "),
    ('repeat<"a b c d -> {} 2">(x)', " "),
]


def patterns(x: str, y: str) -> str:
    """A source file with one function for each pattern, on operands of these extents."""
    orders = list(itertools.permutations("abcd"))[:20]
    calls = [call.format(gap.join(order)) for call, gap in TEMPLATES for order in orders]
    operands = f"const ricci::Tensor<float, {x}>& x, const ricci::Tensor<float, {y}>& y"
    functions = [f"auto f{i}({operands}) {{ return ricci::{c}; }}" for i, c in enumerate(calls)]
    return "\n".join(["#include <ricci/ricci.hpp>", *functions, ""])


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compile_seconds(command: list[str], source: str) -> float:
    start = children_seconds()
    subprocess.run(command, input=source, text=True, check=True)
    return children_seconds() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default=os.environ.get("CXX", "c++"))
    parser.add_argument(
        "--include", nargs="+", default=["/usr/include/eigen3"], help="Eigen's folder"
    )
    parser.add_argument("--optimize", default="2", help="the level after -O")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    folders = [f"-I{folder}" for folder in [HEADERS, *args.include]]
    command = [args.compiler, "-std=c++20", f"-O{args.optimize}", "-DNDEBUG", *folders]
    command += ["-x", "c++", "-c", "-", "-o", os.devnull]

    def best(source: str) -> float:
        return min(compile_seconds(command, source) for _ in range(args.rounds))

    eigen = best("#include <Eigen/Core>\n")
    header = best("#include <ricci/ricci.hpp>\n")
    rows = {
        "<Eigen/Core>": eigen,
        "<ricci/ricci.hpp>": header,
        "100 planned patterns add": best(patterns("8, 16, 24, 32", "32, 40")) - header,
        "100 inlined patterns add": best(patterns("2, 3, 2, 4", "4, 3")) - header,
    }
    print(f"{'processor time':26}{'seconds':>8}{'/ Eigen':>10}")
    for name, seconds in rows.items():
        print(f"{name:26}{seconds:8.2f}{seconds / eigen:10.2f}")


if __name__ == "__main__":
    main()
