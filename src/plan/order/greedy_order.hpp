#pragma once

#include <cstdint>
#include <optional>

#include "plan/order/budget.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

struct GreedyStyle {
  /// A small one keeps products small; a large one uses up large tensors early.
  double credit = 1;
  /// Each score is scaled by a random power of 2, whose exponent is at most this.
  double noise = 0;
  std::uint64_t seed = 0;
};

/// Merges, again and again, the neighbours with the least `size(product) - credit * size(both)`,
/// then joins the parts that share no label, smallest first. Near-linear in the network's size.
/// Only the monitor stops it early, and the tree is finished even then.
Tree greedy_order(const Network& network, const GreedyStyle& style, Meter& meter);

/// The same, but it gives up once its merges cost more than `ceiling`, or the meter runs out.
std::optional<Tree> greedy_order_within(double ceiling, const Network& network,
                                        const GreedyStyle& style, Meter& meter);

}  // namespace ricci
