#include "verify.hpp"

#include <cstddef>
#include <cstdint>
#include <exception>

#include "crash_note.hpp"
#include "support/seeds.hpp"

namespace ricci::test {
namespace {

void set_inputs_writable(const Case& call, bool writable) {
  for (const Array& input : call.inputs) input.pages->set_writable(writable);
  if (call.c) call.c->pages->set_writable(writable);
  call.output.pages->set_writable(true);
}

testing::AssertionResult run_and_compare(const Case& call, const Plan& plan, const Oracle& oracle) {
  const std::string surroundings = surroundings_of(call.output);
  set_inputs_writable(call, false);
  const std::size_t allocations = call.run(plan);
  set_inputs_writable(call, true);
  if (allocations != 0) {
    return testing::AssertionFailure() << "the run allocated " << allocations << " times\n";
  }
  if (surroundings_of(call.output) != surroundings) {
    return testing::AssertionFailure() << "the run wrote outside the output's elements\n";
  }
  return oracle.accepts(call.output);
}

/// An exception is a failure of this seed.
testing::AssertionResult attempt(const std::function<testing::AssertionResult(Random&)>& property,
                                 Random& random) {
  try {
    return property(random);
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << "threw " << error.what();
  }
}

std::uint64_t first_seed(const std::string& test) {
  constexpr std::uint64_t spacing = 10'000'000;
  std::uint64_t hash = 0;
  for (const char character : test)
    hash = ((hash * 31) + static_cast<std::uint8_t>(character)) % 99991;
  return hash * spacing;
}

}  // namespace

testing::AssertionResult computes(const Case& call, std::string* explanation) {
  return computes(call, Oracle(call), explanation);
}

testing::AssertionResult computes(const Case& call, const Oracle& oracle,
                                  std::string* explanation) {
  const std::string description = call.describe();
  const CrashNote case_note(description);
  std::string steps;
  try {
    const Plan plan = call.plan();
    steps = plan.explain();
    const CrashNote plan_note(steps);
    if (explanation != nullptr) *explanation = steps;
    return run_and_compare(call, plan, oracle) << description << steps;
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << "threw " << error.what() << '\n' << description << steps;
  }
}

testing::AssertionResult computes_every_way(Case call) {
  const Oracle oracle(call);
  const Contents before(call.output);
  const Tuning given = call.options.tuning;
  for (const Tuning& forced : forced_tunings()) {
    call.options.tuning = given;
    force(call.options.tuning, forced);
    before.restore();
    testing::AssertionResult result = computes(call, oracle);
    if (!result) return result;
  }
  return testing::AssertionSuccess();
}

int for_each_seed(int count, const std::function<testing::AssertionResult(Random&)>& property) {
  constexpr int most_failures = 3;
  const testing::TestInfo& info = *testing::UnitTest::GetInstance()->current_test_info();
  const std::string test = std::string(info.test_suite_name()) + '.' + info.name();

  int tried = 0;
  int failures = 0;
  for (const std::uint64_t seed : seeds(count, first_seed(test))) {
    ++tried;
    const std::string command =
        "RICCI_TEST_SEED=" + std::to_string(seed) + " with --gtest_filter=" + test + '\n';
    const CrashNote note(command);
    Random random(seed);
    const testing::AssertionResult result = attempt(property, random);
    if (result) continue;
    ADD_FAILURE() << command << result.message();
    if (++failures == most_failures) break;
  }
  return tried;
}

}  // namespace ricci::test
