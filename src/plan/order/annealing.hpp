#pragma once

#include <limits>
#include <span>

#include "plan/order/budget.hpp"
#include "plan/order/dice.hpp"
#include "plan/order/hypergraph.hpp"

namespace ricci {

struct Annealing {
  /// At coldness b, a move that makes its merges r times as costly is taken with a chance of r^-b.
  /// It goes from the first to the last as the work is spent.
  double first_coldness;
  double last_coldness;
  double work;
  /// log2 of each label's extent, as far as slicing leaves it.
  std::span<const double> bits;
  /// Products of more than 2^this elements are made to seem far more costly.
  double cap = std::numeric_limits<double>::infinity();
};

/// Simulated annealing of a finished tree, whose network `graph` describes. Fills and constants are
/// ignored. The result may be worse than the start.
Merges anneal(const Tree& start, const Hypergraph& graph, const Annealing& how, Dice& dice,
              Meter& meter);

}  // namespace ricci
