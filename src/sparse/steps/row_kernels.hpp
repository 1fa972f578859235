#pragma once

// The vector kernels of a sweep. Each term of a batch selects one contiguous row in each factor.
// Offsets count bytes, and no address need be aligned.

#include <array>
#include <cstddef>

#include <ricci/core/operand.hpp>
#include <ricci/core/tuning.hpp>

#include "plan/sparse/sparse_program.hpp"

namespace ricci::mixed {

/// The row of term `t` starts at `data + offsets[t]`.
struct Rows {
  const std::byte* data = nullptr;
  const Index* offsets = nullptr;
};

/// Kernels prefetch the rows of the term this far ahead, so offsets have as many more.
inline constexpr Index prefetch_distance = 12;

struct RowBatch {
  Index count = 0;
  /// Of a row, in elements.
  Index length = 0;
  /// One element for each term.
  std::byte* weights = nullptr;
  /// At least one.
  int factor_count = 0;
  std::array<Rows, max_step_inputs> factors;
  Rows output;
  /// The rows that the processor cannot foresee.
  int prefetched_count = 0;
  std::array<Rows, max_step_inputs + 1> prefetched;
  /// Where each fibre ends. The last ends at `count`.
  const Index* fibre_ends = nullptr;
};

struct RowKernels {
  using Kernel = void (*)(const RowBatch&);

  /// Multiplies each weight by the sum of the product of its rows.
  Kernel dots;
  /// Adds each weight times the product of its rows to its row of the output. Within a fibre, only
  /// the first factor's row changes, so the others multiply once.
  Kernel gather;
  /// The same where, within a fibre, only the output's row changes.
  Kernel spread;
};

/// For a dtype that sparse tensors store.
const RowKernels& row_kernels(Isa isa, DType dtype);

}  // namespace ricci::mixed
