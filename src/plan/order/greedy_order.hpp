#pragma once

#include "plan/order/tree.hpp"

namespace ricci {

/// Merges, again and again, the neighbours with the least `size(product) - credit * size(both)`,
/// then joins the parts that share no label, smallest first. Near-linear in the network's size.
Tree greedy_order(const Network& network, double credit = 1);

}  // namespace ricci
