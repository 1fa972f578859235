#pragma once

#include <limits>
#include <optional>

#include "plan/order/budget.hpp"
#include "plan/order/order.hpp"
#include "plan/order/score.hpp"

namespace ricci {

/// The best order so far. Others may be offered once it has one.
class Incumbent {
 public:
  explicit Incumbent(Tree first) : order_{std::move(first)}, score_(score_of(order_.tree)) {}

  void offer(Order order, Meter& meter);

  /// From now on, no order with more multiply-adds than the present one is taken, even if it saves
  /// memory traffic. They are counted as NumPy counts them.
  void hold_multiply_adds();
  /// From now on, orders compare as they are when sliced to fit `room`, and by nothing else.
  void limit(double room, Meter& meter);

  const Tree& tree() const { return order_.tree; }
  const Score& score() const { return score_; }
  Order take() && { return std::move(order_); }

 private:
  Order order_;
  Score score_;
  double most_log2_multiply_adds_ = std::numeric_limits<double>::infinity();
  double room_ = std::numeric_limits<double>::infinity();
};

}  // namespace ricci
