"""Operators and contractions with sparse operands, against NumPy on their dense twins."""

import operator
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import ricci
from oracle import Array, assert_holds, assert_same, mostly_zeros, random_array
from ricci.sparse import SparseTensor, from_dense

X, Y, Z = mostly_zeros((6, 4)), mostly_zeros((6, 4), seed=1), mostly_zeros((4, 5), seed=2)
A, B, C = from_dense(X), from_dense(Y, format="csc"), from_dense(Z, format="coo")
STORED = ["float32", "float64", "complex64", "complex128", "int64"]


@pytest.mark.parametrize("kind", [from_dense, sp.csr_array, sp.coo_array, sp.lil_array])
def test_operators_between_sparse_operands(kind: Any) -> None:
    for apply in (operator.add, operator.sub, operator.mul):
        assert_holds(apply(B, kind(X)), apply(Y, X))
        assert_holds(apply(kind(X), B), apply(X, Y))
    assert_holds(B @ kind(Z), Y @ Z)
    assert_holds(kind(X) @ C, X @ Z)


def test_a_left_operand_decides_what_a_star_means() -> None:
    assert_holds(sp.csr_matrix(X) * C, X @ Z)
    assert_holds(sp.csr_array(X).dot(C), X @ Z)
    assert_holds(A * sp.csr_matrix(Y), X * Y)


def test_operators_against_dense_arrays() -> None:
    dense, row = random_array((6, 4)), random_array((4,))
    for apply in (operator.add, operator.sub):
        assert_same(apply(A, dense), apply(X, dense))
        assert_same(apply(row, B), apply(row, Y))
    assert_holds(A * dense, X * dense)
    assert_holds(row * B, row * Y)
    stack = random_array((3, 4, 2))
    for right in (row, Z, Z.astype(">f4"), row.tolist(), stack):
        assert_same(A @ right, X @ right)
    for left in (dense.T, dense[:, 0], dense.T.tolist()):
        assert_same(left @ B, left @ Y)


def test_a_product_that_is_not_square() -> None:
    matrix = from_dense(np.repeat(np.arange(4.0), 3).reshape(4, 3))
    assert (matrix @ np.array([0, 2, 4])).tolist() == [0, 6, 12, 18]


@pytest.mark.parametrize("number", [2, 2.0, 2j, np.float64(4), np.complex64(2), np.array(0.5)])
@pytest.mark.parametrize("dtype", STORED)
def test_numbers_promote_as_in_numpy(dtype: str, number: Any) -> None:
    dense = mostly_zeros((3, 4), dtype)
    tensor = from_dense(dense)
    assert_holds(tensor * number, dense * number)
    assert_holds(number * tensor, number * dense)
    assert_holds(tensor / number, dense / number)


@pytest.mark.parametrize("narrow", ["bool", "int8", "uint16", "int32"])
@pytest.mark.parametrize("other", ["float32", "complex64", "float64", "int64"])
def test_narrow_matrices_of_scipy_promote_as_in_numpy(narrow: str, other: str) -> None:
    mask, y, z = abs(X).astype(narrow), Y.astype(other), Z.astype(other)
    matrix, expected = sp.csr_array(mask), mask @ z
    assert_same(ricci.einsum("ij,jk", matrix, z), expected)
    assert_same(ricci.einsum("ij,jk", matrix, z, out=np.empty_like(expected)), expected)
    assert_same(ricci.einsum("ij->ij", y, c=matrix, beta=1), y + mask)
    assert_holds(ricci.sparse.Product(matrix, from_dense(z))(matrix, from_dense(z)), expected)
    assert_holds(from_dense(y) + matrix, y + mask)


def test_a_cast_passes_through_a_dtype_that_is_not_stored() -> None:
    values = np.array([0.5, 0.1, 0, -3])
    tensor = ricci.sparse.from_diagonal(values)
    assert_same(tensor.astype(bool).values, np.array([1, 1, 0, 1]))
    assert_same(tensor.astype("float16").values, values.astype("float16").astype("float32"))
    with pytest.raises(TypeError, match="do not compute in bool"):
        from_dense(values, dtype=bool)


def test_sums_along_axes() -> None:
    dense = mostly_zeros((3, 4, 5))
    tensor = from_dense(dense)
    assert_same(tensor.sum(), dense.sum())
    assert_same(tensor.sum((0, -1)), dense.sum((0, -1)))
    assert_holds(tensor.sum(1), dense.sum(1))
    with pytest.raises(ricci.Error, match="no axis 3"):
        tensor.sum(3)


def test_functions_of_one_tensor() -> None:
    dense = mostly_zeros((3, 4, 5), "complex128")
    tensor = from_dense(dense)
    assert_holds(-tensor, -dense)
    assert_holds(sum([tensor, tensor], 0), 2 * dense)
    assert_holds(tensor.conj(), dense.conj())
    assert_holds(tensor.T, dense.T)
    assert_holds(tensor.transpose([1, -1, 0]), dense.transpose(1, 2, 0))
    assert_holds(ricci.transpose(sp.csr_array(X)), X.T)
    assert_holds(tensor.astype("complex64"), dense.astype("complex64"))
    assert_holds(B.asformat("csr"), Y)
    assert_holds(A.with_values(1.0), (X != 0) * 1.0)
    assert A.drop_zeros(1).nnz == (abs(X) > 1).sum()
    assert_same(A.diagonal(), X.diagonal().copy())
    assert_holds(ricci.sparse.identity(3, "int64"), np.eye(3, dtype="int64"))
    assert_holds(ricci.sparse.from_diagonal([1.0, 2.0]), np.diag([1.0, 2.0]))


@pytest.mark.parametrize(
    ("compute", "error"),
    [
        (lambda: A + 1, TypeError),
        (lambda: 1 / A, TypeError),  # type: ignore[operator]
        (lambda: A / X, TypeError),
        (lambda: A * "2", TypeError),
        (lambda: A @ 2, TypeError),
        (lambda: A == B, TypeError),
        (lambda: X != A, TypeError),
        (lambda: A + C, ricci.Error),
        (lambda: A + Z, ricci.Error),
        (lambda: A @ B, ricci.Error),
        (lambda: A @ np.ones(1), ricci.Error),
        (lambda: sp.csr_array(X).multiply(B), TypeError),
    ],
)
def test_refused_operators(compute: Any, error: type[Exception]) -> None:
    with pytest.raises(error):
        compute()


def test_a_product_reuses_its_symbolic_phase() -> None:
    product = ricci.sparse.Product(A, C)
    first, second = product(A, C), product(3 * A, C.with_values(1j))
    assert_holds(first, X @ Z)
    assert_holds(second, 3j * X @ (Z != 0))
    assert np.shares_memory(first.indices, second.indices)
    assert product.nnz == first.nnz
    with pytest.raises(ricci.Error, match="pattern"):
        product(B, C)


@st.composite
def contractions(draw: st.DrawFn) -> tuple[list[str], str, list[Array], list[bool]]:
    extents = dict(zip("ijkl", draw(st.permutations([2, 3, 4, 5])), strict=True))
    terms = draw(st.lists(st.text("ijkl", min_size=1, max_size=3), min_size=1, max_size=4))
    labels = draw(st.permutations(sorted(set("".join(terms)))))
    output = "".join(labels[: draw(st.integers(0, len(labels)))])
    dtypes = draw(st.lists(st.sampled_from(STORED), min_size=len(terms), max_size=len(terms)))
    operands = [
        mostly_zeros([extents[label] for label in term], dtype, seed)
        for seed, (term, dtype) in enumerate(zip(terms, dtypes, strict=True))
    ]
    sparse = draw(st.lists(st.booleans(), min_size=len(terms), max_size=len(terms)).filter(any))
    return terms, output, operands, sparse


def is_sparse_result(terms: list[str], output: str, sparse: list[bool]) -> bool:
    groups: list[set[str]] = []
    for term in (set(term) for term, chosen in zip(terms, sparse, strict=True) if chosen):
        joined = term.union(*(group for group in groups if group & term))
        groups = [*(group for group in groups if not group & term), joined]
    return len(output) >= 2 and (all(sparse) or any(len(g & set(output)) >= 2 for g in groups))


@given(contractions())
def test_any_mix_of_operands(case: tuple[list[str], str, list[Array], list[bool]]) -> None:
    terms, output, dense, sparse = case
    pattern = f"{','.join(terms)}->{output}"
    operands = [from_dense(x) if chosen else x for x, chosen in zip(dense, sparse, strict=True)]
    expected = np.einsum(pattern, *dense)
    check = assert_holds if is_sparse_result(terms, output, sparse) else assert_same
    check(ricci.einsum(pattern, *operands), expected)


def test_scipy_matrices_are_operands_of_every_contraction() -> None:
    matrix = sp.coo_matrix(X)
    assert_holds(ricci.einsum("ij,jk", matrix, sp.dia_array(Z)), X @ Z)
    assert_same(ricci.einsum(matrix, [0, 1], Z, [1, 2]), X @ Z)
    assert_same(ricci.contract("row k, k col -> col row", matrix, Z), (X @ Z).T)
    assert_same(ricci.tensordot(matrix, Z, 1), X @ Z)
    assert_holds(ricci.tensordot(A, B, (0, 0)), X.T @ Y)
    assert_same(ricci.tensordot(A, B), np.tensordot(X, Y))


def test_keywords_hold_with_sparse_operands() -> None:
    assert_same(ricci.einsum("ij,jk", A, C, format="dense"), X @ Z)
    assert_holds(ricci.einsum("ij,jk", X, Z, format="sparse"), X @ Z)
    for format in ("csr", "csc", "coo"):
        result = ricci.contract("i j, j k -> i k", A, Z, format=format)
        assert result.format == format
        assert_holds(result, X @ Z)
    assert_holds(ricci.einsum("ij->ij", A, alpha=2, beta=-1, c=B), 2 * X - Y)
    assert_same(ricci.einsum("ij,jk", A, Z, dtype="complex128"), X @ Z + 0j)
    assert ricci.einsum("ij,jk", A, Z, order="F").flags.f_contiguous
    for dtype in ("<f8", ">f8"):
        out = np.ones((6, 5), dtype)
        assert ricci.einsum("ij,jk", A, C, out=out, beta=3) is out
        assert (out == X @ Z + 3).all()
    with pytest.raises(ricci.Error, match="axis 'j' has extent 4"):
        ricci.einsum("ij,jk", A, B)


def test_a_plan_with_sparse_operands() -> None:
    vector = random_array((5,))
    plan = ricci.plan("ij,jk,k", A, sp.csr_array(Z), (5,))
    assert plan.flops > 0
    assert (len(plan.path), plan.slices, plan.cuts) == (2, 1, [])
    assert "ij,jk,k" in plan.explain()
    assert_same(plan(B, C, vector), Y @ Z @ vector)
    assert_same(plan(Y, Z, vector, slices=0), Y @ Z @ vector)
    assert_same(ricci.plan("ij,jk,k", X, Z, vector)(A, C, vector), X @ Z @ vector)

    matrix, dense = sp.csr_array(X), Z.copy()
    fixed = ricci.plan("ij,jk,k", matrix, dense, (5,), constants=[0, 1])
    matrix.data[:] = dense[:] = np.nan
    assert fixed.constants == (0, 1)
    assert_same(fixed(vector), X @ Z @ vector)


def test_a_huge_operand_is_never_made_dense() -> None:
    n = 10**12
    tensor = ricci.sparse.from_triplets([5, n - 1], [n - 1, 5], [2.0, 3.0], (n, n))
    square: SparseTensor = ricci.einsum("ij,jk->ik", tensor, tensor)
    assert (square.nnz, square[5, 5]) == (2, 6)
    assert ricci.einsum("ij,ji->", tensor + tensor.T, tensor) == 25
