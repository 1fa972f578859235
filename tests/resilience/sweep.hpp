#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>
#include <vector>

#include <ricci/tensor/mixed_tensor.hpp>

#include "runtime/array.hpp"

namespace ricci::test {

using Values = std::vector<double>;

struct SweepOptions {
  double tolerance = 0;
  /// Whether each call finds the plans of the one before.
  bool keeps_plans = false;
  /// Divides the most allocations that are tried, for a slow call.
  int slowness = 1;
};

/// Makes a call again and again, with each of its allocations failing in turn: alone, and with all
/// that follow. It must give the expected values or report a lack of memory, give them right after
/// that, and leak no memory and no open file. A long call fails at evenly spread allocations, of
/// which RICCI_TEST_SCALE multiplies the number.
testing::AssertionResult survives_shortages(const Values& expected,
                                            const std::function<Values()>& call,
                                            const SweepOptions& options = {});

/// The elements of a float64 tensor in row-major order, whatever the shortage.
Values values_of(const MixedTensor& tensor);

/// The oracle's einsum, for a pattern with an explicit output.
Array einsum_by_loops(std::string_view pattern, const std::vector<Array>& inputs);

/// Under these, small operands are blocked and shared among threads as large ones are.
inline const Options on_threads{.context = {.threads = 3}, .tuning = {.cache_bytes = 2048}};

}  // namespace ricci::test
