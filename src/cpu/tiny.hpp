#pragma once

#include <memory>

#include "cpu/nest.hpp"
#include "plan/backend.hpp"

namespace ricci::cpu {

/// The cycles of scalar loops over listed offsets, or infinity where they cannot do the job.
double tiny_cycles(const Nest& nest);

std::unique_ptr<const PreparedStep> prepare_tiny(const Nest& nest);

}  // namespace ricci::cpu
