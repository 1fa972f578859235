"""Files of text as operands and results, with SciPy as the writer, the reader and the oracle."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from ricci_command import Command, files_here


def thinned(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.normal(size=shape) * (rng.random(shape) < 0.4)


def save_sparse(name: str, array: np.ndarray) -> None:
    scipy.io.mmwrite(name, scipy.sparse.coo_array(array))


def read(name: str, storage: str) -> np.ndarray:
    assert scipy.io.mminfo(name)[3] == storage
    matrix = scipy.io.mmread(name, spmatrix=False)
    return matrix if storage == "array" else matrix.toarray()


def read_tns(name: str, *shape: int) -> np.ndarray:
    rows, array = np.loadtxt(name, ndmin=2), np.zeros(shape)
    array[tuple(rows[:, :-1].astype(int).T - 1)] = rows[:, -1]
    return array


def test_the_extension_and_format_decide_the_storage(
    ricci: Command, rng: np.random.Generator
) -> None:
    a, b = thinned(rng, 6, 7), thinned(rng, 7, 5) * (1 + 2j)
    np.save("a.npy", a)
    save_sparse("a.mtx", a)
    save_sparse("b.mtx", b)
    for left, flags, storage in [
        ("a.mtx", [], "coordinate"),
        ("a.mtx", ["--format", "dense"], "array"),
        ("a.npy", [], "array"),
        ("a.npy", ["--format", "sparse"], "coordinate"),
    ]:
        ricci("einsum", "ij,jk->ik", left, "b.mtx", "-o", "c.mtx", *flags)
        assert_allclose(read("c.mtx", storage), a @ b, atol=1e-13)
        ricci("contract", "row k, k col -> col row", left, "b.mtx", "-o", "c.npy")
        assert_allclose(np.load("c.npy"), (a @ b).T, atol=1e-13)


def test_sums_and_differences(ricci: Command, rng: np.random.Generator) -> None:
    a, b = thinned(rng, 6, 7), thinned(rng, 6, 7)
    save_sparse("a.mtx", a)
    save_sparse("b.mtx", b)
    ricci("einsum", "ij->ij", "a.mtx", "--beta", "-1", "--c", "b.mtx", "-o", "c.mtx")
    assert_array_equal(read("c.mtx", "coordinate"), a - b)
    ricci("contract", "A(i,j)+=B(i,j)", "a.mtx", "b.mtx", "-o", "a.mtx")
    assert_array_equal(read("a.mtx", "coordinate"), a + b)
    refusal = ricci("contract", "A(j,i)=B(i,j)", "a.mtx", "b.mtx", "-o", "a.mtx", status=1).stderr
    assert "(6, 7)" in refusal
    refusal = ricci("map", "i j -> i j", "a.mtx", "-o", "a.mtx", status=1).stderr
    assert "map takes no sparse operand" in refusal
    assert_array_equal(read("a.mtx", "coordinate"), a + b)


def test_one_column_or_row_is_a_vector_where_the_pattern_says_so(
    ricci: Command, rng: np.random.Generator
) -> None:
    a, x, y = thinned(rng, 6, 7), thinned(rng, 7), rng.normal(size=6)
    save_sparse("a.mtx", a)
    scipy.io.mmwrite("y.mtx", y[:, None])
    scipy.io.mmwrite("column.mtx", x[:, None])
    save_sparse("row.mtx", x[None, :])
    lines = ["%%MatrixMarket vector array real general", "7", *map(repr, x.tolist())]
    Path("vector.mtx").write_text("\n".join(lines) + "\n")
    for name in ("column.mtx", "row.mtx", "vector.mtx"):
        ricci("einsum", "ij,j->i", "a.mtx", name, "--beta", "2", "--c", "y.mtx", "-o", "z.mtx")
        assert_allclose(read("z.mtx", "array"), (a @ x + 2 * y)[:, None], atol=1e-13)
    ricci("einsum", "ij,k->ijk", "column.mtx", "column.mtx", "-o", "z.npy")
    assert_array_equal(np.load("z.npy"), np.einsum("ij,k", x[:, None], x), strict=True)


def test_a_tensor_whose_last_rows_are_empty(ricci: Command, rng: np.random.Generator) -> None:
    t, b, c = thinned(rng, 4, 5, 6), rng.normal(size=(5, 3)), rng.normal(size=(6, 3))
    t[:, -1] = 0
    np.savetxt("t.tns", np.c_[np.argwhere(t) + 1, t[t != 0]], "%d %d %d %.17g")
    np.save("b.npy", b)
    np.save("c.npy", c)
    job = ["einsum", "ijk,jr,kr->ir", "t.tns", "b.npy", "c.npy", "-o", "m.npy"]
    assert "axis 'j' has extent 4" in ricci(*job, status=1).stderr
    ricci(*job, "--shape", "t.tns=4x5x6")
    assert_allclose(np.load("m.npy"), np.einsum("ijk,jr,kr->ir", t, b, c), atol=1e-13)
    ricci("einsum", "ijk,kr->rji", "t.tns", "c.npy", "-o", "u.tns")
    assert_allclose(read_tns("u.tns", 3, 5, 4), np.einsum("ijk,kr->rji", t, c), atol=1e-13)


@pytest.mark.parametrize("dtype", ["int64", "float32", "float64", "complex128"])
def test_convert_keeps_every_bit(ricci: Command, rng: np.random.Generator, dtype: str) -> None:
    a = (thinned(rng, 5, 4) * 2.0**60).astype(dtype)
    a[-1] = 0
    np.save("a.npy", a)
    ricci("convert", "a.npy", "-o", "dense.mtx")
    ricci("convert", "dense.mtx", "-o", "a.tns")
    ricci("convert", "a.tns", "-o", "sparse.mtx")
    ricci("convert", "sparse.mtx", "-o", "b.npy")
    assert_array_equal(np.load("b.npy"), a, strict=True)
    assert_array_equal(read("sparse.mtx", "coordinate").astype(dtype), a)


def test_convert_to_a_triangle_or_a_pattern(ricci: Command, rng: np.random.Generator) -> None:
    a = thinned(rng, 5, 5)
    np.save("a.npy", a)
    save_sparse("s.mtx", a - a.T)
    ricci("convert", "s.mtx", "--symmetry", "skew-symmetric", "-o", "t.mtx")
    assert scipy.io.mminfo("t.mtx")[5] == "skew-symmetric"
    assert_array_equal(read("t.mtx", "coordinate"), a - a.T)
    ricci("convert", "a.npy", "--pattern", "-o", "t.mtx")
    ricci("convert", "a.npy", "--symmetry", "symmetric", "-o", "t.mtx", status=1)
    assert_array_equal(read("t.mtx", "coordinate"), a != 0)


def test_convert_refuses_in_its_own_name(ricci: Command) -> None:
    Path("v.tns").write_text("3 0.5\n")
    assert "must end in .npy" in ricci("convert", "v.tns", "-o", "v.csv", status=2).stderr
    refused = ricci("convert", "v.tns", "--dtype", "int8", "-o", "v.mtx", status=1)
    assert refused.stderr.startswith("ricci: convert: a sparse result cannot be int8")
    assert files_here() == ["v.tns"]


def test_convert_keeps_a_long_vector_sparse(ricci: Command) -> None:
    Path("v.tns").write_text("3000000000000 0.5\n")
    ricci("convert", "v.tns", "-o", "v.mtx")
    assert Path("v.mtx").read_text().endswith("3000000000000 1 1\n3000000000000 1 0.5\n")


def test_a_sparse_intermediate_past_the_limit(ricci: Command, rng: np.random.Generator) -> None:
    save_sparse("a.mtx", thinned(rng, 40, 40))
    job = ["einsum", "ij,jk,kl", *["a.mtx"] * 3, "--memory-limit", "1KiB", "-o", "a.mtx"]
    message = ricci(*job, status=1).stderr
    assert message.startswith("ricci: under --memory-limit: einsum: this needs at least")
    assert message.endswith(" is 1024\n")


def test_dense_text_serves_every_verb(ricci: Command, rng: np.random.Generator) -> None:
    a = thinned(rng, 6, 4)
    scipy.io.mmwrite("a.mtx", a)
    ricci("rearrange", "(a b:2) c -> a (c b)", "a.mtx", "--format", "sparse", "-o", "b.mtx")
    assert_array_equal(read("b.mtx", "coordinate"), a.reshape(3, 2, 4).swapaxes(1, 2).reshape(3, 8))
    ricci("pack", "* c", "a.mtx", "a.mtx", "-o", "b.mtx")
    assert_array_equal(read("b.mtx", "array"), np.r_[a, a])


def test_a_huge_matrix_is_described_but_not_made_dense(ricci: Command) -> None:
    banner = "%%MatrixMarket matrix coordinate real symmetric"
    Path("a.mtx").write_text(f"{banner}\n100000000 100000000 2\n1 1 3\n7 2 4\n")
    Path("t.tns").write_text("2 1 3 0.5\n")
    assert ricci("info", "a.mtx", "t.tns").stdout == (
        "a.mtx: float64, shape (100000000, 100000000), sparse with 3 entries, "
        "Matrix Market coordinate real symmetric\n"
        "t.tns: float64, shape (2, 1, 3), sparse with 1 entry, FROSTT\n"
    )
    assert "sparse" in ricci("explain", "ij,jk->ik", "a.mtx", "a.mtx").stdout
    ricci("einsum", "ij,ji->", "a.mtx", "a.mtx", "-o", "trace.npy")
    assert np.load("trace.npy") == 41
    for output in (["a.npy"], ["b.mtx", "--format", "dense"]):
        assert "80000000000000" in ricci("convert", "a.mtx", "-o", *output, status=1).stderr
    assert files_here() == ["a.mtx", "t.tns", "trace.npy"]
