#pragma once

#include <optional>

#include "plan/order/budget.hpp"
#include "plan/order/dice.hpp"
#include "plan/order/hypergraph.hpp"

namespace ricci {

/// A label's score is `(d^2 - credit * c^2) / m^sharing`, in bits: d is the size of the tensor that
/// eliminating it leaves, c the part of d that one tensor joins already, and m the labels that go
/// with it. So (0, 0) is minimum degree, (1, 0) approximate minimum fill, and (1, 1) mean fill.
struct EliminationStyle {
  double credit = 1;
  double sharing = 0.5;
  /// Scores are raised by a random share of up to this.
  double noise = 0;
  /// Above 0, one tensor instead grows across the whole network from a far end of it. The score is
  /// then d, plus this for each step that the label lies from that end, plus up to `noise`.
  double sweep = 0;
};

/// Sums away one label after another, by merging all tensors that have it. Nothing if the meter
/// runs out.
std::optional<Merges> elimination_order(const Hypergraph& graph, const EliminationStyle& style,
                                        Dice& dice, Meter& meter);

}  // namespace ricci
