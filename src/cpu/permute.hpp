#pragma once

#include <memory>

#include "cpu/machine.hpp"
#include "cpu/nest.hpp"
#include "plan/backend.hpp"

namespace ricci::cpu {

/// For a Map that sums nothing. With alpha 1 and beta 0 it is a copy, which moves blocks straight
/// from Y to D and keeps every bit; with other factors it runs `general`.
std::unique_ptr<const PreparedStep> prepare_permute(const Nest& nest, const Machine& machine,
                                                    double scratch_limit,
                                                    std::unique_ptr<const PreparedStep> general);

}  // namespace ricci::cpu
