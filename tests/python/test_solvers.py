"""Direct and iterative solvers, against NumPy's dense solutions."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator

import ricci
from oracle import Array, mostly_zeros, random_array
from ricci.linalg import DirectSolver, NotConverged, SolveError, bicgstab, cg, solve
from ricci.sparse import from_dense

N = 30
B = random_array((N,))


def general(dtype: str = "float64") -> Array:
    matrix: Array = mostly_zeros((N, N), dtype) + 20 * np.eye(N, dtype=dtype)
    return matrix


def definite(dtype: str = "float64") -> Array:
    matrix: Array = general(dtype) @ general(dtype).conj().T
    return matrix


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("method", ["auto", "llt", "ldlt", "lu"])
def test_direct_solvers_in_every_format(method: Any, dtype: str) -> None:
    dense, b = definite(dtype), random_array((N, 3), dtype)[:, ::-1]
    by_rows = solve(sp.csr_array(dense), b, method=method)
    assert_allclose(by_rows, np.linalg.solve(dense, b), atol=1e-14)
    assert (solve(from_dense(dense, format="csc"), b, method=method) == by_rows).all()


def test_phases_can_be_repeated_from_many_threads() -> None:
    matrix, solver = from_dense(general()), DirectSolver(ordering="colamd")
    solver.analyze(matrix)
    with pytest.raises(ricci.Error):
        solver.solve(B)
    for factor in (1, 4):
        solver.factorize(factor * matrix)
        assert_allclose(solver.solve(B.tolist()), np.linalg.solve(factor * general(), B))
    assert solver.method == "lu"
    assert solver.factor_entries >= matrix.nnz
    assert 1 <= solver.condition() < 1000

    def work(_: int) -> Any:
        solver.factorize(matrix)
        return solver.solve(B)

    with ThreadPoolExecutor(4) as pool:
        for x in pool.map(work, range(20)):
            assert_allclose(general() @ x, B, atol=1e-13)
    lower = from_dense(np.tril(definite()))
    assert_allclose(definite() @ solve(lower, B, triangle="lower"), B, atol=1e-12)


@pytest.mark.parametrize(
    ("dense", "method", "status"),
    [([[1, 2], [2, 4]], "lu", "singular"), ([[1, 2], [2, 1]], "llt", "indefinite")],
)
def test_an_unfit_matrix_is_an_error_that_says_so(dense: Any, method: Any, status: str) -> None:
    with pytest.raises(SolveError, match=r"singular|definite") as failure:
        solve(from_dense(dense), [1, 1], method=method)
    assert failure.value.status == status
    assert isinstance(failure.value, np.linalg.LinAlgError)
    assert isinstance(failure.value, ricci.Error)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(("method", "make"), [(cg, definite), (bicgstab, general)])
def test_every_kind_of_operator_and_preconditioner(method: Any, make: Any, dtype: str) -> None:
    dense, b = make(dtype), B.astype(dtype)
    matrix, inverse = from_dense(dense), np.linalg.inv(dense)
    for given in (matrix, sp.coo_array(dense), aslinearoperator(dense), dense.__matmul__):
        result = method(given, b, tolerance=1e-12)
        assert result.converged
        assert result.residual <= 1e-12
        assert_allclose(result.x, inverse @ b, atol=1e-11)
    plain = method(matrix, b, preconditioner=None).iterations
    name = "incomplete_cholesky" if method is cg else "incomplete_lu"
    for better in (name, getattr(ricci.linalg, name)(matrix)):
        assert method(matrix, b, preconditioner=better).iterations < plain
    for exact in (inverse.__matmul__, aslinearoperator(inverse)):
        assert method(matrix, B, preconditioner=exact).iterations == 1


@pytest.mark.parametrize("method", [cg, bicgstab])
def test_the_guess_is_used_and_failure_is_reported(method: Any) -> None:
    dense = definite()
    matrix, guess = from_dense(dense), np.linalg.solve(dense, B)
    assert method(matrix, B, guess).iterations == 0
    with pytest.raises(NotConverged, match="residual") as failure:
        method(matrix, B, max_iterations=2)
    result = method(matrix, B, max_iterations=2, raise_on_failure=False)
    assert (result.status, result.iterations, result.converged) == ("iteration_limit", 2, False)
    assert result.residual == pytest.approx(
        np.linalg.norm(B - dense @ result.x) / np.linalg.norm(B)
    )
    assert (failure.value.status, failure.value.result.residual) == (result.status, result.residual)


def test_a_callback_owns_its_vector_and_its_exceptions_pass() -> None:
    kept: list[tuple[Array, Array]] = []

    def product(x: Array) -> Array:
        kept.append((x, x.copy()))
        if len(kept) == 4:
            raise ZeroDivisionError("mine")
        return definite() @ x

    with pytest.raises(ZeroDivisionError, match="mine"):
        cg(product, B)
    assert all((x == copy).all() for x, copy in kept)
    assert_allclose(cg(lambda x: np.multiply(x, 2, out=x), B).x, B / 2)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"matrix": lambda x: x[:1]}, ricci.Error, r"gave shape \(1,\)"),
        ({"matrix": lambda x: 1j * x}, TypeError, "b must be complex"),
        ({"matrix": aslinearoperator(np.eye(3))}, ricci.Error, r"has shape \(3, 3\)"),
        ({"matrix": np.eye(N)}, TypeError, "must be sparse"),
        ({"preconditioner": np.eye(N)}, TypeError, "the preconditioner must be sparse"),
        ({"b": 1.0}, ricci.Error, "b must have shape"),
        ({"b": np.full(N, np.nan)}, SolveError, "finite|NaN"),
        ({"guess": np.ones(2)}, ricci.Error, "guess"),
        ({"preconditioner": "amg"}, ricci.Error, "cg: preconditioner must be one of"),
        ({"tolerance": "tight"}, TypeError, "cg: tolerance must be a number"),
    ],
)
def test_refusals(change: dict[str, Any], error: type[Exception], message: str) -> None:
    arguments: dict[str, Any] = {"matrix": ricci.sparse.identity(N), "b": B}
    with pytest.raises(error, match=message):
        cg(**(arguments | change))
