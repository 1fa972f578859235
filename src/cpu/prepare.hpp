#pragma once

#include <memory>

#include "cpu/machine.hpp"
#include "cpu/schedule.hpp"
#include "plan/backend.hpp"

namespace ricci::cpu {

/// The cycles of the best strategy for a nest, by a short search.
double price_nest(const Nest& nest, const Machine& machine);

/// Runs a nest by the strategy that the cost model likes best.
std::unique_ptr<const PreparedStep> prepare_nest(const Nest& nest, const Machine& machine,
                                                 double scratch_limit);

/// Runs a nest by the given schedule.
std::unique_ptr<const PreparedStep> prepare_schedule(const Nest& nest, const Schedule& schedule,
                                                     const Machine& machine, double scratch_limit);

}  // namespace ricci::cpu
