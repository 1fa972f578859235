// Through `Plan`, as users reach the tiler.

#include <ricci/runtime/plan.hpp>

#include "trip.hpp"

namespace ricci::test {
namespace {

constexpr std::size_t call_limit = 40'000;

testing::AssertionResult plan_computes(const Case& call, const Gpus& gpus) {
  Options options = call.options;
  options.device = Device::cuda();
  options.memory_limit = call_limit;
  const std::vector<Operand> inputs = call.host_operands();
  const std::string pattern = call.problem.pattern();
  const Output output = call.output.output();
  testing::AssertionResult result = is_right_after(call, [&] {
    plan_for_output(formula_of(call, pattern), inputs, output, options).run(output, inputs);
  });
  if (const SimulatedDevice* const gpu = gpus.simulated()) {
    EXPECT_LE(gpu->peak_bytes(), call_limit);
  }
  return result;
}

TEST(TiledCalls, AProductOnTwoGpus) {
  const Gpus gpus(2);
  Case call = product_case(90, 110, 100, call_limit);
  if (gpus.count() > 1) call.options.extra_devices = {Device::cuda(1)};
  EXPECT_TRUE(plan_computes(call, gpus));
  if (gpus.count() > 1) {
    EXPECT_GT(gpus.simulated(1)->count(Act::step), 1);
  }
}

TEST(TiledCalls, AMatrixThatIsLargerThanTheLimitIsSquaredInPlace) {
  const Gpus gpus;
  Case call = product_case(120, 120, 120, call_limit);
  call.output = call.inputs[1] = call.inputs[0];
  call.options.beta = 2;
  EXPECT_TRUE(plan_computes(call, gpus));
}

TEST(TiledCalls, WhatLiesBetweenTwoReducersNeedNotFit) {
  const Gpus gpus;
  Case call =
      plain_case(problem_of({"abc"}, "b", {{'a', 3001}, {'b', 7}, {'c', 3}}), DType::float64);
  call.words = Words{.pattern = "max(a) b sum(c) -> b",
                     .reducers = {Reducer::max, Reducer::sum, Reducer::sum},
                     .transforms = {}};
  EXPECT_TRUE(plan_computes(call, gpus));
}

}  // namespace
}  // namespace ricci::test
