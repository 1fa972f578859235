#pragma once

#include <limits>

#include <ricci/core/options.hpp>

#include "plan/order/tree.hpp"

namespace ricci {

struct Order {
  /// Finished.
  Tree tree;
  /// Under a memory bound, labels for whose slicing into single values the tree was shaped. They
  /// are advice to start from: the caller still checks the peak, and adds or loosens cuts.
  LabelSet sliced = {};
};

/// Follows `optimize.path`, or else searches; the cuts of `optimize` are left to the caller.
/// Without `optimize.seconds` the order depends only on the arguments. `room` is the most elements
/// that intermediates may hold at once. Throws `Error` for a bad path or setting, or `Interrupted`.
Order search_order(const Network& network, const Optimize& optimize, const Context& context = {},
                   double room = std::numeric_limits<double>::infinity());

}  // namespace ricci
