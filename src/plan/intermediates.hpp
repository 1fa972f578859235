#pragma once

#include <vector>

#include "plan/backend.hpp"
#include "plan/order/tree.hpp"
#include "plan/problem.hpp"

namespace ricci {

/// The result of each merge of a finished tree but the last: compact, and laid out for the step
/// that reads it. None may be so large that its size overflows.
std::vector<Strided> lay_out_intermediates(const Problem& problem, const Tree& tree,
                                           const Backend& backend);

/// A quick estimate of the seconds of such a tree's merges, if each lays out its result to suit
/// itself.
double price_tree(const Problem& problem, const Tree& tree, const Backend& backend);

}  // namespace ricci
