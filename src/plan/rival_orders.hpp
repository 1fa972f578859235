#pragma once

#include "plan/backend.hpp"
#include "plan/order/tree.hpp"
#include "plan/problem.hpp"

namespace ricci {

/// An order search counts work and knows no strides. Yet of two orders that it cannot tell apart,
/// one may take a third longer, because it sums a large operand against its layout. So for a heavy
/// contraction of a few operands, this has the back end price the orders that start with another
/// pair and count about the same, and returns the fastest. All must fit in `room` elements
/// unsliced.
Tree fastest_rival(const Problem& problem, Tree tree, double room, const Backend& backend);

}  // namespace ricci
