#pragma once

// Calls of the word verbs on plain vectors, on the target.

#include <string_view>
#include <vector>

#include "mirror.hpp"
#include "verify.hpp"

namespace ricci::test {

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

inline Formula reduction(std::string_view pattern, Reducer reducer) {
  return {.pattern = pattern, .verb = Verb::reduce, .reducer = reducer};
}

}  // namespace ricci::test
