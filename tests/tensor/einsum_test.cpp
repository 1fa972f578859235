#include <complex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "values.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;
using Complex = std::complex<double>;
using Matrix = Tensor<Complex, dyn, dyn>;

template <notation::Text Pattern, class... Xs>
using Result = decltype(einsum<Pattern>(std::declval<Xs>()...));

static_assert(std::is_same_v<Result<"ij,jk", Tensor<float, 2, 3>, View<const double, 3, dyn>>,
                             Tensor<double, 2, dyn>>);
static_assert(std::is_same_v<Result<"ij,ij->ij", Tensor<int, 1, 3>, Tensor<int, dyn, dyn>>,
                             Tensor<int, dyn, 3>>);
static_assert(std::is_same_v<Result<"i,i", Tensor<std::int8_t, 2>, Tensor<std::uint8_t, 2>>,
                             Tensor<std::int16_t>>);
static_assert(std::is_same_v<Result<",", float16, bfloat16>, Tensor<float>>);
static_assert(std::is_same_v<Result<"i,i", Tensor<int, 2>, AnyTensor>, AnyTensor>);
static_assert(!OperandList<std::vector<double>> && !OperandList<std::string>);

/// `alpha * a * b + beta * c` by definition.
Matrix expected(const Matrix& a, const Matrix& b, Complex alpha = 1, Complex beta = 0,
                const Matrix* c = nullptr) {
  Matrix d(a.extent(0), b.extent(1));
  for (Index i = 0; i < d.extent(0); ++i) {
    for (Index k = 0; k < d.extent(1); ++k) {
      for (Index j = 0; j < a.extent(1); ++j) d(i, k) += alpha * a(i, j) * b(j, k);
      if (c != nullptr) d(i, k) += beta * (*c)(i, k);
    }
  }
  return d;
}

Matrix conjugate_of(Matrix matrix) {
  for (Complex& element : matrix) element = std::conj(element);
  return matrix;
}

class Einsum : public testing::Test {
 protected:
  const Matrix a = random_filled(Matrix(4, 3), 1);
  const Matrix b = random_filled(Matrix(3, 5), 2);
  const Matrix c = random_filled(Matrix(4, 5), 3);
  Matrix d = c;
};

TEST_F(Einsum, AllFormsAgreeWithTheDefinition) {
  const Matrix product = expected(a, b);
  EXPECT_EQ(einsum<"ij,jk->ik">(a, b), product);
  EXPECT_EQ(cast<Matrix>(einsum("ij,jk->ik", a, b.view())), product);
  EXPECT_EQ(cast<Matrix>(einsum<"ij,jk->ik">(AnyTensor(a), b)), product);
  einsum_into<"ij,jk->ik">(d, a, b);
  EXPECT_EQ(d, product);
  AnyTensor any(c);
  einsum_into("ij,jk->ik", any, a, b);
  EXPECT_EQ(cast<Matrix>(any), product);
}

TEST_F(Einsum, TakesOptions) {
  const Options options{.alpha = Complex(2, 1), .beta = -3, .c = c};
  const Matrix scaled = expected(a, b, {2, 1}, -3, &c);
  EXPECT_EQ(einsum<"ij,jk->ik">(options, a, b), scaled);
  EXPECT_EQ(cast<Matrix>(einsum(options, "ij,jk->ik", a, b)), scaled);
  einsum_into<"ij,jk->ik">({.alpha = Complex(2, 1), .beta = -3}, d, a, b);
  EXPECT_EQ(d, scaled);
  einsum_into({.beta = 1.0, .c = conj(c)}, "ij,jk->ik", d.view(), a, b);
  const Matrix conjugate = conjugate_of(c);
  EXPECT_EQ(d, expected(a, b, 1, 1, &conjugate));
}

TEST_F(Einsum, ConjugatesWithoutACopy) {
  EXPECT_EQ(as_operand(conj(a)).data, a.data());
  const Matrix product = expected(conjugate_of(a), b);
  EXPECT_EQ(einsum<"ij,jk">(conj(a), conj(conj(b))), product);
  EXPECT_EQ(cast<Matrix>(einsum("ij,jk", conj(AnyTensor(a)), b)), product);
  const auto owner = conj(Matrix(a));
  EXPECT_EQ(einsum<"ij,jk">(owner, b), product);
  plan("ij,jk", conj(a), b).run(d, {conj(a), b});
  EXPECT_EQ(d, product);
}

TEST_F(Einsum, TakesNumbers) {
  EXPECT_EQ(einsum<",ij,jk,">(2, a, b, ricci::conj(Complex(0, 1))), expected(a, b, {0, -2}));
  double sum = 0;
  einsum_into("i,->", sum, Tensor<int, 3>::of({1, 2, 3}), 0.5F);
  EXPECT_EQ(sum, 3);
}

TEST_F(Einsum, TakesOperandsInARange) {
  const std::vector<Matrix> matrices = {a, b};
  EXPECT_EQ(cast<Matrix>(einsum("ij,jk", matrices)), expected(a, b));
  const std::vector<Operand> operands = {conj(a), b};
  einsum_into({.alpha = 2}, "ij,jk", d, std::span(operands));
  EXPECT_EQ(d, expected(conjugate_of(a), b, 2));
  EXPECT_THAT(plan("ij,jk", operands).result_layout().extents, ElementsAre(4, 5));
  EXPECT_THROW(einsum("", std::vector<AnyTensor>()), Error);
}

TEST_F(Einsum, PlansForAStridedOutput) {
  Matrix transposed(5, 4);
  const View<Complex, dyn, dyn> target(transposed.data(), {4, 5}, {1, 4});
  const Plan planned = plan_into({.alpha = 2}, "ij,jk->ik", target, a, b);
  std::vector<std::byte> workspace(planned.workspace_bytes());
  planned.run(target, {a, b}, workspace);
  EXPECT_EQ(cast<Matrix>(target), expected(a, b, 2));
  EXPECT_THROW(planned.run(d, {a, b}, workspace), Error);
}

TEST_F(Einsum, WritesOverAnOperand) {
  const Matrix square = random_filled(Matrix(5, 5), 4);
  einsum_into<"ij,jk->ik">(d, d, square);
  EXPECT_EQ(d, expected(c, square));
}

TEST_F(Einsum, ChecksDynamicExtentsAndLeavesTheOutputAlone) {
  EXPECT_THAT(
      refusal_of([&] { einsum_into<"ij,jk->ik">(d, a, c); }),
      testing::StartsWith("einsum: axis 'j' has extent 3 in operand 1, shape (4, 3), but 4"));
  EXPECT_EQ(d, c);
}

TEST_F(Einsum, BroadcastsADynamicOneAgainstAStaticExtent) {
  const auto fixed = Tensor<int, 3>::of({1, 2, 3});
  EXPECT_THAT(einsum<"i,i->i">(Tensor<int, dyn>::of({1}, {2}), fixed), ElementsAre(2, 4, 6));
  EXPECT_THROW(einsum<"i,i->i">(Tensor<int, dyn>(2), fixed), Error);
}

TEST_F(Einsum, RefusesOptionsThatANewResultCannotHonour) {
  EXPECT_THROW(einsum<"ij,jk">({.beta = 1}, a, b), Error);
  EXPECT_THROW(einsum({.beta = 1}, "ij,jk", a, b), Error);
  EXPECT_EQ(refusal_of<DTypeError>([] { einsum<",">({.dtype = DType::int64}, 1, 2); }),
            "einsum: the operands' types make the result a Tensor of int32, but the options make "
            "it int64; use einsum_into with an output of int64");
}

TEST_F(Einsum, FillsAResultFromTheCallersAllocator) {
  MarkingAllocator allocator;
  const Options options{.context = {.allocator = &allocator}};
  const auto diagonal = einsum<"i->ii">(options, Tensor<int, dyn>::of({2}, {3, 4}));
  const AnyTensor empty_sum = einsum(options, "ij->i", Tensor<int, 2, dyn>(0));
  EXPECT_THAT(diagonal, ElementsAre(3, 0, 0, 4));
  EXPECT_THAT((cast<Tensor<int, 2>>(empty_sum)), ElementsAre(0, 0));
  EXPECT_EQ(allocator.live, 2);
}

}  // namespace
}  // namespace ricci::test
