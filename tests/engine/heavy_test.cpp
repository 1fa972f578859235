// Random contractions that fill a GPU. The oracle's loop nest would take too long, so the CPU back
// end, which the rest of the suite holds to that oracle, computes them in double precision.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "families.hpp"
#include "verify.hpp"

namespace ricci::test {
namespace {

/// Each term is below 2.25 in a real product and 4.5 in a complex one, and has a random sign. So
/// partial sums grow with the root of the length, and the errors of their roundings add up to about
/// (length) x (unit roundoff). One product in TF32 is off by 8,000 roundoffs.
constexpr double roundoffs_per_term = 32;
/// Longer sums are of whole numbers, and exact.
constexpr Index most_rounded_terms = 4096;

Case heavy_case(DType dtype, Numbers& numbers, Random& random) {
  Case call;
  call.problem = heavy_problem(random);
  Problem& problem = call.problem;
  for (Label label = 0; label < problem.names.size(); ++label) {
    problem.names[label] = label_name(label);
  }
  using enum Oddity;
  const Oddity oddity = random.pick({row_major, row_major, row_major, permuted, strided});
  const auto layout_of = [&](const Term& term) {
    return random_layout(dtype, problem.shape_of(term), oddity, random);
  };
  // Memory from a GPU's allocator starts on a boundary, which its fastest kernels need.
  const auto placement = [&] {
    return random.chance(0.8) ? Placement{.at_start = true}
                              : random_placement(dtype, oddity, random);
  };
  for (const Term& term : problem.inputs) {
    call.inputs.push_back(allocate(layout_of(term), placement()));
    call.inputs.back().conjugate = kind_of(dtype) == Kind::complex && random.chance(0.3);
  }
  call.output = allocate_output(layout_of(problem.output), placement());

  const bool rounds = problem.sum_length() <= most_rounded_terms && random.chance(0.5);
  numbers = rounds ? Numbers::fractions : Numbers::whole;
  if (random.chance(0.3)) call.options.alpha = random_factor(dtype, numbers, random);
  if (random.chance(0.3)) call.options.beta = random_factor(dtype, numbers, random);
  fill(call, numbers, random);
  return call;
}

Oracle cpu_reference(const Case& call, Numbers numbers) {
  const DType dtype = call.compute_dtype();
  const DType wide = partial_dtype(dtype, Precision::float64);
  const Array result = allocate_output(row_major(wide, call.output.layout.extents));
  const std::vector<Operand> inputs = call.host_operands();
  const Options options{.alpha = call.options.alpha,
                        .beta = call.options.beta,
                        .c = call.output.operand(),
                        .dtype = wide};
  Plan(call.problem.pattern(), inputs, &result.layout, options).run(result.output(), inputs);

  const double terms = static_cast<double>(call.problem.sum_length()) + 4;
  const double scale = std::max(std::abs(call.options.alpha.value()), 1.0);
  const double roundoff = dtype == wide ? 0x1p-53 : 0x1p-24;
  return {dtype, read(result),
          numbers == Numbers::whole ? 0 : roundoffs_per_term * terms * scale * roundoff};
}

class Heavy : public testing::TestWithParam<std::tuple<DType, int>> {};

TEST_P(Heavy, MatchesTheCpuAndRepeatsItsBits) {
  for_each_seed(8, [](Random& random) {
    Numbers numbers{};
    Case call = heavy_case(std::get<0>(GetParam()), numbers, random);
    const Oracle oracle = cpu_reference(call, numbers);
    const Contents before(call.output);
    for (const Tuning& set : kernel_sets()) {
      call.options.tuning = set;
      if (set.gpu != GpuStrategy::automatic && random.chance(0.5)) {
        call.options.tuning.runner_up = static_cast<std::uint16_t>(random.between(1, 12));
      }
      before.restore();
      testing::AssertionResult result = computes(call, oracle);
      if (!result) return result;
      if (numbers == Numbers::whole) continue;
      const Contents first(call.output);
      before.restore();
      call.run(call.plan());
      if (!first.still_there()) {
        return testing::AssertionFailure() << "a second run gives other bits\n"
                                           << call.describe() << call.plan().explain();
      }
    }
    return testing::AssertionSuccess();
  });
}

std::vector<DType> heavy_dtypes() {
  using enum DType;
  if (!on_cuda()) return {};
  return {float16, bfloat16, float32, float64, complex64, complex128};
}

// Several batches of each dtype, so that processes can share them.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Heavy);
INSTANTIATE_TEST_SUITE_P(Random, Heavy,
                         testing::Combine(testing::ValuesIn(heavy_dtypes()), testing::Range(0, 4)),
                         [](const auto& test) {
                           return std::string(name_of(std::get<0>(test.param))) + '_' +
                                  std::to_string(std::get<1>(test.param));
                         });

}  // namespace
}  // namespace ricci::test
