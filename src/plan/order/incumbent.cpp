#include "plan/order/incumbent.hpp"

#include <cmath>

#include "plan/order/subtrees.hpp"

namespace ricci {
namespace {

constexpr int thrifty_width = 5;

Tree with_fewer_multiply_adds(const Tree& tree, Meter& meter) {
  Network counted = tree.network();
  counted.objective = Objective::flops;
  counted.sums_lone_labels = false;
  meter.spend(3 * tree.work());
  return {tree.network(),
          improve_subtrees({counted, tree.merges()}, thrifty_width, meter).merges()};
}

}  // namespace

void Incumbent::offer(Order order, Meter& meter) {
  const auto is_wasteful = [&] {
    return std::isfinite(most_log2_multiply_adds_) &&
           log2_multiply_adds(order.tree) > most_log2_multiply_adds_;
  };
  Score score = rate(order.tree, room_, order.sliced, meter).score;
  if (!(score < score_)) return;
  if (is_wasteful()) {
    if (!meter.spend(0)) return;
    order.tree = with_fewer_multiply_adds(order.tree, meter);
    score = score_of(order.tree);
    if (!(score < score_) || is_wasteful()) return;
  }
  order_ = std::move(order);
  score_ = score;
}

void Incumbent::hold_multiply_adds() {
  constexpr double rounding_bits = 1e-12;
  most_log2_multiply_adds_ = log2_multiply_adds(tree()) + rounding_bits;
}

void Incumbent::limit(double room, Meter& meter) {
  room_ = room;
  most_log2_multiply_adds_ = std::numeric_limits<double>::infinity();
  score_ = rate(tree(), room, {}, meter).score;
}

}  // namespace ricci
