// The values that the word verbs compute, on each set of kernels.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <gmock/gmock.h>

#include <ricci/core/operators.hpp>

#include "word_calls.hpp"
#include "word_generator.hpp"
#include "word_oracle.hpp"

namespace ricci::test {
namespace {

using enum DType;
using testing::ElementsAre;

class OnEachKernelSet : public testing::TestWithParam<Tuning> {
 protected:
  static void check(Verb verb, int count) {
    for_each_seed(count, [&](Random& random) {
      Case call = random_word_case(random, verb);
      force(call.options.tuning, GetParam());
      return computes(call);
    });
  }

  template <class T>
  static void check_unaries();

  Options options{.tuning = GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Words, OnEachKernelSet, testing::ValuesIn(kernel_sets()), test_name);

TEST_P(OnEachKernelSet, RearrangeMatchesTheOracle) { check(Verb::rearrange, 100); }
TEST_P(OnEachKernelSet, RepeatMatchesTheOracle) { check(Verb::repeat, 100); }
TEST_P(OnEachKernelSet, ReduceMatchesTheOracle) { check(Verb::reduce, 800); }
TEST_P(OnEachKernelSet, EinopsMatchesTheOracle) { check(Verb::einops, 600); }
TEST_P(OnEachKernelSet, MapMatchesTheOracle) { check(Verb::map, 800); }

/// Special values, the edges of the kernels' ranges, the zeros of sine and cosine, and every scale.
template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> all = {0,
                        0.5,
                        1,
                        1.5,
                        2.5,
                        Limits::denorm_min(),
                        Limits::min(),
                        Limits::max(),
                        Limits::infinity(),
                        Limits::quiet_NaN(),
                        87,
                        88.7,
                        89,
                        104,
                        700,
                        709.7,
                        710.4,
                        745};
  for (int turn = 1; turn < 50000; turn += 1 + (turn / 30))
    all.push_back(static_cast<T>(turn * std::acos(0.0)));
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    const auto exponent = static_cast<int>(
        random.between(Limits::min_exponent - Limits::digits, Limits::max_exponent));
    all.push_back(static_cast<T>(std::ldexp(random.fraction(), exponent)));
    all.push_back(static_cast<T>(random.fraction() * random.pick({1e-3, 1.0, 20.0, 120.0, 800.0})));
  }
  for (const T x : std::vector(all)) all.push_back(-x);
  return all;
}

template <class T>
void OnEachKernelSet::check_unaries() {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> x = arguments<T>();
  for (const std::string_view name : names_of<Unary>) {
    const Transform transform{*from_name<Unary>(name)};
    const Unary unary = transform.unary;
    const std::vector<T> y =
        evaluate<T>({.pattern = "i -> i", .verb = Verb::map, .transforms = {&transform, 1}},
                    {operand(x, {std::ssize(x)})}, {.tuning = GetParam()});
    int failures = 0;
    for (std::size_t i = 0; i < x.size() && failures < 3; ++i) {
      const long double exact = reference(unary, x[i]);
      const auto wanted = static_cast<T>(exact);
      long double ulps = unary < Unary::sqrt ? 0 : unary == Unary::sqrt ? 0.5 : 6;
      // The tail of gelu magnifies the rounding of its own argument.
      if (unary == Unary::gelu && x[i] < 0) ulps += std::min<T>(x[i] * x[i], 2000);
      // Their factor that is below 1 may be subnormal.
      const bool product = unary == Unary::swish || unary == Unary::mish || unary == Unary::gelu;
      const long double least =
          Limits::denorm_min() * (product ? 1 + std::min<T>(std::abs(x[i]), 800) : 1);
      const long double ulp = std::max(Limits::epsilon() * std::abs(exact), least);
      const bool right = std::isnan(wanted)
                             ? std::isnan(y[i])
                             : (y[i] == wanted || std::abs(y[i] - exact) <= ulps * ulp) &&
                                   std::signbit(y[i]) == std::signbit(wanted);
      if (right) continue;
      ++failures;
      ADD_FAILURE() << name << '(' << testing::PrintToString(x[i]) << ") in "
                    << name_of(dtype_of<T>) << " is " << y[i] << ", not " << wanted << ": off by "
                    << std::abs(y[i] - exact) / ulp << " ulp";
    }
  }
}

TEST_P(OnEachKernelSet, UnariesAgreeWithLibm) {
  check_unaries<float>();
  check_unaries<double>();
}

TEST_P(OnEachKernelSet, TwoNormNeitherOverflowsNorUnderflows) {
  const Formula norm = reduction("i j -> i", Reducer::norm2);
  const std::vector<float> x = {0x3p120F, 0x4p120F, 3, 4, 0x3p-149F, 0x4p-149F, 0, 0, 3e38F, 3e38F};
  EXPECT_THAT(evaluate<float>(norm, {operand(x, {5, 2})}, options),
              ElementsAre(0x5p120F, 5, 0x5p-149F, 0, std::numeric_limits<float>::infinity()));
  const std::vector<std::complex<double>> z = {{0x3p1000, 0x4p1000}, {0x3p-1074, 0x4p-1074}};
  EXPECT_THAT(evaluate<double>(norm, {operand(z, {2, 1})}, options),
              ElementsAre(0x5p1000, 0x5p-1074));
  options.tuning.cache_bytes = 4096;
  options.tuning.sum_parts = 3;
  const std::vector<float> many(900, 0x1p100F);
  EXPECT_THAT(evaluate<float>(norm, {operand(many, {1, 900})}, options),
              ElementsAre(30 * 0x1p100F));
}

TEST_P(OnEachKernelSet, ANaNSpoilsItsOwnExtremeFromAnyPlace) {
  constexpr Index rows = 7;
  constexpr Index columns = 53;
  Random random(2);
  std::vector<float> clean(rows * columns);
  for (float& value : clean) value = static_cast<float>(random.fraction() - 0.5);
  for (Index place = 0; place < rows * columns; place += 3) {
    std::vector<float> x = clean;
    x[place] = std::numeric_limits<float>::quiet_NaN();
    for (const Reducer reducer : {Reducer::min, Reducer::max}) {
      for (const bool by_row : {true, false}) {
        const float first = reducer == Reducer::min ? 1 : -1;
        std::vector<float> wanted(by_row ? rows : columns, first);
        const auto result_of = [&](Index i) { return by_row ? i / columns : i % columns; };
        for (Index i = 0; i < rows * columns; ++i) {
          float& extreme = wanted[result_of(i)];
          extreme =
              reducer == Reducer::min ? std::min(extreme, clean[i]) : std::max(extreme, clean[i]);
        }
        wanted[result_of(place)] = x[place];
        ASSERT_THAT(evaluate<float>(reduction(by_row ? "i j -> i" : "i j -> j", reducer),
                                    {operand(x, {rows, columns})}, options),
                    testing::Pointwise(testing::NanSensitiveFloatEq(), wanted));
      }
    }
  }
}

TEST_P(OnEachKernelSet, LongMeansDoNotDrift) {
  // Added one by one, these would be off by several per cent.
  const float tenth = 0.1F;
  const Operand repeated{&tenth, strided(float32, {4'000'000, 3}, {0, 0})};
  const std::vector<float> tenths(300'000, tenth);
  for (const Operand& rows : {repeated, operand(tenths, {100'000, 3})}) {
    for (const std::string_view pattern : {"i j -> j", "i j ->"}) {
      const Formula mean = reduction(pattern, Reducer::mean);
      EXPECT_NEAR(evaluate<float>(mean, {rows}, options)[0], 0.1, 5e-6);
    }
  }
  const std::vector<double> ones(49, 1);
  EXPECT_THAT(evaluate<double>(reduction("i ->", Reducer::mean), {operand(ones, {49})}, options),
              ElementsAre(1));
}

}  // namespace
}  // namespace ricci::test
