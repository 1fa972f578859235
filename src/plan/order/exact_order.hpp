#pragma once

#include <cstdint>
#include <optional>

#include "plan/order/tree.hpp"

namespace ricci {

struct ExactLimits {
  /// Only trees that cost less than this are looked at.
  double cost;
  /// The search gives up after this many pairs and labels, each a nanosecond or two.
  std::int64_t work;
  /// Without it, two tensors that share no label are merged only if one is a whole component.
  bool outer_products;
};

/// The cheapest tree, by dynamic programming over subsets of the inputs. Nothing if none is within
/// the limits, or if there are more than 64 inputs.
std::optional<Tree> exact_order(const Network& network, const ExactLimits& limits);

}  // namespace ricci
