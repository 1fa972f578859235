#pragma once

#include <optional>

#include "plan/order/budget.hpp"
#include "plan/order/dice.hpp"
#include "plan/order/hypergraph.hpp"

namespace ricci {

struct DissectionStyle {
  /// The least share of a part's mass that each half gets: at the first cut, and at later ones.
  double first_share = 0.4;
  double share = 0.3;
  /// The share of a part's mass that lies on its outer labels, rather than evenly on its tensors.
  /// With much of it there, a cut divides those labels between the halves.
  double outer_mass = 0.5;
};

/// Cuts the network in two across few labels, and each half likewise; the halves of each cut are
/// merged last. Nothing if the meter runs out.
std::optional<Merges> nested_dissection(const Hypergraph& graph, const DissectionStyle& style,
                                        Dice& dice, Meter& meter);

}  // namespace ricci
