// The forms in which C++ calls with sparse operands are written, and their refusals.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <Eigen/SparseCore>
#include <cmath>
#include <limits>
#include <sstream>
#include <type_traits>

#include "sparse_einsum/case.hpp"
#include "support/refusal.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;

constexpr double infinity = std::numeric_limits<double>::infinity();

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a statement.
#define EXPECT_REFUSED(call, text) EXPECT_THAT(refusal_of([&] { call; }), testing::HasSubstr(text))

std::vector<Value> values_of(const Operand& tensor) { return table_of(tensor).values; }

class SparseEinsumCalls : public testing::Test {
 protected:
  const SparseTensor a = sparse::from_dense(Tensor<double, 2, 3>::of({1, 0, 2, 0, 0, 3}));
  const SparseTensor square = sparse::from_dense(Tensor<double, 2, 2>::of({1, 2, 0, 3}));
  const Tensor<double, 3> x = Tensor<double, 3>::of({4, 5, 6});
};

TEST_F(SparseEinsumCalls, EveryFormTakesSparseOperands) {
  static_assert(std::is_same_v<decltype(einsum("ij,j", a, x)), MixedTensor>);
  static_assert(std::is_same_v<decltype(einsum<"ij,j">(conj(a), x)), MixedTensor>);
  static_assert(std::is_same_v<decltype(einsum("j,j", x, x)), AnyTensor>);
  const auto product = ElementsAre(16.0, 18.0);
  EXPECT_THAT(values_of(einsum("ij,j", a, x)), product);
  EXPECT_THAT(values_of(einsum<"...j,j">(a, x)), product);
  EXPECT_THAT(values_of(einsum(a, x, "row k, k -> row")), product);
  EXPECT_THAT(values_of(contract<"row k, k -> row">(a, x)), product);
  EXPECT_THAT(values_of(einsum("ij,j", std::vector<Operand>{a, x})), product);
  EXPECT_THAT(values_of(einsum("ij,kj->ik", std::vector{a, a})), ElementsAre(5.0, 6.0, 6.0, 9.0));
  EXPECT_THAT(values_of(einsum("ij,", a, 2)), ElementsAre(2.0, 0.0, 4.0, 0.0, 0.0, 6.0));

  Tensor<double, 2> y;
  einsum_into<"ij,j">(y, a, x);
  contract<"Y(i)+=A(i,j)*X(j)">(y, a, x);
  contract("Y(i)+=A(i,j)*X(j)", y, a, x);
  EXPECT_THAT(y, ElementsAre(48, 54));
  EXPECT_THAT((cast<Tensor<double, 2>>(einsum("ij,j", a, x))), ElementsAre(16, 18));
  EXPECT_THAT(einsum<"i,j">({.beta = 1, .c = a}, y, Tensor<double, 3>()),
              ElementsAre(1, 0, 2, 0, 0, 3));
}

TEST_F(SparseEinsumCalls, AResultIsOneKindOrTheOther) {
  const MixedTensor dense = einsum("ij,j", a, x);
  const MixedTensor sparse = einsum("ij->ji", a);
  EXPECT_EQ(dense.format(), Format::dense);
  EXPECT_EQ(sparse.format(), Format::csr);
  EXPECT_THAT(sparse.extents(), ElementsAre(3, 2));
  EXPECT_THAT(values_of(einsum("ji,i", sparse, dense)), ElementsAre(16.0, 0.0, 86.0));
  EXPECT_REFUSED(dense.sparse(), "it is dense, but was taken as sparse");
  EXPECT_REFUSED(sparse.dense(), "it is sparse, but was taken as dense");
  EXPECT_REFUSED(MixedTensor().dtype(), "null");
  std::ostringstream text;
  text << dense << sparse;
  EXPECT_EQ(text.str(), to_string(dense.dense()) + to_string(sparse.sparse()));
  EXPECT_EQ(values_of(AnyTensor(Operand(a))), values_of(a));
}

TEST_F(SparseEinsumCalls, ASparseOutputKeepsItsFormatAndDType) {
  SparseTensor out(DType::float32, {2, 2}, Format::csc);
  einsum_into("ij,kj->ik", out, a, a);
  contract<"D(i,k)+=L(i,j)*R(j,k)">(out, square, square);
  EXPECT_THAT(values_of(out), ElementsAre(6.0, 14.0, 6.0, 18.0));
  contract("D(i,j)=L(j,i)", out, out);
  einsum_into<"i->ii">({.alpha = 2, .beta = -1}, out, Tensor<int, 2>::of({1, 2}));
  EXPECT_THAT(values_of(out), ElementsAre(-4.0, -6.0, -14.0, -14.0));
  EXPECT_EQ(out.format(), Format::csc);
  EXPECT_EQ(out.dtype(), DType::float32);

  EXPECT_REFUSED(einsum_into("ij->ij", out, a),
                 "the result has shape (2, 3), but the output has shape (2, 2)");
  EXPECT_REFUSED(einsum_into("ij,", out, square, Value(0, 1)), "an output of float32 cannot hold");
  EXPECT_REFUSED(einsum_into({.format = Format::coo}, "ij", out, square), "keeps its own format");
  EXPECT_EQ(out.get<double>({0, 0}), -4);
}

TEST_F(SparseEinsumCalls, EigenMatricesAndVectorsAreOperands) {
  Eigen::SparseMatrix<Value> matrix(2, 3);
  matrix.insert(0, 2) = {0, 2};
  matrix.insert(1, 0) = 3;
  Eigen::SparseVector<double> vector(3);
  vector.insert(2) = 5;
  EXPECT_THAT(values_of(einsum<"ij,j">(matrix, x)), ElementsAre(Value(0, 12), 12.0));
  EXPECT_THAT(values_of(einsum("ij,j", ricci::conj(matrix), vector)),
              ElementsAre(Value(0, -10), 0.0));
  EXPECT_THAT(values_of(einsum(matrix.transpose(), x, "k i, k -> i")),
              ElementsAre(Value(0, 12), 12.0));

  matrix.makeCompressed();
  const SparseTensor copy = einsum("ij->ij", matrix);
  const SparseTensor flipped = einsum("ij->ji", matrix);
  matrix.valuePtr()[0] = 7;
  matrix.innerIndexPtr()[0] = 0;
  EXPECT_EQ(copy.get<Value>({1, 0}), 3.0);
  EXPECT_EQ(flipped.get<Value>({0, 1}), 3.0);
}

TEST_F(SparseEinsumCalls, AnOutputMayOverlapAnInput) {
  auto y = Tensor<double, 2>::of({1, 10});
  einsum_into({.beta = 1}, "ij,j->i", y, square, y);
  EXPECT_THAT(y, ElementsAre(22, 40));
  einsum_into("i,ij,j->j", y, y, square, y);
  EXPECT_THAT(y, ElementsAre(22 * 22, 164 * 40));

  SparseTensor own = sparse::clone(square);
  const View<double, 2> values(own.write_values<double>().data() + 1);
  einsum_into("ij,i->j", values, own, Tensor<double, 2>::of({10, 100}));
  EXPECT_EQ(values(0), 10);
  EXPECT_EQ(values(1), 320);
}

TEST_F(SparseEinsumCalls, InfinityDoesNotPassThroughAbsentEntries) {
  // Column 1 of `a` is empty, so the intermediate of either order lacks it.
  const auto left = Tensor<double, 2>::of({1, 1});
  const auto right = Tensor<double, 3, 2>::of({1, 1, infinity, NAN, 1, 2});
  for (const Path& path : {Path{{0, 1}, {0, 1}}, Path{{1, 2}, {0, 1}}, Path{{0, 2}, {0, 1}}}) {
    EXPECT_THAT(values_of(einsum({.optimize = path}, "i,ij,jk->k", left, a, right)),
                ElementsAre(6.0, 11.0));
  }
  // A stored zero is not absent.
  SparseTensor stored = a;
  stored.set({0, 1}, 0);
  EXPECT_TRUE(std::isnan(einsum("ij,jk", stored, right).dense().read<double>()(0, 0)));
}

TEST_F(SparseEinsumCalls, AGivenDTypeRoundsTheOperandsAndTheResult) {
  const SparseTensor odd = sparse::from_dense(Tensor<double, 1, 3>::of({2049, 0, 100.7}));
  const auto ones = Tensor<double, 3>::of({1, 1, 2.5});
  const auto with = [&](DType dtype) {
    const MixedTensor result = einsum({.dtype = dtype}, "ij,j", odd, ones);
    EXPECT_EQ(result.dtype(), dtype);
    return values_of(result)[0].real();
  };
  EXPECT_EQ(with(DType::int64), 2249);
  EXPECT_EQ(with(DType::uint8), 201);
  EXPECT_EQ(with(DType::boolean), 1);
  EXPECT_EQ(with(DType::float16), 2300);
  EXPECT_THAT(refusal_of<DTypeError>([&] { einsum({.dtype = DType::int8}, "ij->ji", a); }),
              testing::HasSubstr("a sparse result cannot be int8; set dtype to int64"));
}

TEST_F(SparseEinsumCalls, APlanServesOtherPatternsAndFormats) {
  const SparsePlan made = plan("ij,j->i", a, x);
  Tensor<double, 2> y;
  const SparseTensor other =
      sparse::from_dense(Tensor<double, 2, 3>::of({0, 1, 0, 0, 0, 0}), {.format = Format::csc});
  made.run(y, {other, x});
  EXPECT_THAT(y, ElementsAre(5, 0));
  EXPECT_EQ(plan("ij,kj->ik", a, a).run({a, other}).entries(), 0);
  EXPECT_EQ(&made.result_layout(), &plan("ij,j->i", a, x).result_layout());

  const Tensor<double, 2, 3> dense;
  EXPECT_REFUSED(made.run(y, {square, x}),
                 "operand 1 is sparse float64, shape (2, 2), but the plan was made for sparse "
                 "float64, shape (2, 3)");
  EXPECT_REFUSED(made.run(y, {dense, x}), "but the plan was made for sparse");
  EXPECT_REFUSED(made.run(y, {a}), "made for 2 operands, but was given 1");
  EXPECT_REFUSED(made.run({a, x}), "its run needs an output");
  EXPECT_REFUSED(plan("ij", a).run(y, {a}), "its run takes no output");
  EXPECT_REFUSED(plan("ij,j->i", dense, x).run(y, {a, x}), "operand 1 is sparse");
}

TEST_F(SparseEinsumCalls, RefusalsNameTheCause) {
  Tensor<double, 2, 3> out;
  EXPECT_REFUSED(einsum("ij,jk->ik", a, a),
                 "axis 'j' has extent 3 in operand 1, shape (2, 3), but 2 in operand 2");
  EXPECT_REFUSED(einsum({.format = Format::csr}, "ij,j", a, x), "csr and csc hold matrices");
  EXPECT_REFUSED(einsum({.beta = 1}, "ij", a), "beta is not 0");
  EXPECT_REFUSED(einsum({.beta = 1}, "ij,j", a, x), "beta is not 0");
  EXPECT_REFUSED(einsum({.alpha = Value(0, 1)}, "ij", a), "does not fit the compute dtype");
  EXPECT_REFUSED(einsum({.optimize = Path{{0, 2}}}, "ij,j", a, x), "names position 2");
  EXPECT_REFUSED(einsum_into({.format = Format::csr}, "ij", out, a), "but the output is dense");
  EXPECT_REFUSED(einsum({.format = Format::sparse}, "i,j", x, x),
                 "write it to a SparseTensor with einsum_into");
  EXPECT_REFUSED(einsum("ij", Operand(a)), "the result is sparse");
  EXPECT_REFUSED(einsum("ij", SparseTensor()), "null");

  Operand stale = a;
  stale.layout.extents[1] = 4;
  EXPECT_REFUSED(einsum("ij->i", stale), "but its sparse tensor is float64, shape (2, 3)");

  const char* const only = "only einsum and contract take sparse tensors";
  EXPECT_REFUSED(rearrange("i j -> j i", a), only);
  EXPECT_REFUSED(reduce("i j -> j", a, Reducer::max), only);
  EXPECT_REFUSED(map_into("i j, j -> i j", out, a, x), only);
  EXPECT_REFUSED(rearrange({.format = Format::sparse}, "i -> i", x), only);
  EXPECT_REFUSED(rearrange("n i j -> i n j", std::vector{a, a}), "is sparse");
  EXPECT_REFUSED(rearrange_view("i j -> j i", a), "is sparse");
  EXPECT_REFUSED(cast<float>(a), "is sparse");
  EXPECT_REFUSED((cast<View<const double, 2, 3>>(Operand(a))), "sparse");
  EXPECT_REFUSED(pack("i *", a, a), "is sparse");
  EXPECT_REFUSED(concatenate(0, a, a), "is sparse");
}

}  // namespace
}  // namespace ricci::test
