"""Decompositions and linear systems, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose
from ricci_command import Command, facts, files_here


def outputs(names: str) -> list[str]:
    return [word for name in names for word in ("-o", f"{name}.npy")]


@pytest.fixture
def x(ricci: Command, rng: np.random.Generator) -> np.ndarray:
    tensor = rng.normal(size=(3, 5, 4)) + 1j * rng.normal(size=(3, 5, 4))
    np.save("x.npy", tensor)
    return tensor


def test_svd(ricci: Command, x: np.ndarray) -> None:
    job = ["svd", "a b c -> a c k, k b", "x.npy"]
    values = np.linalg.svdvals(x.swapaxes(1, 2).reshape(12, 5))
    ricci(*job, *outputs("usv"))
    assert_allclose(np.load("s.npy"), values)
    assert_allclose(np.einsum("ack,k,kb->abc", *(np.load(f"{n}.npy") for n in "usv")), x)

    kept = facts(ricci(*job, "--max-rank", "2", "--absorb", "both", *outputs("uv")).stdout)
    error = np.linalg.norm(np.einsum("ack,kb->abc", np.load("u.npy"), np.load("v.npy")) - x)
    assert kept["rank"] == "2 of 5"
    assert_allclose([error, float(kept["error"])], np.linalg.norm(values[2:]))
    assert_allclose(float(kept["discarded weight"]), sum(values[2:] ** 2) / sum(values**2))

    cutoff = ["--cutoff", str(values[2:4].mean()), "--cutoff-mode", "absolute"]
    assert facts(ricci(*job, *cutoff, *outputs("usv")).stdout)["rank"] == "3 of 5"


def test_qr_and_orthogonalize(ricci: Command, x: np.ndarray) -> None:
    ricci("qr", "a b c -> a k, k b c", "x.npy", "--isometry", "right", *outputs("lq"))
    lower, q = np.load("l.npy"), np.load("q.npy").reshape(3, 20)
    assert_allclose(np.tril(lower) @ q, x.reshape(3, 20))
    assert_allclose(q @ q.conj().T, np.eye(3), atol=1e-14)

    ricci("orthogonalize", "a b c -> a b, c", "x.npy", "-o", "x.npy")
    u, _, vh = np.linalg.svd(x.reshape(15, 4), full_matrices=False)
    assert_allclose(np.load("x.npy"), (u @ vh).reshape(x.shape))


@pytest.mark.parametrize("last", ["absent/v.npy", "v.mtx"])
def test_factors_appear_all_or_not_at_all(ricci: Command, x: np.ndarray, last: str) -> None:
    ricci("svd", "a b c -> a k, k b c", "x.npy", *outputs("xs"), "-o", last, status=1)
    assert files_here() == ["x.npy"]
    assert (np.load("x.npy") == x).all()


@pytest.fixture
def solution(ricci: Command, rng: np.random.Generator) -> np.ndarray:
    """That of a.mtx, which is positive definite, and b.mtx."""
    root = rng.normal(size=(30, 30)) * (rng.random((30, 30)) < 0.1)
    a, b = root @ root.T + np.eye(30), rng.normal(size=(30, 1))
    scipy.io.mmwrite("a.mtx", scipy.sparse.coo_array(a))
    scipy.io.mmwrite("lower.mtx", scipy.sparse.coo_array(np.tril(a)))
    scipy.io.mmwrite("b.mtx", b)
    return np.linalg.solve(a, b[:, 0])


@pytest.mark.parametrize(
    ("flags", "method"),
    [
        ("a.mtx", "llt"),
        ("a.mtx --method lu --ordering amd", "lu"),
        ("lower.mtx --method ldlt --triangle lower", "ldlt"),
        ("a.mtx --method cg --preconditioner ic --tolerance 1e-13", "cg"),
        ("a.mtx --method bicgstab --tolerance 0 --absolute-tolerance 1e-12", "bicgstab"),
    ],
)
def test_solve(ricci: Command, solution: np.ndarray, flags: str, method: str) -> None:
    assert facts(ricci("solve", *flags.split(), "b.mtx", "-o", "x.npy").stdout)["method"] == method
    assert_allclose(np.load("x.npy"), solution, atol=1e-11, strict=True)


def test_a_guess_is_used_and_a_failure_writes_nothing(ricci: Command, solution: np.ndarray) -> None:
    job = ["solve", "a.mtx", "b.mtx", "--method", "cg", "--max-iterations", "2", "-o", "x.npy"]
    assert "residual" in ricci(*job, status=1).stderr
    assert not Path("x.npy").exists()
    np.save("x.npy", solution)
    assert facts(ricci(*job, "--guess", "x.npy").stdout)["iterations"] == "0"


def test_a_dense_matrix_with_several_right_sides(ricci: Command, rng: np.random.Generator) -> None:
    a, b = rng.normal(size=(4, 4)), rng.normal(size=(4, 3))
    np.save("a.npy", a)
    np.save("b.npy", b)
    ricci("solve", "a.npy", "b.npy", "-o", "x.mtx")
    assert_allclose(scipy.io.mmread("x.mtx", spmatrix=False), np.linalg.solve(a, b))
    np.save("a.npy", np.ones((4, 4)))
    assert "singular" in ricci("solve", "a.npy", "b.npy", "-o", "b.npy", status=1).stderr
    assert (np.load("b.npy") == b).all()
