// One corpus through every route: inlined, planned from a static pattern, and planned at run time.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "values.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;
using Complex = std::complex<double>;

/// The tensor whose element at each index is `rule(index...)`.
template <class T, Index... E, class Rule>
Tensor<T, E...> tabulated(Rule rule) {
  Tensor<T, E...> tensor;
  for (Index position = 0; position < tensor.size(); ++position) {
    std::array<Index, sizeof...(E)> index = {E...};
    Index rest = position;
    for (std::size_t axis = index.size(); axis-- > 0;) {
      index[axis] = rest % tensor.extent(axis);
      rest /= tensor.extent(axis);
    }
    tensor.data()[position] = static_cast<T>(std::apply(rule, index));
  }
  return tensor;
}

template <class Result>
void expect_near(const Result& actual, const Result& expected, std::string_view route) {
  for (Index i = 0; i < expected.size(); ++i) {
    const auto wanted = detail::widen<Complex>(expected.data()[i]);
    ASSERT_LE(std::abs(detail::widen<Complex>(actual.data()[i]) - wanted), 1e-13 * std::abs(wanted))
        << route << " gives\n"
        << actual << "\nbut not\n"
        << expected;
  }
}

/// `Result` is the type that the static routes must give.
template <Verb V, notation::Text Pattern, auto... How, class Result, class... Args>
void expect_everywhere(const Result& expected, const Args&... arguments) {
  SCOPED_TRACE(Pattern.view());
  using Body = detail::Patterned<V>;
  static_assert(
      // NOLINTNEXTLINE(google-readability-casting): a substituted enumerator is no cast.
      detail::static_call<Pattern, V, detail::Choices{How...}, detail::NoOutput, Args...>.nest.tiny);
  const Options options;
  expect_near(Body::template make<Pattern, How...>(detail::NoOptions(), arguments...), expected,
              "inline");
  expect_near(Body::template make<Pattern, How...>(options, arguments...), expected, "static");
  expect_near(cast<Result>(Body::make_any(options, Pattern.view(), arguments..., How...)), expected,
              "run time");
}

TEST(Words, MoveElements) {
  const auto x = random<int, 2, 6, 5>(1);
  expect_everywhere<Verb::rearrange, "b (h p) c -> c (p b) h">(
      tabulated<int, 5, 6, 2>(
          [&](Index c, Index m, Index h) { return x(m % 2, (h * 3) + (m / 2), c); }),
      x, axis<"p", 3>());
  expect_everywhere<Verb::rearrange, "a .. -> 1 (.. a) ()">(
      tabulated<int, 1, 60, 1>([&](Index, Index m, Index) { return x(m % 2, m / 10, m / 2 % 5); }),
      x);
  expect_everywhere<Verb::repeat, "b h c -> (2 h) c (b {n})">(
      tabulated<int, 12, 5, 6>([&](Index m, Index c, Index k) { return x(k / 3, m % 6, c); }), x,
      axis<"n", 3>());
  const auto z = random<Complex, 2, 3>(2);
  expect_everywhere<Verb::rearrange, "i j -> (j i)">(
      tabulated<Complex, 6>([&](Index m) { return std::conj(z(m % 2, m / 2)); }), conj(z));
}

TEST(Words, Reduce) {
  const auto x = random<std::int8_t, 6, 2>(3);
  const auto pairs = [&](auto join) {
    return [&x, join](Index h) {
      return join(x(2 * h, 0), x(2 * h, 1), x((2 * h) + 1, 0), x((2 * h) + 1, 1));
    };
  };
  constexpr notation::Text pool = "(h 2) w -> h";

  expect_everywhere<Verb::reduce, pool, Reducer::sum>(
      tabulated<std::int64_t, 3>(pairs([](auto... v) { return (v + ...); })), x);
  expect_everywhere<Verb::reduce, pool, Reducer::prod>(
      tabulated<std::int64_t, 3>(pairs([](auto... v) { return (v * ...); })), x);
  expect_everywhere<Verb::reduce, pool, Reducer::min>(
      tabulated<std::int8_t, 3>(pairs([](auto... v) { return std::min({v...}); })), x);
  expect_everywhere<Verb::reduce, pool, Reducer::norm2>(
      tabulated<double, 3>(pairs([](auto... v) { return std::sqrt(((v * v) + ...)); })), x);

  const auto sparse = Tensor<float, 3, 2>::of({0, 0, 0, -2, 0.5, 3});
  expect_everywhere<Verb::reduce, "i j -> i", Reducer::any>(
      Tensor<bool, 3>::of({false, true, true}), sparse);
  expect_everywhere<Verb::reduce, "i j -> i", Reducer::all>(
      Tensor<bool, 3>::of({false, false, true}), sparse);
  expect_everywhere<Verb::reduce, "i j:1 -> i", Reducer::norm1>(
      Tensor<double, 1>::of({5}), Tensor<Complex, 1, 1>::of({{3, -4}}));
  expect_everywhere<Verb::reduce, "i j -> j i", Reducer::sum>(
      tabulated<std::int8_t, 2, 6>([&](Index j, Index i) { return x(i, j); }), x);
}

TEST(Words, ApplyMixedReducersFromTheRight) {
  const auto x = random<double, 3, 4, 2>(4);
  const auto mean = [&](Index b, Index i) { return (x(b, i, 0) + x(b, i, 1)) / 2; };
  expect_everywhere<Verb::einops, "b (h max(p:2)) mean(w) -> h b copy:3">(
      tabulated<double, 2, 3, 3>(
          [&](Index h, Index b, Index) { return std::max(mean(b, 2 * h), mean(b, (2 * h) + 1)); }),
      x);
  double total = 0;
  for (Index i = 0; i < 24; i += 2) total += std::min(x.data()[i], x.data()[i + 1]);
  expect_everywhere<Verb::einops, "sum(...) min(w) ->">(Tensor<double>::of({total}), x);
}

TEST(Words, Contract) {
  const auto q = random<float, 5, 6>(5);
  const auto k = random<double, 3, 2>(6);
  expect_everywhere<Verb::contract, "batch (head d), d head -> (head batch)">(
      tabulated<double, 10>([&](Index m) {
        double sum = 0;
        for (Index d = 0; d < 3; ++d) sum += q(m % 5, (m / 5 * 3) + d) * k(d, m / 5);
        return sum;
      }),
      q, k);
  EXPECT_EQ((cast<Tensor<double, 3, 3>>(einsum(k, k, "row k, col k -> row col"))),
            einsum<"ik,jk->ij">(k, k));
}

TEST(Words, ContractOneOperand) {
  auto x = Tensor<int, 2, 3>::of({1, 2, 3, 4, 5, 6});
  EXPECT_THAT((cast<Tensor<int, 3>>(contract("row col -> col", x))), ElementsAre(5, 7, 9));
  EXPECT_THROW(contract("D(i,j)=X(i,j)", x), Error);
  EXPECT_THAT(x, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Words, Map) {
  const auto x = random<double, 2, 3, 1>(7);
  const auto y = random<std::int16_t, 4>(8);
  expect_everywhere<Verb::map, "b i j, j -> j b i">(
      tabulated<double, 4, 2, 3>(
          [&](Index j, Index b, Index i) { return (2 * std::exp(x(b, i, 0))) - y(j); }),
      unary<Unary::exp>(x, 2), unary<Unary::neg>(y));
  expect_everywhere<Verb::map, "j, b i 1, -> (i j) b", Join::max>(
      tabulated<double, 12, 2>(
          [&](Index m, Index b) { return std::max({0.5 * y(m % 4), x(b, m / 4, 0), 1.0}); }),
      scaled(y, 0.5), x, 1.0F);
  EXPECT_THAT(
      (cast<Tensor<std::int16_t, 4>>(map("j -> j", unary(Unary::abs, y, 3)))),
      ElementsAre(3 * std::abs(y(0)), 3 * std::abs(y(1)), 3 * std::abs(y(2)), 3 * std::abs(y(3))));
  EXPECT_THROW(map<"j -> j">(scaled(y, 0.5)), DTypeError);
}

TEST(Words, Assign) {
  const auto l = random<Complex, 2, 3>(9);
  const auto r = random<Complex, 3, 2>(10);
  const auto old = random<Complex, 2, 2>(11);
  const auto product = einsum<"ak,kb->ab">(conj(l), r);
  const auto sum = map<"a b, a b -> a b">(old, product);
  auto d = old;
  contract<"D(a,b)+=L+(a,k)*R(k,b)">(d, l, r);
  EXPECT_EQ(d, sum);
  contract<"D(a,b)=L(a,k)*R+(k,b)">({.alpha = 1}, d, conj(l), conj(r));
  EXPECT_EQ(d, product);
  EXPECT_TRUE(contract("D(a,b)+=Old(a,b)", d, old).is_null());
  EXPECT_EQ(d, sum);
  EXPECT_THROW(contract("D(a,b)=L(a,k)*R(k,b)", old, l, r), Error);
  EXPECT_THROW(contract({.beta = 2}, "D(a,b)=L(a,k)*R(k,b)", d, l, r), Error);
  EXPECT_EQ(d, sum);
}

TEST(Words, CarryStaticExtentsPastDynamicOnes) {
  const auto images = random_filled(Tensor<float, dyn, 3, 4, 6>(2), 12);
  const Tensor<float, dyn, 6, 12> patches =
      rearrange<"b c (h p:2) (w q:2) -> b (h w) (p q c)">(images);
  EXPECT_EQ(patches(1, 4, 7), images(1, 1, 3, 2));
  const Tensor<float, dyn, 3, dyn, 6> pooled =
      einops<"b c (h max(p)) w -> b c h w">(images, axis<"p">(2));
  EXPECT_EQ(pooled(1, 2, 1, 5), std::max(images(1, 2, 2, 5), images(1, 2, 3, 5)));
  EXPECT_THAT(refusal_of([&] { einops<"b c (h max(p)) w -> b c h w">(images, axis<"p">(3)); }),
              StartsWith("einops: axis '(h max(p))' has extent 4 in operand 1, shape (2, 3, 4, 6), "
                         "which is not divisible by 3"));
  EXPECT_THROW(rearrange<"i -> i">(Tensor<int, 2>(), axis<"i">(3)), Error);

  const auto sizes = parse_shape<"b _ h w">(images);
  static_assert(sizes.static_extent("w") == 6 && sizes.static_extent("b") == dyn);
  const auto flat = rearrange<"... -> (...)">(images);
  const Tensor<float, dyn, dyn, 4, 6> restored = rearrange<"(b c h w) -> b c h w">(flat, sizes);
  EXPECT_THAT(restored, testing::ElementsAreArray(images));
  EXPECT_EQ(rearrange("(b c h w) -> c b h w", flat, parse_shape("b ... h w", images)).extent(0), 3);
  EXPECT_THROW(parse_shape<"3 ...">(images), Error);
}

TEST(Words, WriteIntoAnOverlappingOutput) {
  const auto original = random<double, 3, 3>(13);
  auto x = original;
  rearrange_into<"i j -> j i">(x, x);
  EXPECT_EQ(x, einsum<"ji">(original));
  rearrange_into({.alpha = 2, .beta = -1}, "i j -> j i", x, x, axis("i", 3));
  EXPECT_EQ(x, (tabulated<double, 3, 3>(
                   [&](Index i, Index j) { return (2 * original(i, j)) - original(j, i); })));
}

TEST(Words, StackAList) {
  const std::array list = {random<int, 2>(14), random<int, 2>(15), random<int, 2>(16)};
  const auto expected = tabulated<int, 6>([&](Index m) { return list[m % 3](m / 3); });
  EXPECT_EQ(rearrange<"n i -> (i n)">(list), expected);
  const std::vector many(list.begin(), list.end());
  EXPECT_EQ(rearrange<"n:3 i -> (i n)">(many), expected);
  EXPECT_EQ((cast<Tensor<int, 6>>(rearrange("n i -> (i n)", many))), expected);
  EXPECT_THAT(refusal_of([] { rearrange("n -> n", std::vector<AnyTensor>()); }),
              StartsWith("rearrange: there must be at least one operand"));
  EXPECT_THROW(rearrange("n i -> (i n)", many, list[0]), Error);
  // Only arithmetic needs room for the stack.
  EXPECT_EQ((cast<Tensor<int, 6>>(rearrange({.workspace_limit = 0}, "n i -> (i n)", many))),
            expected);
  EXPECT_EQ(rearrange<"n:3 i -> (i n)">({.workspace_limit = 0}, many), expected);
  Tensor<int, 6> output;
  rearrange_into<"n i -> (i n)">(output, many);
  EXPECT_EQ(output, expected);
  EXPECT_THAT(
      refusal_of([&] { rearrange<"n i -> i n">({.alpha = 2, .workspace_limit = 0}, many); }),
      StartsWith("rearrange: stacking the list needs 24 bytes"));
  EXPECT_THAT(
      refusal_of([&] { rearrange({.alpha = 2, .workspace_limit = 0}, "n i -> i n", many); }),
      StartsWith("rearrange: stacking the list needs 24 bytes"));
}

TEST(Words, LeaveAnEmptyMaximumToThePlan) {
  EXPECT_THROW((reduce<"i j -> i", Reducer::max>(Tensor<float, 2, 0>())), Error);
  EXPECT_THAT((reduce<"i j -> i", Reducer::prod>(Tensor<float, 2, 0>())), ElementsAre(1, 1));
}

TEST(Words, TakeNorms) {
  const auto z = Tensor<std::complex<float>, dyn>::of({2}, {{3, 4}, {0, -12}});
  EXPECT_EQ(ricci::norm1(z), 17.0F);
  EXPECT_FLOAT_EQ(ricci::norm2(z), 13.0F);
  EXPECT_EQ(ricci::norm_max(z), 12.0F);
  EXPECT_EQ(ricci::norm1(AnyTensor(as_operand(-2.0))).read<double>()(), 2.0);
}

// A constant expression can only have been inlined, and allocates nothing.
constexpr auto mixed = Tensor<int, 2, 3>::of({1, -2, 3, -4, 5, -6});
static_assert(rearrange<"i j -> (j i)">(mixed) == Tensor<int, 6>::of({1, -4, -2, 5, 3, -6}));
static_assert(einops<"max(i) j -> (j 2)">(mixed) == Tensor<int, 6>::of({1, 1, 5, 5, 3, 3}));
static_assert(reduce<Reducer::sum, -1>(mixed) == Tensor<std::int64_t, 2>::of({2, -5}));
static_assert(map<"i j, -> j i", Join::multiply>(unary<Unary::relu>(mixed, 2), 10)(2, 0) == 60);
static_assert(norm1(mixed) == 21 && norm_max(-2.0) == 2 && parse_shape<"_ j">(mixed).at("j") == 3);
static_assert([] {
  auto sums = Tensor<int, 2>::of({10, 20});
  contract<"S(i)+=X(i,j)">(sums, mixed);
  return sums == Tensor<int, 2>::of({12, 15});
}());

}  // namespace
}  // namespace ricci::test
