#pragma once

#include "sparse/steps/factor.hpp"

namespace ricci::mixed {

/// An operand under the labels of its term, none of which has extent 0. A sparse one has its axes
/// split and its diagonals taken, and is brought to the run's dtype by way of `compute`. A dense
/// one is copied only if that way changes its values.
Outcome load(const Operand& operand, const Binding::Term& term, std::span<const Index> extents,
             DType compute, Run& run);

}  // namespace ricci::mixed
