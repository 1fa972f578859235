"""scripts/check_includes.py passes the tree as it is, and sees each kind of fault in a copy."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "scripts/check_includes.py"
PAGE = "docs/architecture.md"
faults = runpy.run_path(str(SCRIPT))["faults"]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree")
    for folder in ("include", "src", "cli", "bindings", "docs"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("*.so"))
    return root


@pytest.fixture
def edit(tree):
    """Replaces a file's text for one test."""
    before = {}

    def change(file, new_text):
        path = tree / file
        before[path] = path.read_text(encoding="utf-8") if path.exists() else None
        path.write_text(new_text(before[path] or ""), encoding="utf-8")

    yield change
    for path, text in before.items():
        if text is None:
            path.unlink()
        else:
            path.write_text(text, encoding="utf-8")


def test_each_wrong_include_is_named_with_its_place(tree, edit):
    wrong = {
        "src/core/new.cpp": ('"plan/step.hpp"', "layer core may not include src/plan/step.hpp"),
        "src/cpu/a.cpp": ('"cuda/check.hpp"', "layer cpu may not include src/cuda/check.hpp"),
        "src/cpu/b.cpp": ("<ricci/notation/parse.hpp>", "of layer notation"),
        "src/cpu/c.cpp": ('"plan/problem.hpp"', "of layer plan"),
        "src/cpu/d.cpp": ("<omp.h>", "outside header omp.h"),
        "src/cuda/a.cu": ('"../cpu/backend.hpp"', "of layer cpu"),
        "src/cuda/b.cuh": ("<cpu/machine.hpp>", "of layer machine"),
        "src/plan/new.cpp": ("<unheard/of.hpp>", "outside header unheard/of.hpp"),
        "src/runtime/new.cpp": ("SOME_HEADER", "through a macro"),
        "include/ricci/core/a.hpp": ('"core/memory.hpp"', "a public header includes"),
        "include/ricci/core/b.hpp": ("<fmt/format.h>", "outside header fmt/format.h"),
        "bindings/python/src/new.cpp": ('"core/memory.hpp"', "layer python may not include"),
        # An exception serves neither another file nor another header.
        "src/linalg/new.cpp": ("<omp.h>", "outside header omp.h"),
        "src/linalg/batch.cpp": ("<immintrin.h>", "outside header immintrin.h"),
    }
    for file, (header, _) in wrong.items():
        edit(file, lambda text, header=header: f"\n #  include {header}\n{text}")
    found = dict(fault.split(":2: ") for fault in faults(tree))
    assert found.keys() == wrong.keys()
    for file, (_, reason) in wrong.items():
        assert reason in found[file]


def test_the_tables_cannot_fall_behind_the_tree(tree, edit):
    edit("src/stray.cpp", lambda _: "")
    edit("src/linalg/batch.cpp", lambda text: text.replace("#include <omp.h>", ""))
    edit(PAGE, lambda text: text.replace("| cpu | ", "| cpu | `src/gone/`, "))
    assert list(faults(tree)) == [
        "src/stray.cpp: it is in no layer",
        f"{PAGE}: src/linalg/batch.cpp needs no exception for omp.h",
        f"{PAGE}: there is no source at src/gone/",
    ]


def test_the_table_cannot_allow_a_cycle(tree, edit):
    edit(PAGE, lambda text: text.replace("`src/core/` | |", "`src/core/` | plan |"))
    with pytest.raises(SystemExit, match="layer core names plan"):
        list(faults(tree))


def test_the_status_tells_whether_there_is_a_fault(tree, edit):
    command = [sys.executable, SCRIPT, tree]
    subprocess.run(command, check=True)
    edit("src/core/new.cpp", lambda _: "#include <mpi.h>\n")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("src/core/new.cpp:1: ")
