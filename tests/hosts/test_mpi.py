"""Programs under mpirun: mpi_checks.py, and a sliced plan on mpi4py's executor."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ricci import _native

HERE = Path(__file__).parent
SETTINGS = (HERE.parent / "mpi" / "environment.txt").read_text(encoding="utf-8")


def output_on_ranks(ranks, *arguments):
    """What Python prints on all ranks. It must succeed."""
    environment = os.environ | dict(line.split("=", 1) for line in SETTINGS.splitlines())
    done = subprocess.run(
        ["mpirun", "--timeout", "120", "-n", str(ranks), sys.executable, *arguments],
        env=environment,
        capture_output=True,
        text=True,
        timeout=150,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_under_mpirun(ranks):
    # `-m mpi4py` ends all ranks when an assertion fails on one.
    output = output_on_ranks(ranks, "-W", "error", "-m", "mpi4py", HERE / "mpi_checks.py")
    assert output.count("passed") == ranks


ON_MPI = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np, ricci
from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal(shape) for shape in [(60, 70, 3), (70, 80), (80, 60)]]
    plan = ricci.plan("abx,bc,ca->x", *arrays, min_slices=30)
    with MPIPoolExecutor() as ranks, ThreadPoolExecutor(1) as threads:
        result = plan(*arrays, executor=ranks)
        print(np.allclose(result, np.einsum("abx,bc,ca->x", *arrays)))
        print((result == plan(*arrays, executor=threads)).all())
"""


def test_the_executor_of_mpi4py(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(ON_MPI, encoding="utf-8")
    assert output_on_ranks(3, "-m", "mpi4py.futures", program).split() == ["True", "True"]


def test_the_native_module_links_no_mpi():
    libraries = subprocess.check_output(["ldd", _native.__file__], text=True)
    names = [line.split()[0] for line in libraries.splitlines()]
    assert "libc.so.6" in names
    assert not [name for name in names if name.startswith("libmpi")]
