// Tiny static calls run as plain loops, which must agree with the engine.

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "values.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;

constexpr auto square = Tensor<int, 2, 2>::of({1, 2, 3, 4});

// A constant expression can only have been inlined, and cannot hide undefined behaviour.
static_assert(einsum<"ij,jk">(square, square) == Tensor<int, 2, 2>::of({7, 10, 15, 22}));
static_assert(einsum<"ii,">(square, 0.5) == 2.5);
static_assert(einsum<"ii->ii">(square) == Tensor<int, 2, 2>::of({1, 0, 0, 4}));
static_assert(einsum<"ij,jk">(Tensor<int, 2, 0>(), Tensor<int, 0, 3>()) == Tensor<int, 2, 3>());
static_assert(einsum<",">(1 << 30, 6) == std::numeric_limits<int>::min());
static_assert(einsum<",">(std::uint16_t{65535}, std::uint16_t{65535}) == 1);
static_assert(einsum<"i,i">(conj(Tensor<std::complex<float>, 1>::of({{0, 2}})),
                            Tensor<float, 1>::of({3}))() == std::complex<float>(0, -6));
static_assert([] {
  auto matrix = square;
  einsum_into<"ij,jk->ki">(matrix, matrix, matrix);
  return matrix == Tensor<int, 2, 2>::of({7, 15, 10, 22});
}());
static_assert([] {
  int elements[] = {9, 9, 9, 9, 9};
  einsum_into<"ij->ij">(View<int, 2, 2>(elements + 1, {}, {-1, 3}), square);
  return std::to_array(elements) == std::array{3, 1, 9, 4, 2};
}());

template <notation::Text Pattern, class... Xs>
void expect_routes_agree(const Xs&... operands) {
  static_assert(
      detail::static_call<Pattern, Verb::einsum, detail::Choices{}, detail::NoOutput, Xs...>.nest.tiny);
  const auto inlined = einsum<Pattern>(operands...);
  using Result = std::remove_const_t<decltype(inlined)>;
  EXPECT_TRUE(inlined == cast<Result>(einsum(Pattern.view(), operands...))) << Pattern.view();
}

TEST(Inline, AgreesWithTheEngineOnPatterns) {
  const auto a = random<double, 2, 3, 4>(1);
  const auto b = random<double, 4, 3>(2);
  const auto v = random<double, 3>(3);
  expect_routes_agree<"ijk->kij">(a);
  expect_routes_agree<"ijk->j">(a);
  expect_routes_agree<"ijk,kj">(a, b);
  expect_routes_agree<"...jk,kl->l...j">(a, b);
  expect_routes_agree<"...k,...->k">(a, v);
  expect_routes_agree<"ijk,kl,l,->ji">(a, b, v, 2);
  expect_routes_agree<"ac,b->abc">(b, v);
  expect_routes_agree<"ij,kj">(random<float, 2, 3>(9), random<std::int8_t, 6, 3>(10));
  expect_routes_agree<"ij->jij">(b);
  expect_routes_agree<"jij,j">(random<double, 3, 2, 3>(4), v);
  expect_routes_agree<"ij,ij->ji">(random<double, 4, 1>(5), random<double, 1, 3>(6));
  expect_routes_agree<"ij,ij->j">(random<double, 1, 3>(7), random<double, 0, 3>(8));
  expect_routes_agree<"ij,jk">(View<const double, 3, 3>(a.data() + 9, {}, {-4, 1}),
                               View<const double, 3, 2>(v.data(), {}, {1, 0}));
}

template <class A, class B>
void expect_product_agrees() {
  expect_routes_agree<"ij,jk">(conj(random<A, 2, 9>(1)), random<B, 9, 3>(2));
}

TEST(Inline, AgreesWithTheEngineOnDtypes) {
  expect_product_agrees<bool, bool>();
  expect_product_agrees<bool, std::int8_t>();
  expect_product_agrees<std::uint8_t, std::uint8_t>();
  expect_product_agrees<std::uint8_t, std::int8_t>();
  expect_product_agrees<std::uint32_t, std::int16_t>();
  expect_product_agrees<std::uint64_t, std::uint64_t>();
  expect_product_agrees<float16, std::int8_t>();
  expect_product_agrees<bfloat16, float16>();
  expect_product_agrees<std::complex<float>, double>();
  expect_product_agrees<bfloat16, std::complex<float>>();
  expect_product_agrees<std::complex<double>, std::complex<float>>();
}

TEST(Inline, SumsHalvesInFloat32) {
  Tensor<bfloat16, 400> ones;
  for (bfloat16& element : ones) element = 1.0F;
  EXPECT_EQ(static_cast<float>(einsum<"i->">(ones)()), 400.0F);
}

TEST(Inline, ComputesInTheOutputsWiderDtype) {
  const auto bytes = Tensor<std::uint8_t, 2>::of({200, 100});
  EXPECT_EQ(einsum<"i->">(bytes)(), 44);
  std::int64_t sum = 0;
  einsum_into<"i->">(sum, bytes);
  EXPECT_EQ(sum, 300);
}

TEST(Inline, KeepsSpecialValues) {
  const double infinity = std::numeric_limits<double>::infinity();
  const auto values = Tensor<double, 2>::of({-0.0, infinity});
  EXPECT_TRUE(std::signbit(einsum<"i->i">(values)(0)));
  EXPECT_TRUE(std::isnan(einsum<"i,->">(values, 0.0)()));
  EXPECT_THAT(einsum<"i->ii">(values), ElementsAre(0, 0, 0, infinity));
}

TEST(Inline, RefusesWhatTheEngineRefuses) {
  int elements[] = {9, 9, 9};
  EXPECT_THROW(einsum_into<"ij->ij">(View<int, 2, 2>(elements, {}, {1, 1}), square), Error);
  EXPECT_THROW(einsum_into<"ij->i">(View<int, 2>(elements, {}, {0}), square), Error);
  EXPECT_THAT(elements, ElementsAre(9, 9, 9));
  double real = 9;
  EXPECT_THROW(einsum_into<"->">(real, std::complex<double>(1, 2)), DTypeError);
  EXPECT_EQ(real, 9);
}

}  // namespace
}  // namespace ricci::test
