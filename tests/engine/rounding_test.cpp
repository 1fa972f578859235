// Numbers are rounded only where promised, long sums do not drift, and the same call gives the same
// bits.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

#include "crash_note.hpp"
#include "support/executors.hpp"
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

constexpr Index drift_count = 24'000'000;

/// Added one at a time in float32, tenths are 1% off after a million and stall at 2^21. Even 64
/// running sums side by side end some 0.3% off here.
class Tenths {
 public:
  /// Halves are scaled by a power of two, so that their sums stay in range.
  explicit Tenths(DType dtype)
      : term_(cast(value_of(is_half(dtype) ? 0.1 / 64 : 0.1), dtype)),
        array_(reserve(row_major(dtype, {drift_count}))) {
    write({row_major(dtype, {}), array_.pages, array_.data}, {&term_, 1});
    // Doubling the filled part leaves the work to memcpy.
    const Index bytes = drift_count * size_of(dtype);
    for (Index done = size_of(dtype); done < bytes; done *= 2) {
      std::memcpy(array_.data + done, array_.data, std::min(done, bytes - done));
    }
  }

  /// Every input is a row-major view of the same terms.
  void check(const Problem& problem) const {
    const DType dtype = array_.layout.dtype;
    Case call;
    call.problem = problem;
    auto wanted = static_cast<double>(problem.sum_length());
    for (const Term& term : problem.inputs) {
      call.inputs.push_back(array_);
      call.inputs.back().layout = row_major(dtype, problem.shape_of(term));
      wanted *= term_.number.real();
    }
    const auto outputs = static_cast<std::size_t>(count_of(problem.shape_of(problem.output)));
    const Oracle oracle(dtype, std::vector(outputs, value_of(wanted)), 1e-4 * wanted);
    for (const Tuning& set : kernel_sets()) {
      call.options.tuning = set;
      // One thread has the longest sum.
      call.options.context.threads = 1;
      call.output = allocate_output(row_major(dtype, problem.shape_of(problem.output)));
      EXPECT_TRUE(computes(call, oracle));
    }
  }

  void check_reductions() const {
    check(problem_of({"i"}, "", {{'i', drift_count}}));
    check(problem_of({"ij"}, "i", {{'i', 2}, {'j', drift_count / 2}}));
    check(problem_of({"ij"}, "j", {{'i', drift_count / 2}, {'j', 2}}));
    check(problem_of({"ij"}, "j", {{'i', drift_count / 40}, {'j', 40}}));
    check(problem_of({"ijk"}, "j", {{'i', drift_count / 6}, {'j', 2}, {'k', 3}}));
    check(problem_of({"ijk"}, "j", {{'i', drift_count / 32}, {'j', 2}, {'k', 16}}));
  }

  void check_products() const {
    check(problem_of({"i", "i"}, "", {{'i', drift_count}}));
    check(problem_of({"ij", "j"}, "i", {{'i', 2}, {'j', drift_count / 2}}));
    check(problem_of({"ij", "ij"}, "j", {{'i', drift_count / 16}, {'j', 16}}));
    check(problem_of({"ki", "kj"}, "ij", {{'i', 3}, {'j', 4}, {'k', drift_count / 4}}));
  }

 private:
  Value term_;
  Array array_;
};

TEST(Drift, Reductions) { Tenths(DType::float32).check_reductions(); }
TEST(Drift, Products) { Tenths(DType::float32).check_products(); }
// The CPU widens halves into its float32 kernels. A GPU has kernels for them.
TEST_IF(on_cuda(), Drift, ReductionsOfHalves) { Tenths(DType::float16).check_reductions(); }
TEST_IF(on_cuda(), Drift, ProductsOfHalves) { Tenths(DType::float16).check_products(); }

TEST_IF(on_cuda(), Drift, ProductsThatFillTiles) {
  for (const DType dtype : {DType::float32, DType::float16, DType::bfloat16}) {
    Tenths(dtype).check(
        problem_of({"ki", "kj"}, "ij", {{'i', 128}, {'j', 96}, {'k', drift_count / 128}}));
  }
}

/// A copy of an array at another address and alignment. A GPU adds in another order if an address
/// is no multiple of the element's size.
Array moved(const Array& array, Random& random) {
  const Index unit = random.pick<Index>({0, on_cpu() ? 1 : 0, size_of(array.layout.dtype)});
  const Placement placement{.at_start = random.chance(0.5) || !on_cpu(),
                            .margin = unit * random.between(1, 15)};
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
    force(original.options.tuning, tunings[random.below(tunings.size())]);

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
