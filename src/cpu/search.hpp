#pragma once

#include "cpu/machine.hpp"
#include "cpu/schedule.hpp"

namespace ricci::cpu {

/// The schedule that the cost model likes best. The search is bounded by counted work, in
/// proportion to the time of one run and to the effort that the surroundings allow.
Schedule find_schedule(const Nest& nest, const Machine& machine, double scratch_limit);

}  // namespace ricci::cpu
