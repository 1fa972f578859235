#pragma once

#include <cstdint>
#include <vector>

#include "plan/order/budget.hpp"
#include "plan/order/dice.hpp"
#include "plan/order/int_lists.hpp"

namespace ricci {

/// A hypergraph to be cut in two.
struct CutProblem {
  /// Of each vertex, above 0.
  std::vector<double> masses;
  /// The vertices of each net: two or more.
  IntLists nets;
  /// What it costs to cut each net.
  std::vector<int> weights;
};

/// The side, 0 or 1, of each of two or more vertices. Neither side is empty, each has about `share`
/// of the mass or more, and the nets with vertices on both weigh little. The method is multilevel:
/// it pairs vertices until few are left, cuts those, and refines the cut at each level on the way
/// back by the moves of Fiduccia and Mattheyses.
std::vector<std::uint8_t> bisect(const CutProblem& problem, double share, Dice& dice, Meter& meter);

}  // namespace ricci
