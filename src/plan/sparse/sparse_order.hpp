#pragma once

#include <span>
#include <vector>

#include <ricci/core/options.hpp>

#include "plan/sparse/sparse_program.hpp"

namespace ricci::mixed {

/// Finds a pairwise order, with costs from the operands' entries, and fuses its merges into steps.
/// `output` has each label once. Throws `Error` for a bad path.
SparseProgram plan_steps(const std::vector<Sketch>& operands, const Labels& output,
                         std::span<const Index> extents, const Options& options);

}  // namespace ricci::mixed
