// What the word verbs do whatever the kernels: dtypes, views, overlaps, the cache and refusals.

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <ricci/core/error.hpp>
#include <ricci/core/operators.hpp>

#include "support/allocation_count.hpp"
#include "support/executors.hpp"
#include "support/impatient.hpp"
#include "word_calls.hpp"
#include "word_generator.hpp"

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
