#pragma once

#include "plan/backend.hpp"
#include "plan/order/slicing.hpp"
#include "plan/order/tree.hpp"
#include "plan/schedule.hpp"

namespace ricci {

/// How a problem's output takes a sum over slices.
Summation summation_of(const Problem& problem, Lanes lanes = {});

/// The steps that carry out a finished tree, in the order of its merges, under a slicing that may
/// have no cuts. The temporaries of one merge's pre-reductions take at most `reduction_budget`
/// bytes, and those that are kept for many slices half as much again.
Schedule lower(const Problem& problem, const Tree& tree, const Slicing& slicing, Lanes lanes,
               const Backend& backend, std::size_t reduction_budget);

}  // namespace ricci
