#pragma once

#include <deque>
#include <vector>

#include "plan/order/order.hpp"
#include "plan/order/portfolio.hpp"
#include "plan/order/simplify.hpp"

namespace ricci {

/// Simplifies a network, and searches each of its components with a portfolio of its own.
class DeepSearch {
 public:
  /// Simplifying wastes no measurable part of what `known` costs. Borrows its network.
  DeepSearch(const Tree& known, std::uint64_t seed, Budget& budget, Meter& meter);

  /// As for a `Portfolio`.
  double run(double work);
  void limit(double room, Meter& meter);
  /// Whether more work would be in vain.
  bool is_done() const;

  /// Nothing if time ran out before there was a tree.
  std::optional<Order> best() const;

 private:
  Budget& budget_;
  Tree simplified_;
  /// The nodes that are whole components.
  std::vector<int> finished_;
  std::deque<Core> cores_;
  std::deque<Portfolio> portfolios_;
  bool complete_ = true;
};

}  // namespace ricci
