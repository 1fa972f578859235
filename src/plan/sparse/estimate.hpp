#pragma once

#include <span>

#include "plan/sparse/sparse_program.hpp"

namespace ricci::mixed {

/// The step that multiplies `inputs` and keeps `labels`, if entries are spread at random.
Estimate estimate(Method method, std::span<const Sketch* const> inputs, const Labels& labels,
                  std::span<const Index> extents);

/// The memory of a tensor's values and indices.
double bytes_of(const Sketch& tensor, DType dtype, std::span<const Index> extents);

struct Totals {
  double flops = 0;
  double bytes_moved = 0;
  /// The most that is held at once, without the operands and the result.
  double workspace_bytes = 0;
};

/// Of one step, whose workspace is what it takes besides its inputs and its result.
Totals totals_of(const SparseProgram& program, const SparseStep& step, DType dtype,
                 std::span<const Index> extents);
Totals totals_of(const SparseProgram& program, DType dtype, std::span<const Index> extents);

}  // namespace ricci::mixed
