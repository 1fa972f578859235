#pragma once

#include "plan/order/budget.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

/// Cuts out pieces of a finished tree that join up to `width` nodes, and solves each exactly, until
/// none improves or the meter runs out. This mends what other methods misjudge close by.
/// `width` is 4 to `SubsetSearch::max_parts`; work triples with each step of it.
Tree improve_subtrees(Tree tree, int width, Meter& meter);

}  // namespace ricci
