#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <ricci/core/options.hpp>

#include "plan/sparse/label_sets.hpp"

namespace ricci::mixed {

/// What the planner expects of a tensor: entries at some values of its sparse labels, each of which
/// holds a dense block. A dense tensor is one block, and a sparse operand has blocks of one
/// element.
struct Sketch {
  /// In the order by which the entries are sorted.
  Labels sparse = {};
  Labels dense = {};
  double entries = 1;

  bool is_dense() const { return sparse.empty(); }
  bool is_plain_sparse() const { return !sparse.empty() && dense.empty(); }
  Labels labels() const { return united(sparse, dense); }
};

enum class Method : std::uint8_t {
  dense,    ///< Dense inputs alone, by the dense engine.
  sweep,    ///< One pass over the entries of a sparse input, with any number of dense ones.
  join,     ///< The same over the pairs of entries in which two sparse inputs agree.
  product,  ///< Two sparse inputs as a matrix product.
  masked,   ///< The same, formed only at the entries of a third input, which then multiplies it.
};

/// What a step is expected to take and give.
struct Estimate {
  Sketch result;
  /// The entries, or pairs of entries, that are visited.
  double terms = 1;
  /// The dense labels that each term loops over.
  Labels loops;
  double multiply_adds = 0;
  /// In the time of one multiply-add on a gathered row.
  double cost = 0;
};

/// The most inputs of a step that is not dense.
inline constexpr std::size_t max_step_inputs = 8;

/// A product of tensors, summed over every label that `labels` lacks.
struct SparseStep {
  Method method = Method::dense;
  /// Positions in `SparseProgram::tensors`.
  SmallVector<int, 4> inputs;
  /// Dense labels lie in memory in this order.
  Labels labels;
  /// For a dense step, over its own inputs.
  Path path;
  Estimate estimate;
};

struct SparseProgram {
  /// The operands, then the result of each step. Every one but the last is read exactly once.
  std::vector<Sketch> tensors;
  /// Never empty.
  std::vector<SparseStep> steps;
  /// The pairwise order from which the steps were fused.
  Path path;
};

}  // namespace ricci::mixed
