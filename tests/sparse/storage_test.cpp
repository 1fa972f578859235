#include <Eigen/SparseCore>
#include <sstream>

#include "model.hpp"

namespace ricci::test {
namespace {

/// A 3 x 4 matrix in a caller's arrays.
template <class I>
struct Arrays {
  sparse::Compressed compressed() const { return {Format::csr, 3, 4, offsets, indices, values}; }

  std::vector<I> offsets = {0, 2, 2, 3};
  std::vector<I> indices = {1, 3, 0};
  std::vector<double> values = {1, 0, 3};
};

const Model three_entries = {{3, 4}, {{{0, 1}, 1}, {{0, 3}, 0}, {{2, 0}, 3}}};

TEST(SparseWrap, BorrowsCanonicalArraysAndKeepsTheirOwner) {
  auto owner = std::make_shared<Arrays<Index>>();
  const std::weak_ptr<Arrays<Index>> watch = owner;
  SparseTensor a = sparse::wrap(owner->compressed(), owner);
  EXPECT_EQ(a.values().data, owner->values.data());
  EXPECT_EQ(a.indices().data, owner->indices.data());
  EXPECT_EQ(a.index_dtype(), DType::int64);
  SparseTensor written = a;
  written.set({0, 1}, 9);
  EXPECT_EQ(owner->values[0], 1);
  owner.reset();
  expect_holds(a, three_entries);
  a = {};
  EXPECT_TRUE(watch.expired());
  EXPECT_EQ(written.get<double>({0, 1}), 9);
}

TEST(SparseWrap, SeesNewValuesAndRefusesANewPattern) {
  Arrays<int> arrays;
  const SparseTensor a = sparse::wrap(arrays.compressed());
  const SparseTensor view = sparse::transpose(a);
  const std::vector results = {1 * a,
                               a + 0 * a,
                               sparse::with_format(a, Format::coo),
                               sparse::drop_zeros(a) + 0 * a,
                               sparse::with_index_dtype(a, DType::int64),
                               sparse::clone(a)};
  arrays.values[0] = 5;
  EXPECT_EQ(view.get<double>({1, 0}), 5);
  // What SciPy's eliminate_zeros does.
  arrays.offsets[1] = arrays.offsets[2] = 1;
  arrays.offsets[3] = 2;
  arrays.indices[1] = 0;
  EXPECT_THAT(refusal_of([&] { a + a; }),
              HasSubstr("had 3 entries, but its owner has changed that to 2"));
  EXPECT_THAT(refusal_of([&] { sparse::to_dense(view); }), HasSubstr("wrap it again"));
  for (const SparseTensor& result : results) expect_holds(result, three_entries);
}

TEST(SparseWrap, CopiesWhatIsNotCanonical) {
  const Arrays<int> untidy = {{0, 3, 3, 4}, {3, 1, 3, 0}, {2, 1, -2, 3}};
  expect_holds(sparse::wrap(untidy.compressed()), three_entries);
  EXPECT_THAT(untidy.indices, testing::ElementsAre(3, 1, 3, 0));
  const Arrays<std::uint8_t> narrow;
  expect_holds(sparse::wrap(narrow.compressed()), three_entries);
  EXPECT_FALSE(sparse::wrap(narrow.compressed()).is_borrowed());

  Shape rows = {0, 0, 2};
  const Shape columns = {1, 3, 0};
  const std::vector<sparse::ArrayView> lists = {rows, columns};
  EXPECT_EQ(sparse::wrap(lists, narrow.values, {3, 4}).coordinates(0).data, rows.data());
  rows[0] = 1;
  expect_holds(sparse::wrap(lists, narrow.values, {3, 4}),
               {{3, 4}, {{{0, 3}, 0}, {{1, 1}, 1}, {{2, 0}, 3}}});
}

TEST(SparseWrap, RefusesBadArrays) {
  const auto fault = [](const Arrays<int>& arrays) {
    return refusal_of([&] { sparse::wrap(arrays.compressed()); });
  };
  EXPECT_THAT(fault({.offsets = {1, 2, 2, 3}}), HasSubstr("first offset is 1"));
  EXPECT_THAT(fault({.offsets = {0, 9, 2, 3}}), HasSubstr("fall from 9 to 2 at position 2"));
  EXPECT_THAT(fault({.offsets = {0, 2, 2, 4}}), HasSubstr("last offset is 4, but there are 3"));
  EXPECT_THAT(fault({.offsets = {0, 2, 3}}), HasSubstr("one offset more than 3, but there are 3"));
  EXPECT_THAT(fault({.indices = {1, 4, 0}}), HasSubstr("index 4 at position 1 is out of range"));
  EXPECT_THAT(fault({.indices = {1, 3, -1}}), HasSubstr("index -1 at position 2"));
}

template <int Order>
void check_eigen() {
  using Matrix = Eigen::SparseMatrix<double, Order>;
  Matrix matrix(3, 4);
  matrix.insert(2, 0) = 3;
  matrix.insert(0, 3) = 0;
  matrix.insert(0, 1) = 1;
  expect_holds(sparse::from_eigen(matrix), three_entries);
  EXPECT_FALSE(matrix.isCompressed());
  matrix.makeCompressed();
  const SparseTensor a = sparse::from_eigen(matrix);
  EXPECT_EQ(a.values().data, matrix.valuePtr());
  const auto map = sparse::as_eigen<Eigen::Map<const Matrix>>(a);
  EXPECT_EQ(map.coeff(2, 0), 3);
  EXPECT_EQ(sparse::from_eigen(map).indices().data, matrix.innerIndexPtr());
  expect_holds(sparse::transpose(sparse::from_eigen(matrix.transpose())), three_entries);
  const SparseTensor panel = sparse::from_eigen(matrix.innerVectors(1, 2));
  expect_holds(panel, Order == Eigen::RowMajor ? Model{{2, 4}, {{{1, 0}, 3}}}
                                               : Model{{3, 2}, {{{0, 0}, 1}}});
  const SparseTensor taken = sparse::from_eigen(Matrix(matrix));
  expect_holds(taken, three_entries);
  const SparseTensor other = sparse::transpose(a);
  EXPECT_THAT(refusal_of([&] { sparse::as_eigen<Eigen::Map<const Matrix>>(other); }),
              HasSubstr("with_format"));
}

TEST(SparseWrap, GoesToAndFromEigen) {
  check_eigen<Eigen::RowMajor>();
  check_eigen<Eigen::ColMajor>();
  Eigen::SparseVector<double> vector(5);
  vector.insert(3) = 2;
  expect_holds(sparse::from_eigen(vector), {{5, 1}, {{{3, 0}, 2}}});
}

TEST(SparseWrap, TakesDenseOperandsFromEigen) {
  const Eigen::Vector2i ends(0, 2);
  sparse::Builder builder(DType::float64, {3, 3});
  builder.add_block(ends, ends, Eigen::Matrix2d{{1, 2}, {3, 4}});
  const SparseTensor a = builder.build();
  const Eigen::Vector3d x(1, 10, 100);
  Eigen::Vector3d y;
  sparse::matmul_into(y, a, a * x);
  EXPECT_THAT(std::vector(y.data(), y.data() + 3), testing::ElementsAre(1007, 0, 2215));
}

TEST(SparseTensor, SetsElementsAsAValue) {
  for_seeds(30, [](Dice& dice) {
    const Shape extents = dice.extents(dice.among({0, 1, 2, 2, 3}), true);
    const SparseTensor original = dice.tensor(extents, 20);
    const Model before = model_of(original);
    SparseTensor a = original;
    Model expected = before;
    for (const auto& [element, value] : dice.triplets(extents, 10, a.dtype()).sum.entries) {
      a.set(element, value);
      expected.entries[element] = value;
    }
    expect_holds(a, expected);
    expect_holds(original, before);
  });
  SparseTensor a = sparse::identity(2);
  const void* own = a.values().data;
  EXPECT_EQ(a.write_values<double>().data(), own);
  EXPECT_THAT(refusal_of([&] { a.set({2, 0}, 1); }),
              HasSubstr("shape (2, 2) has no element (2, 0)"));
  EXPECT_THAT(refusal_of([&] { a.get({0}); }), HasSubstr("has no element (0)"));
  EXPECT_THAT(refusal_of<DTypeError>([&] { a.set({0, 1}, Number(0, 1)); }),
              HasSubstr("float64 cannot hold"));
  EXPECT_EQ(a.entries(), 2);
}

TEST(SparseTensor, Prints) {
  const Arrays<int> arrays;
  EXPECT_EQ((std::ostringstream() << sparse::transpose(sparse::wrap(arrays.compressed()))).str(),
            "shape (4, 3), float64, csc, 3 entries\n  (1, 0)  1\n  (3, 0)  0\n  (0, 2)  3");
  EXPECT_THAT(to_string(sparse::identity(100)), HasSubstr("(9, 9)  1\n  ...\n  (90, 90)  1"));
}

}  // namespace
}  // namespace ricci::test
