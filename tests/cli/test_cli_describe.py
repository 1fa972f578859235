"""`ricci explain`, `ricci info`, the help, and the commands of the README."""

import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from ricci_command import Command, facts

VERBS = ["einsum", "contract", "rearrange", "reduce", "repeat", "einops", "map"]
LINALG = ["svd", "qr", "orthogonalize", "solve"]


def test_explain_gives_one_plan_for_shapes_and_files(ricci: Command) -> None:
    np.save("a.npy", np.ones((100, 200)))
    from_shapes = ricci("explain", ",ij,jk->ik", "scalar", "100x200", "200x30").stdout
    assert "float64" in from_shapes
    assert ricci("explain", ",ij,jk->ik", "scalar", "a.npy", "200x30").stdout == from_shapes


def test_explain_needs_no_memory_for_its_operands(ricci: Command) -> None:
    shape = "1000000x1000000"
    assert "float32" in ricci("explain", "ij,jk", shape, shape, "--dtype", "float32").stdout


def test_explain_follows_the_order(ricci: Command) -> None:
    def plan(order: str) -> str:
        return ricci("explain", "ij,jk,k", "90x80", "80x70", "70", "--optimize", order).stdout

    assert plan("auto") == plan("optimal") == plan("[(1, 2), (0, 1)]")
    assert plan("auto") != plan("none")


def test_info_on_the_machine(ricci: Command) -> None:
    settings = {"OMP_NUM_THREADS": "3", "RICCI_ISA": "fallback"}
    found = facts(ricci("info", env=os.environ | settings).stdout)
    assert ricci("--version").stdout == f"ricci {found['version']}\n"
    assert "fallback (in use)" in found["instruction sets"]
    assert re.fullmatch(r"L1 \d+ KiB, L2 \d+ [KM]iB, L3 \d+ [KM]iB", found["caches"])
    assert found["threads"] == "3"


def test_info_on_files(ricci: Command) -> None:
    np.save("a.npy", np.ones((2, 3), ">f4", order="F"))
    np.save("info.npy", np.ones(7, "<c16"))
    Path("info.npy").rename("einsum")
    assert ricci("info", "a.npy", "einsum").stdout == (
        "a.npy: float32, shape (2, 3), Fortran order, big-endian, format 1.0\n"
        "einsum: complex128, shape (7,), C order, little-endian, format 1.0\n"
    )


def test_help_lists_the_commands(ricci: Command) -> None:
    listed = re.findall(r"^  (\w+)  ", ricci("--help").stdout, re.MULTILINE)
    assert listed == [
        *VERBS,
        "explain",
        "pack",
        "unpack",
        "parse_shape",
        *LINALG,
        "bench",
        "convert",
        "info",
    ]


@pytest.mark.parametrize("command", [*VERBS, "explain", *LINALG, "bench", "convert"])
def test_examples_in_the_help_run(ricci: Command, command: str) -> None:
    shapes = {"a": (3, 200), "b": (200, 5), "c": (3, 5), "v": (6,), "w": (20, 10), "x": (2, 4, 6)}
    for name, shape in shapes.items():
        np.save(name, np.ones(shape))
    for name, matrix in {"b": np.eye(200, 5), "s": np.eye(6), "t": np.eye(6, k=1)}.items():
        scipy.io.mmwrite(f"{name}.mtx", scipy.sparse.coo_array(matrix))
    Path("network.json").write_text('{"inputs": [[0], [0]], "output": [], "sizes": [2]}')
    Path("cases.txt").write_text("D(a)+=L(k,a)*R(k)\n1 3  2 4 3  1 4\n")
    for name in ("t0", "t1"):
        np.save(name, np.ones(2))
    examples = re.findall(r"^ *ricci (.*)", ricci(command, "--help").stdout, re.MULTILINE)
    assert examples
    for example in examples:
        ricci(*shlex.split(example))


def test_the_commands_of_the_readme_run(ricci: Command, rng: np.random.Generator) -> None:
    a, b = scipy.sparse.coo_array(np.triu(rng.normal(size=(3, 4)))), rng.normal(size=(4, 5))
    scipy.io.mmwrite("a.mtx", a)
    np.save("b.npy", b)
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    for line in re.findall(r"^ricci (.*)", readme, re.MULTILINE):
        ricci(*shlex.split(line, comments=True))
    np.testing.assert_allclose(np.load("c.npy"), a @ b)
