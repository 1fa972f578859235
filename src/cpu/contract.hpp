#pragma once

#include <memory>

#include "cpu/machine.hpp"
#include "cpu/schedule.hpp"
#include "plan/backend.hpp"

namespace ricci::cpu {

/// Runs a nest, with X and Y already in the schedule's roles, block by block. Part `p` of the sum
/// goes to the output moved by `p * part_stride` bytes.
std::unique_ptr<const PreparedStep> prepare_contract(const Nest& nest, const Schedule& schedule,
                                                     const Machine& machine, Index part_stride);

}  // namespace ricci::cpu
