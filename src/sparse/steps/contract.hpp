#pragma once

#include <vector>

#include "plan/sparse/sparse_program.hpp"
#include "sparse/steps/factor.hpp"

namespace ricci::mixed {

// A step's kernel follows the forms that its inputs turn out to have: an intermediate that has
// every entry is dense.

/// The result of a step as a new factor.
Outcome contract(const SparseStep& step, std::vector<Factor> inputs, Run& run);

/// The same into a target of the run's dtype, which overlaps no input.
void contract_into(const Target& target, const SparseStep& step, std::vector<Factor> inputs,
                   Run& run);

}  // namespace ricci::mixed
