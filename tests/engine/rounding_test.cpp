// Numbers are rounded only where promised, long sums do not drift, and the same call gives the same
// bits.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "crash_note.hpp"
#include "executors.hpp"
#include "verify.hpp"

namespace ricci::test {
namespace {

TEST(Rounding, OperandsAreCastToTheGivenDType) {
  const Problem problem = problem_of({"ik", "kj"}, "ij", {{'i', 5}, {'j', 6}, {'k', 7}});
  for (const DType given : {DType::float16, DType::bfloat16, DType::float32}) {
    Case call = plain_case(problem, DType::float64, Numbers::fractions);
    call.options.dtype = given;
    if (given == DType::float32) call.options.precision = Precision::float64;
    call.output = allocate_output(row_major(given, {5, 6}));
    EXPECT_TRUE(computes(call));
  }
}

TEST(Rounding, AnOutputDiagonalIsRoundedOnce) {
  Case call = plain_case(problem_of({"i"}, "ii", {{'i', 40}}), DType::float16);
  call.options.beta = 0.7;
  Random random(10);
  fill(call, Numbers::fractions, random);
  EXPECT_TRUE(computes(call));
}

/// Added one at a time in float32, tenths are 1% off after a million and stall at 2^21. Even 64
/// running sums side by side end some 0.3% off here.
class Drift : public testing::Test {
 protected:
  static constexpr Index count = 24'000'000;

  /// Every input is a row-major view of the same tenths.
  void check(const Problem& problem) const {
    Case call;
    call.problem = problem;
    auto wanted = static_cast<double>(problem.sum_length());
    for (const Term& term : problem.inputs) {
      call.inputs.push_back(tenths_);
      call.inputs.back().layout = row_major(DType::float32, problem.shape_of(term));
      wanted *= static_cast<double>(0.1F);
    }
    for (const Isa isa : cpu_info().isas) {
      call.options.tuning.isa = isa;
      // One thread has the longest sum.
      call.options.context.threads = 1;
      call.output = allocate_output(row_major(DType::float32, problem.shape_of(problem.output)));
      const Plan plan = call.plan();
      call.run(plan);
      for (const Value& got : read(call.output)) {
        ASSERT_NEAR(got.number.real() / wanted, 1, 1e-4) << call.describe() << plan.explain();
      }
    }
  }

 private:
  static Array make_tenths() {
    Array array = reserve(row_major(DType::float32, {count}));
    // Doubling the filled part leaves the work to memcpy.
    const std::size_t bytes = count * sizeof(float);
    const float tenth = 0.1F;
    std::memcpy(array.data, &tenth, sizeof tenth);
    for (std::size_t done = sizeof tenth; done < bytes; done *= 2) {
      std::memcpy(array.data + done, array.data, std::min(done, bytes - done));
    }
    return array;
  }

  Array tenths_ = make_tenths();
};

TEST_F(Drift, Reductions) {
  check(problem_of({"i"}, "", {{'i', count}}));
  check(problem_of({"ij"}, "i", {{'i', 2}, {'j', count / 2}}));
  check(problem_of({"ij"}, "j", {{'i', count / 2}, {'j', 2}}));
  check(problem_of({"ij"}, "j", {{'i', count / 40}, {'j', 40}}));
  check(problem_of({"ijk"}, "j", {{'i', count / 6}, {'j', 2}, {'k', 3}}));
}

TEST_F(Drift, Products) {
  check(problem_of({"i", "i"}, "", {{'i', count}}));
  check(problem_of({"ij", "j"}, "i", {{'i', 2}, {'j', count / 2}}));
  check(problem_of({"ij", "ij"}, "j", {{'i', count / 16}, {'j', 16}}));
  check(problem_of({"ki", "kj"}, "ij", {{'i', 3}, {'j', 4}, {'k', count / 4}}));
}

/// A copy of an array at another address and alignment.
Array moved(const Array& array, Random& random) {
  const Index unit = random.pick<Index>({0, 1, size_of(array.layout.dtype)});
  const Placement placement{.at_start = random.chance(0.5), .margin = unit * random.between(1, 15)};
  Array copy = allocate(array.layout, placement);
  copy.conjugate = array.conjugate;
  const auto [low, high] = reach_of(array.layout);
  std::memcpy(copy.data + low, array.data + low, static_cast<std::size_t>(high - low));
  return copy;
}

Case moved(Case call, Random& random) {
  for (Array& input : call.inputs) input = moved(input, random);
  if (call.c) call.c = moved(*call.c, random);
  call.output = moved(call.output, random);
  call.workspace_margin = random.between(0, 63);
  return call;
}

TEST(SameBits, WhateverTheAddressesAndTheThreadsGranted) {
  const std::vector<Tuning> tunings = forced_tunings();
  for_each_seed(500, [&](Random& random) {
    using enum DType;
    const DType dtype = random.pick({float32, float32, float64, complex64, complex128});
    Case original = random_case(random, {.dtype = dtype, .numbers = Numbers::fractions});
    const Tuning& forced = tunings[random.below(tunings.size())];
    original.options.tuning.isa = forced.isa;
    original.options.tuning.strategy = forced.strategy;

    std::vector<std::byte> first;
    const std::vector<Executor*> executors{&forward_executor, &reverse_executor,
                                           &first_only_executor, nullptr};
    for (Executor* executor : executors) {
      if (executor == nullptr && original.options.context.threads > 7) continue;
      Case call = moved(original, random);
      call.options.context.executor = executor;
      const CrashNote note(call.describe());
      const Plan plan = call.plan();
      call.run(plan);
      if (executor == executors.front()) first = read_bytes(call.output);
      if (read_bytes(call.output) != first) {
        return testing::AssertionFailure() << "the bits differ from those of the first run\n"
                                           << call.describe() << plan.explain();
      }
    }
    return testing::AssertionSuccess();
  });
}

}  // namespace
}  // namespace ricci::test
