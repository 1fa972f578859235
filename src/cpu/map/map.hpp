#pragma once

#include <memory>

#include "cpu/machine.hpp"
#include "plan/backend.hpp"

namespace ricci::cpu {

/// Whether a step is more than a product with the constant 1: it has a join or another reducer than
/// the sum, or it has several copies of each sum, which a product would compute over and over.
bool is_general_map(const Step& step);

std::unique_ptr<const PreparedStep> prepare_map(const Step& step, const Machine& machine,
                                                double scratch_limit);

}  // namespace ricci::cpu
