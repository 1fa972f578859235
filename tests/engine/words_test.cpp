#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <ricci/core/error.hpp>
#include <ricci/core/operators.hpp>

#include "mirror.hpp"
#include "support/allocation_count.hpp"
#include "support/executors.hpp"
#include "support/impatient.hpp"
#include "verify.hpp"
#include "word_generator.hpp"
#include "word_oracle.hpp"

namespace ricci::test {
namespace {

using enum DType;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// As NumPy 2 and einops have them.
static_assert(result_dtype(Reducer::sum, boolean) == int64 &&
              result_dtype(Reducer::prod, uint8) == uint64);
static_assert(result_dtype(Reducer::sum, float16) == float16 &&
              result_dtype(Reducer::max, int8) == int8);
static_assert(!result_dtype(Reducer::mean, int32) && !result_dtype(Reducer::min, complex64));
static_assert(result_dtype(Reducer::any, complex64) == boolean);
static_assert(result_dtype(Reducer::norm2, complex64) == float32 &&
              result_dtype(Reducer::norm1, int8) == float64);
static_assert(result_dtype(Unary::exp, int8) == float16 &&
              result_dtype(Unary::exp, uint16) == float32);
static_assert(result_dtype(Unary::exp, int32) == float64 &&
              result_dtype(Unary::abs, complex128) == float64);
static_assert(!result_dtype(Unary::neg, boolean) && !result_dtype(Unary::floor, complex64));
static_assert(name_of(Unary::mish) == "mish" &&
              from_name<Reducer>("norm_max") == Reducer::norm_max);

template <class T>
Operand operand(const std::vector<T>& values, const AxisValues& extents) {
  return {values.data(), row_major(dtype_of<T>, extents)};
}

template <class T>
std::vector<T> evaluate(const Formula& formula, const std::vector<Operand>& inputs,
                        const Options& options = {}) {
  std::vector<Operand> planned = inputs;
  for (Operand& input : planned) input = targeted(input);
  const Plan plan(formula, planned, nullptr, targeted(options));
  EXPECT_EQ(plan.result_layout().dtype, dtype_of<T>);
  std::vector<T> result(static_cast<std::size_t>(count_of(plan.result_layout().extents)));
  on_target({result.data(), plan.result_layout()}, inputs,
            [&](const Staged& there) { plan.run(there.output, there.inputs); });
  return result;
}

Formula reduction(std::string_view pattern, Reducer reducer) {
  return {.pattern = pattern, .verb = Verb::reduce, .reducer = reducer};
}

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

TEST_P(OnEachKernelSet, LongMeansDoNotDrift) {
  // Added one by one, these would be off by several per cent.
  const float tenth = 0.1F;
  const Operand rows{&tenth, strided(float32, {4'000'000, 3}, {0, 0})};
  for (const std::string_view pattern : {"i j -> j", "i j ->"}) {
    EXPECT_NEAR(evaluate<float>(reduction(pattern, Reducer::mean), {rows}, options)[0], 0.1, 5e-6);
  }
  const std::vector<double> ones(49, 1);
  EXPECT_THAT(evaluate<double>(reduction("i ->", Reducer::mean), {operand(ones, {49})}, options),
              ElementsAre(1));
}

TEST(Words, BitsDoNotDependOnTheThreadsGranted) {
  for_each_seed(150, [](Random& random) {
    Case call = random_word_case(random, Verb::einops);
    call.options.beta = 0;
    call.options.tuning.cache_bytes = 2048;
    call.options.context = {.executor = &first_only_executor, .threads = 3};
    const Plan plan = call.plan();
    call.run(plan);
    const std::vector<std::byte> first = read_bytes(call.output);
    call.run(plan, {.context = Context{}});
    return testing::AssertionResult(read_bytes(call.output) == first) << call.describe();
  });
}

TEST(Words, OutputMayOverlapAnInput) {
  for_each_seed(300, [](Random& random) {
    Case call = random_word_case(random, random.pick({Verb::map, Verb::einops, Verb::repeat}));
    call.options.beta = 0;
    // The input moves to the start of pages that have room for either tensor, and the output too.
    Array& input = call.inputs[0];
    const Reach from = reach_of(input.layout);
    const Reach to = reach_of(call.output.layout);
    const Array shared =
        allocate(row_major(uint8, {std::max(from.high - from.low, to.high - to.low)}));
    std::copy(input.data + from.low, input.data + from.high, shared.data);
    input = {input.layout, shared.pages, shared.data - from.low, input.conjugate};
    call.output = {call.output.layout, shared.pages, shared.data - to.low};
    const Oracle oracle(call);
    call.run(call.plan());
    return oracle.accepts(call.output) << call.describe();
  });
}

TEST(Words, ViewExistsWheneverStridesCanDescribeTheResult) {
  int views = 0;
  const int tried = for_each_seed(600, [&](Random& random) -> testing::AssertionResult {
    const Case call = random_word_case(random, random.pick({Verb::rearrange, Verb::repeat}));
    // Each element holds its own offset, so the result says where its elements came from.
    const AxisValues& extents = call.inputs[0].layout.extents;
    const Array input = allocate(
        random_layout(int64, extents, random.pick({Oddity::row_major, Oddity::strided}), random));
    const Reach reach = reach_of(input.layout);
    for (Index offset = reach.low; offset < reach.high; offset += 8) {
      std::memcpy(input.data + offset, &offset, sizeof offset);
    }
    const Operand source = input.operand();
    const std::vector<Index> offsets = evaluate<Index>(call.words->formula(), {source});
    const Plan plan(call.words->formula(), {&source, 1}, nullptr, {});

    const AxisValues& shape = plan.result_layout().extents;
    const auto described_by = [&](const AxisValues& strides) {
      for (Index i = 0; i < std::ssize(offsets); ++i) {
        Index offset = 0;
        Index rest = i;
        for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
          offset += rest % shape[axis] * strides[axis];
        }
        if (offset != offsets[i]) return false;
      }
      return true;
    };
    if (const Layout* view = plan.view_layout()) {
      ++views;
      const bool shared = offsets.size() > static_cast<std::size_t>(count_of(extents));
      return testing::AssertionResult(described_by(view->byte_strides) &&
                                      (offsets.empty() || plan.repeats() == shared))
             << call.describe();
    }
    AxisValues strides = row_major(uint8, shape).byte_strides;
    for (Index& stride : strides) stride = stride < std::ssize(offsets) ? offsets[stride] : 0;
    return testing::AssertionResult(!described_by(strides)) << "no view of " << call.describe();
  });
  EXPECT_GE(views, tried / 3);
}

TEST(Words, ViewNeedsEveryValueToStay) {
  const std::vector<float> x(6);
  const auto has_view = [&](const Formula& formula, const Operand& input) {
    return Plan(formula, {&input, 1}, nullptr, {}).view_layout() != nullptr;
  };
  const Operand column = operand(x, {6, 1});
  EXPECT_TRUE(has_view(reduction("i j -> i", Reducer::max), column));
  EXPECT_FALSE(has_view(reduction("i j -> j", Reducer::max), column));
  EXPECT_FALSE(has_view(reduction("i j -> i", Reducer::norm1), column));
  EXPECT_FALSE(has_view(reduction("i j -> i", Reducer::sum), {x.data(), row_major(int32, {6, 1})}));
  for (const Transform& transform : {Transform{Unary::neg}, Transform{.scale = 2}}) {
    EXPECT_FALSE(has_view(
        {.pattern = "i j -> j i", .verb = Verb::map, .transforms = {&transform, 1}}, column));
  }
}

TEST(Words, OneReducerIsOnePass) {
  const Operand x{.layout = row_major(float32, {4, 6, 8})};
  const auto explain = [&](std::string_view pattern) {
    return Plan({pattern, Verb::einops}, {&x, 1}, nullptr, {}).explain();
  };
  EXPECT_THAT(explain("b (h max(p:2)) max(w) -> h b copy:3"), HasSubstr("(0 B of intermediates"));
  EXPECT_THAT(explain("b (h max(p:2)) mean(w) -> h b copy:3"),
              HasSubstr("(128 B of intermediates"));
}

TEST(Words, CacheTellsFormulasApartButNotScales) {
  const std::vector<double> x = {1, -2, 3, -4};
  const Operand input = operand(x, {4});
  for (const Index extent : {2, 4}) {
    const AxisSize size{"p", extent};
    Formula formula{"(i p) -> i", Verb::reduce, {&size, 1}, Reducer::min};
    EXPECT_EQ(evaluate<double>(formula, {input})[0], -extent);
    formula.reducer = Reducer::max;
    EXPECT_EQ(evaluate<double>(formula, {input})[0], extent - 1);
  }
  std::vector<Transform> transforms = {{Unary::abs, 2}, {Unary::neg}};
  Formula map{.pattern = "i, i -> i", .verb = Verb::map, .transforms = transforms};
  const std::vector<Operand> both = {input, input};
  EXPECT_THAT(evaluate<double>(map, both), ElementsAre(1, 6, 3, 12));
  map.join = Join::max;
  EXPECT_THAT(evaluate<double>(map, both), ElementsAre(2, 4, 6, 8));
  transforms[0].unary = Unary::identity;
  EXPECT_THAT(evaluate<double>(map, both), ElementsAre(2, 2, 6, 4));

  transforms[0].scale = 10;
  EXPECT_THAT(evaluate<double>(map, both), ElementsAre(10, 2, 30, 4));
  std::vector<double> y(4);
  const Output output{y.data(), input.layout};
  const std::vector<Operand> planned(2, targeted(input));
  const Plan plan(map, planned, nullptr, targeted(Options{}));
  const auto rescaled = [&](const Staged& there) {
    plan.run(there.output, there.inputs, there.workspace, {.scales = std::array<Scalar, 2>{0, -1}});
  };
  on_target(output, both, rescaled, {.workspace_bytes = plan.workspace_bytes()});
  EXPECT_THAT(y, ElementsAre(1, 0, 3, 0));
}

TEST_IF(on_cpu(), Words, AnotherScaleAllocatesNothing) {
  const std::vector<double> x = {1, -2};
  const std::vector<Operand> inputs = {operand(x, {2})};
  Transform transform{Unary::abs, 2};
  const Formula map{.pattern = "i -> i", .verb = Verb::map, .transforms = {&transform, 1}};
  std::vector<double> y = evaluate<double>(map, inputs);
  transform.scale = 10;
  const std::size_t before = allocation_count();
  Plan(map, inputs, nullptr, {}).run({y.data(), inputs[0].layout}, inputs);
  EXPECT_EQ(allocation_count(), before);
  EXPECT_THAT(y, ElementsAre(10, 20));
}

TEST(Words, GivenDTypeIsThatOfEveryPass) {
  const std::vector<std::int8_t> x = {100, 101};
  const Operand input = operand(x, {2});
  EXPECT_THAT(evaluate<float>(reduction("i ->", Reducer::mean), {input}, {.dtype = float32}),
              ElementsAre(100.5));
  EXPECT_THAT(evaluate<std::int8_t>(reduction("i ->", Reducer::sum), {input}, {.dtype = int8}),
              ElementsAre(-55));
}

TEST(Words, OpaqueElementsMoveWhole) {
  const std::string text = "aaabbbcccdddeeefff";
  AxisValues extents(max_rank, 1);
  AxisValues strides(max_rank, 3);
  extents[0] = 2;
  extents[1] = 3;
  strides[0] = 9;
  const Operand input{text.data(), opaque_layout(3, extents, strides)};
  const Options opaque{.opaque = true};
  const auto moved =
      evaluate<std::uint8_t>({"i j ... -> j i ...", Verb::rearrange}, {input}, opaque);
  EXPECT_EQ(std::string(moved.begin(), moved.end()), "aaadddbbbeeecccfff");
  EXPECT_THROW(Plan(reduction("i ... -> ...", Reducer::max), {&input, 1}, nullptr, opaque),
               DTypeError);
  EXPECT_THROW(
      Plan({"... -> ...", Verb::rearrange}, {&input, 1}, nullptr, {.alpha = 2, .opaque = true}),
      DTypeError);
}

TEST(Words, RefusalsNameTheVerbAndTheCause) {
  const auto planning = [](Formula formula, DType dtype, Index extent = 2,
                           const Options& options = {}) {
    return [=] {
      const std::vector<Operand> inputs(std::ranges::count(formula.pattern, ',') + 1,
                                        {.layout = row_major(dtype, {extent})});
      return Plan(formula, inputs, nullptr, options).flops();
    };
  };
  const auto refused = [](const char* text) { return ThrowsMessage<DTypeError>(HasSubstr(text)); };
  EXPECT_THAT(planning(reduction("i ->", Reducer::mean), int32),
              refused("reduce: mean is not defined for int32"));
  EXPECT_THAT(planning({"max(i) ->", Verb::einops}, complex64),
              refused("einops: max is not defined for complex64"));
  EXPECT_THAT(planning(reduction("i ->", Reducer::min), float32, 0),
              ThrowsMessage<Error>(HasSubstr("reduce: axis 'i' has extent 0, so it has no min")));
  EXPECT_THAT(planning({.pattern = "i, i -> i", .verb = Verb::map, .join = Join::min}, complex64),
              refused("map: min is not defined for complex64"));
  const Transform halved{.scale = 0.5};
  const Transform exponential{Unary::exp};
  EXPECT_THAT(planning({.pattern = "i -> i", .verb = Verb::map, .transforms = {&halved, 1}}, int8),
              refused("map: scale = 0.5 does not fit the compute dtype, int8"));
  EXPECT_THAT(planning({.pattern = "i -> i", .verb = Verb::map, .transforms = {&exponential, 1}},
                       float32, 2, {.dtype = int32}),
              refused("map: exp is not defined for int32"));
  EXPECT_THAT(
      planning({.pattern = "i, i -> i", .verb = Verb::map, .transforms = {&halved, 1}}, float32),
      ThrowsMessage<Error>(HasSubstr("map: 1 transforms were given for 2 operands")));
  EXPECT_THAT(
      planning({"i -> i r:9", Verb::repeat}, float32, 2, {.memory_limit = 8, .may_alias = true}),
      ThrowsMessage<Error>(HasSubstr("repeat: the plan needs")));
}

TEST_IF(on_cpu(), Words, MonitorStopsALongReduction) {
  Impatient monitor;
  const float one = 1;
  const Operand endless{&one, strided(float32, {Index{1} << 44}, {0})};
  EXPECT_THROW(evaluate<float>(reduction("i ->", Reducer::max), {endless},
                               {.context = {.monitor = &monitor}}),
               Interrupted);
}

}  // namespace
}  // namespace ricci::test
