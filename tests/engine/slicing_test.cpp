// Slices and constants, on the random cases of every family.

#include <algorithm>
#include <complex>
#include <optional>
#include <string>
#include <vector>

#include <ricci/core/error.hpp>

#include "mirror.hpp"
#include "support/executors.hpp"
#include "verify.hpp"

namespace ricci::test {
namespace {

/// Mostly with three operands or more.
Case random_network(Random& random, Constraints constraints = {}) {
  if (random.chance(0.7)) constraints.least_operands = 3;
  return random_case(random, constraints);
}

/// The bytes that the refusal of a limit names.
std::size_t bytes_needed(const Error& refusal) {
  const std::string message = refusal.what();
  return std::stoul(message.substr(message.find("needs ") + 6));
}

void draw_cuts(Case& call, Random& random) {
  constexpr Index most_slices = 1500;
  Labels cut;
  Index slices = 1;
  for (Index tries = random.between(1, 6); tries > 0; --tries) {
    const std::size_t operand = random.below(call.inputs.size());
    const Labels& labels = call.problem.inputs[operand].labels;
    if (labels.empty()) continue;
    const std::size_t axis = random.below(labels.size());
    const Index extent = std::max<Index>(call.problem.extents[labels[axis]], 1);
    const Index length = random.chance(0.3) ? 1 : random.between(1, extent);
    const Index pieces = (extent + length - 1) / length;
    if (has(cut, labels[axis]) || slices * pieces > most_slices) continue;
    cut.push_back(labels[axis]);
    slices *= pieces;
    call.options.optimize.cuts.push_back(
        {static_cast<int>(operand), static_cast<int>(axis), length});
  }
  if (random.chance(0.2)) call.options.optimize.min_slices = random.between(2, 40);
}

TEST(Slicing, GivenCutsMatchTheOracle) {
  int sliced = 0;
  int dealt = 0;
  int gathered = 0;
  const int tried = for_each_seed(400, [&](Random& random) {
    Case call = random_network(random);
    draw_cuts(call, random);
    std::string explanation;
    testing::AssertionResult result = computes(call, &explanation);
    if (explanation.find("slices: ") != std::string::npos) ++sliced;
    if (explanation.find(" at a time") != std::string::npos) ++dealt;
    if (explanation.find("threads' sums") != std::string::npos) ++gathered;
    return result;
  });
  EXPECT_GE(sliced, tried / 2);
  // Only the CPU deals slices out to threads.
  if (!on_cpu()) return;
  EXPECT_GE(gathered, tried / 100);
  EXPECT_GE(dealt - gathered, tried / 100);
}

TEST(Slicing, LimitsAreKeptAndTheNamedBytesAreEnough) {
  int sliced = 0;
  const int tried = for_each_seed(200, [&](Random& random) {
    Case call = random_network(random);
    if (random.chance(0.2)) draw_cuts(call, random);
    std::size_t& limit = call.options.workspace_limit;
    limit = call.plan().workspace_bytes() / random.pick<std::size_t>({2, 4, 20, 100});
    try {
      call.plan();
    } catch (const Error& error) {
      limit = bytes_needed(error) + random.below(2);
    }
    const Plan plan = call.plan();
    if (plan.workspace_bytes() > limit) return testing::AssertionFailure() << plan.explain();
    if (plan.slices() > 1) ++sliced;
    return plan.slices() > 5000 ? testing::AssertionSuccess() : computes(call);
  });
  EXPECT_GE(sliced, tried / 10);
}

TEST(Slicing, RangesAddUpInPlace) {
  for_each_seed(200, [](Random& random) {
    const DType dtype =
        random.pick({DType::float64, DType::complex128, DType::int8, DType::boolean});
    Case call = random_network(random, {.dtype = dtype, .numbers = Numbers::whole});
    call.c.reset();
    call.options.beta = 0;
    call.options.may_alias = random.chance(0.3);
    draw_cuts(call, random);
    const Oracle oracle(call);
    const Plan plan(call.problem.pattern(), call.operands(), &call.output.layout,
                    call.call_options());
    std::size_t allocations = 0;
    for (SliceRange range; range.end < plan.slices();) {
      range = {range.end, random.between(range.end + 1, plan.slices())};
      allocations += call.run(plan, {.beta = range.begin > 0 ? 1 : 0, .slices = range});
    }
    if (allocations > 0) return testing::AssertionFailure() << "a run allocated";
    return oracle.accepts(call.output) << call.describe() << plan.explain();
  });
}

TEST(Constants, MatchTheOracleOnceTheirArraysAreGone) {
  for_each_seed(250, [](Random& random) {
    Case call = random_network(random);
    if (random.chance(0.4)) draw_cuts(call, random);
    const Oracle oracle(call);
    const double share = random.pick({0.3, 0.7, 1.0});
    Case rest = call;
    rest.inputs.clear();
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      if (random.chance(share)) {
        call.options.constants.push_back(static_cast<int>(i));
      } else {
        rest.inputs.push_back(call.inputs[i]);
      }
    }
    random.shuffle(call.options.constants);
    const auto make = [&] {
      std::optional<Plan> made;
      on_target(call.output.output(), call.operands(), [&](const Staged& there) {
        made.emplace(call.problem.pattern(), there.inputs, &call.output.layout,
                     call.call_options());
      });
      return made.value();
    };
    Plan plan = make();
    if (random.chance(0.4)) {
      call.options.memory_limit = plan.peak_bytes() / 2;
      try {
        plan = make();
      } catch (const Error& error) {
        call.options.memory_limit = bytes_needed(error);
        plan = make();
      }
      if (plan.peak_bytes() > call.options.memory_limit) {
        return testing::AssertionFailure() << plan.explain();
      }
      if (plan.slices() > 5000) return testing::AssertionSuccess();
    }
    const std::string description = call.describe();
    call.inputs.clear();
    if (rest.run(plan) > 0) return testing::AssertionFailure() << "the run allocated";
    return oracle.accepts(call.output) << description << plan.explain();
  });
}

TEST_IF(on_cpu(), Slicing, GivesTheSameBitsOnAnyThreadsThatAreGranted) {
  const Problem problem =
      problem_of({"ij", "jk", "kl"}, "il", {{'i', 31}, {'j', 50}, {'k', 43}, {'l', 9}});
  const std::vector<Cut> of_sums{{0, 1, 2}, {1, 1, 3}};
  const std::vector<Cut> of_output{{0, 0, 2}, {2, 1, 2}, {1, 1, 7}};
  for (const std::vector<Cut>& cuts : {of_sums, of_output}) {
    Case call = plain_case(problem, DType::float32, Numbers::fractions);
    call.options.optimize.cuts = cuts;
    call.options.context.threads = 3;
    std::string explanation;
    ASSERT_TRUE(computes(call, &explanation));
    EXPECT_NE(explanation.find("3 at a time"), std::string::npos) << explanation;
    const std::vector<std::byte> bits = read_bytes(call.output);
    for (Executor* executor : {&forward_executor, &reverse_executor, &first_only_executor}) {
      fill_elements(call.output, nan_byte);
      call.run(call.plan(), {.context = Context{.executor = executor}});
      EXPECT_EQ(read_bytes(call.output), bits);
    }
  }
}

TEST(Slicing, ALongSumOverSlicesDoesNotDrift) {
  constexpr Index terms = 70'000;
  for (const DType dtype : {DType::float32, DType::float16}) {
    Case call = plain_case(problem_of({"i", "i"}, "", {{'i', terms}}), dtype);
    const Value tenth = cast(value_of(0.1), dtype);
    write(call.inputs[0], std::vector(terms, tenth));
    write(call.inputs[1], std::vector(terms, value_of(1)));
    call.options.optimize.cuts = {{0, 0, 1}};
    call.run(call.plan());
    // Added one by one in float32, the sum is off by 6 parts in 10,000.
    const double sum = cast(value_of(terms * tenth.number.real()), dtype).number.real();
    EXPECT_NEAR(read(call.output)[0].number.real(), sum, 1e-5 * sum);
  }
}

}  // namespace
}  // namespace ricci::test
