#pragma once

#include "plan/backend.hpp"
#include "plan/order/tree.hpp"
#include "plan/schedule.hpp"

namespace ricci {

/// The steps that carry out a finished tree, in the order of its merges. The temporaries of one
/// merge's pre-reductions take at most `reduction_budget` bytes.
Schedule lower(const Problem& problem, const Tree& tree, const Backend& backend,
               std::size_t reduction_budget);

}  // namespace ricci
