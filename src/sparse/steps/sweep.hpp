#pragma once

#include <span>

#include "sparse/steps/terms.hpp"

namespace ricci::mixed {

/// For each term and each value of the dense labels, adds the product of the factors' elements to
/// the target's. Tensors are indexed by the terms' columns, and each has the dtype of the run once
/// the factors are converted. The target overlaps none of them.
void sweep(const Terms& terms, std::span<Factor> factors, const Target& target, Run& run);

}  // namespace ricci::mixed
