"""Making sparse tensors, and getting their elements back."""

import copy
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp

import ricci
from oracle import DTYPES, assert_holds, assert_same, mostly_zeros, random_array
from ricci.sparse import Assembly, Builder, SparseTensor, from_dense, from_scipy, from_triplets

DENSE = mostly_zeros((7, 5))
FORMATS = ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"]


def state_of(matrix: Any) -> str:
    return repr(vars(matrix))


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_of_scipy_comes_in_unaltered(format: str, kind: str) -> None:
    matrix = getattr(sp, f"{format}_{kind}")(DENSE)
    before = state_of(matrix)
    tensor = from_scipy(matrix)
    assert state_of(matrix) == before
    assert tensor.format == ("csc" if format == "csc" else "csr")
    assert_holds(tensor, DENSE)


@pytest.mark.parametrize("shape", [(9,), (4, 3, 5), (2, 0, 3)])
def test_other_ranks_go_both_ways(shape: tuple[int, ...]) -> None:
    dense = mostly_zeros(shape, "complex64")
    tensor = from_scipy(sp.coo_array(dense))
    assert_holds(tensor, dense)
    assert_same(tensor.to_scipy().toarray(), dense)
    if len(shape) == 1:
        assert_holds(from_scipy(sp.csr_array(dense)), dense)


@pytest.mark.parametrize("index_dtype", [np.int32, np.int64])
@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_array])
def test_a_canonical_matrix_is_wrapped_and_never_written(kind: Any, index_dtype: Any) -> None:
    matrix = kind(DENSE)
    matrix.indices = matrix.indices.astype(index_dtype)
    matrix.indptr = matrix.indptr.astype(index_dtype)
    tensor, own = from_scipy(matrix), from_scipy(matrix, copy=True)
    assert np.shares_memory(tensor.values, matrix.data)
    assert np.shares_memory(tensor.indices, matrix.indices)
    total = tensor + 0
    matrix.data *= 2
    assert_holds(total, DENSE)
    assert_holds(tensor, 2 * DENSE)
    assert_holds(own, DENSE)
    tensor[tuple(np.argwhere(DENSE)[0])] = 99
    assert_same(matrix.toarray(), 2 * DENSE)


def test_unsorted_and_repeated_indices() -> None:
    matrix = sp.csr_array(([1.0, 2.0, 4.0, 8.0], [2, 0, 2, 1], [0, 3, 4]), (2, 3))
    before = state_of(matrix)
    assert_holds(from_scipy(matrix), np.array([[2.0, 0, 5], [0, 8, 0]]))
    assert state_of(matrix) == before
    matrix.indices[1] = 3
    with pytest.raises(ricci.Error, match="index 3 at position 1 is out of range"):
        from_scipy(matrix)


def test_repeated_entries_of_bool_stay_true() -> None:
    compressed = sp.csr_array(([True, True, False, True], [2, 2, 0, 1], [0, 3, 4]), (2, 3))
    vector = sp.coo_array(([True, True], ([1, 1],)), (3,))
    for matrix in (compressed, compressed.tocoo(), vector):
        assert_same(from_scipy(matrix).to_dense(), matrix.toarray().astype("int64"))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128", "int64"])
@pytest.mark.parametrize(
    ("shape", "format"),
    [
        *(((7, 5), format) for format in ("csr", "csc", "coo")),
        *((shape, "coo") for shape in ((), (9,), (4, 0, 3), (4, 2, 3))),
    ],
)
def test_pickles_keep_the_format_and_explicit_zeros(
    shape: tuple[int, ...], format: Any, dtype: str
) -> None:
    dense = mostly_zeros(shape, dtype)
    for factor in (1, 0):
        tensor = from_dense(dense, format=format) * factor
        restored = pickle.loads(pickle.dumps(tensor))
        assert repr(restored) == repr(tensor)
        assert_same(restored.to_dense(), np.asarray(dense * factor))


def test_arrays_are_read_only_and_keep_their_storage() -> None:
    matrix = sp.csr_array(DENSE)
    matrix.data = matrix.data.copy()
    watcher, tensor = weakref.ref(matrix.data), from_scipy(matrix)
    values, expected = tensor.values, matrix.data.copy()
    for part in (values, tensor.indices, tensor.offsets, *tensor.coordinates):
        assert not part.flags.writeable
    with pytest.raises(ValueError, match="WRITEABLE"):
        values.flags.writeable = True
    tensor[0, 0] = 99
    del matrix, tensor, part
    gc.collect()
    assert_same(values, expected)
    del values
    assert watcher() is None


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_to_scipy_copies_unless_told_not_to(format: Any) -> None:
    tensor = from_dense(DENSE, format=format)
    matrix, shared = tensor.to_scipy(), tensor.to_scipy(copy=False)
    assert type(matrix) is getattr(sp, f"{format}_array")
    assert_same(matrix.toarray(), DENSE)
    matrix.data[0] = 0
    matrix.eliminate_zeros()
    assert_holds(tensor, DENSE)
    assert np.shares_memory(shared.data, tensor.values)
    assert not shared.data.flags.writeable


@pytest.mark.parametrize("dtype", DTYPES)
def test_values_are_stored_in_five_dtypes(dtype: str) -> None:
    dense = mostly_zeros((6, 4), dtype)
    stored = "int64" if dense.dtype.kind in "bui" else np.promote_types(dtype, "float32")
    rows, columns = np.nonzero(dense)
    swapped = dense[rows, columns].astype(dense.dtype.newbyteorder())
    assert_holds(from_triplets(rows.astype("u1"), columns, swapped, (6, 4)), dense.astype(stored))
    assert_same(from_dense(dense).to_dense(), dense.astype(stored))


def test_duplicate_triplets_are_summed_and_zeros_kept() -> None:
    rows, columns, values = np.array([0, 1, 1]), np.array([1, 0, 0]), np.ones(3)
    tensor = from_triplets(rows, columns, values, (2, 2))
    assert (tensor.nnz, tensor[1, 0]) == (2, 2)
    assert (rows.tolist(), columns.tolist(), values.tolist()) == ([0, 1, 1], [1, 0, 0], [1, 1, 1])
    assert from_triplets([0, 0, 1], [0, 0, 1], [1, -1, 0], (2, 2)).nnz == 2
    assert from_triplets([], [], [], (2, 2)).nnz == 0
    assert_holds(from_triplets([0, 0], [1, 1], 1.5, (1, 2)), np.array([[0, 3.0]]))


@pytest.mark.parametrize("extent", [10**6, 2**40])
def test_rows_times_columns_past_32_bits(extent: int) -> None:
    # The first two are 2^32 apart in a matrix of a million columns.
    rows, columns = [0, 4294, extent - 1], [0, 967_296, extent - 1]
    tensor = from_triplets(rows, columns, [1.0, 2.0, 3.0], (extent, extent))
    assert [x.tolist() for x in tensor.coordinates] == [rows, columns]
    assert tensor.coordinates[1].dtype == (np.int32 if extent < 2**31 else np.int64)
    assert tensor.to_scipy().nnz == 3


def test_elements_are_read_and_written() -> None:
    tensor, expected = SparseTensor((3, 4, 2), "float32"), np.zeros((3, 4, 2), "float32")
    for element, value in (((2, 0, 1), 1.5), ((0, -1, 0), 2), ((2, 0, -1), 3), ((1, 1, 1), 0)):
        before, snapshot = expected.copy(), copy.copy(tensor)
        tensor[element] = expected[element] = value
        assert_holds(snapshot, before)
    assert_holds(tensor, expected)
    assert_holds(copy.deepcopy(tensor), expected)
    assert_same(tensor[2, 0, 1], np.float32(3))
    assert_same(tensor[0, 0, 0], np.float32(0))
    assert repr(tensor) == "<SparseTensor of shape (3, 4, 2), float32, coo, nnz 3>"
    assert "(2, 0, 1)" in str(tensor)
    for outside in ((3, 0, 0), (0, -5, 0), (0, 0)):
        with pytest.raises(IndexError, match=r"shape \(3, 4, 2\)"):
            tensor[outside]
    with pytest.raises(TypeError, match="integers only"):
        tensor[0, :, 0]  # type: ignore[index]
    with pytest.raises(TypeError):
        tensor[0, 0, 0] = 1j


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.sin,
        list,
        lambda a: np.array([a, a]),
        lambda a: np.asarray(a, dtype=object),
        lambda a: ricci.rearrange(a, "i j -> j i"),
        lambda a: ricci.rearrange(a.to_scipy(), "i j -> j i"),
        lambda a: ricci.map("i j -> j i", a),
        lambda a: ricci.stack([a.to_scipy()] * 2),
        lambda a: ricci.einsum("ij->ij", DENSE, out=a),
    ],
)
def test_nothing_makes_it_dense_unasked(convert: Any) -> None:
    with pytest.raises(TypeError):
        convert(from_dense(DENSE))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"rows": [0, 2]}, ricci.Error, "index 2 at position 1 .* axis 0"),
        ({"columns": [-1, 0]}, ricci.Error, "index -1 at position 0 .* axis 1"),
        ({"rows": [0.0, 1.0]}, TypeError, "float64"),
        ({"rows": [0]}, ricci.Error, "2 triplets, but 1 indices for axis 0"),
        ({"rows": [[0, 1]]}, ricci.Error, r"axis 0 must have one axis, but has shape \(1, 2\)"),
        ({"values": ["a", "b"]}, TypeError, "dtype"),
        ({"shape": (2, -3)}, ricci.Error, "-3"),
        ({"shape": (2**70, 3)}, ricci.Error, "out of range"),
        ({"shape": None}, TypeError, "from_triplets: shape must be a tuple of integers"),
        ({"shape": (2, 3, 4)}, ricci.Error, "needs 3 lists"),
        ({"format": "lil"}, ricci.Error, "format must be one of"),
    ],
)
def test_bad_triplets(change: dict[str, Any], error: type[Exception], message: str) -> None:
    arguments: dict[str, Any] = {
        "rows": [0, 1],
        "columns": [2, 0],
        "values": [1, 2],
        "shape": (2, 3),
    }
    with pytest.raises(error, match=message):
        from_triplets(**(arguments | change))


def test_reassembly_takes_only_values() -> None:
    coordinates = np.random.default_rng(0).integers(5, size=(3, 200))
    matrix = Assembly(coordinates[0], coordinates[1], (5, 6), format="csc")
    tensor = Assembly.from_coordinates(coordinates, (5, 6, 7))
    for dtype in ("float64", "complex64"):
        values, expected = random_array((200,), dtype), np.zeros((5, 6, 7), dtype)
        np.add.at(expected, tuple(coordinates), values)
        assert_holds(ricci.sparse.from_coordinates(coordinates, values, (5, 6, 7)), expected)
        assert_holds(tensor(values), expected)
        assert_holds(matrix(values), expected.sum(2))
    assert (matrix.triplets, matrix.nnz, matrix.shape) == (200, 25, (5, 6))
    with pytest.raises(ricci.Error, match="200 triplets, but there are 199"):
        matrix(np.ones(199))


def test_a_builder_grows_prints_and_is_reused() -> None:
    builder = Builder((3, 4), capacity=1)
    builder.add(2, 3, 1.5)
    builder.add([0, 2], [1, 3], [2, 4])
    builder.add_block([1, 0], [1], [[8], [16]])
    with pytest.raises(ricci.Error):
        builder.add([0, 3], [0, 0], 1)
    assert len(builder) == 5
    assert "1.5" in str(builder)
    assert_holds(builder.build(), np.array([[0, 18, 0, 0], [0, 8, 0, 0], [0, 0, 0, 5.5]]))
    assert builder.assembly()([1, 2, 4, 8, 16]).values.tolist() == [18, 8, 5]
    builder.clear()
    builder.add(0, 0, 0)
    assert builder.build(format="coo").nnz == 1


def test_threads_fill_and_read_a_builder_at_once() -> None:
    builder = Builder((40, 30), "int64")
    triplets = np.random.default_rng(0).integers(30, size=(8, 3, 20_000))

    def fill(part: Any) -> None:
        builder.add(*part[:, 100:])
        assert builder.build().nnz == 900
        for row, column, value in part[:, :100].T:
            builder.add(row, column, value)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, triplets))
    expected = np.zeros((40, 30), np.int64)
    np.add.at(expected, (triplets[:, 0], triplets[:, 1]), triplets[:, 2])
    assert_holds(builder.build(), expected)
