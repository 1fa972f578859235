#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ricci/core/options.hpp>
#include <ricci/runtime/plan.hpp>

#include "array.hpp"
#include "problem.hpp"
#include "words.hpp"

namespace ricci::test {

/// One call, with its data.
struct Case {
  Problem problem;
  /// Without them, the call is an einsum.
  std::optional<Words> words;
  std::vector<Array> inputs;
  std::optional<Array> c;
  Array output;
  /// Its `c` is ignored.
  Options options;
  /// Bytes between the end of the workspace and a guard page. They misalign it too.
  Index workspace_margin = 0;
  /// How the case was made, for reports.
  std::string origin;

  DType compute_dtype() const;
  std::vector<Operand> host_operands() const;
  /// For planning on the target.
  std::vector<Operand> operands() const;
  /// `options`, with C and the target.
  Options call_options() const;
  Plan plan() const;
  /// Runs on the target, in a workspace of exactly the plan's size, full of NaN. Returns how often
  /// a run on the CPU called `operator new`. A GPU's libraries may do that, so there it returns 0.
  std::size_t run(const Plan& plan, const RunOptions& overrides = {}) const;
  /// All but the values, one line for each tensor.
  std::string describe() const;
};

}  // namespace ricci::test
