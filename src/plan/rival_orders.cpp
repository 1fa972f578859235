#include "plan/rival_orders.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "plan/intermediates.hpp"
#include "plan/order/order.hpp"
#include "plan/order/score.hpp"

namespace ricci {
namespace {

/// With more operands the first merge is a small part of the work.
constexpr int most_operands = 6;
/// A merge is priced for each share of the tree's cost that is as large as this, about three times
/// as long as the pricing.
constexpr double cost_per_priced_merge = 0x1p25;
/// How much more a rival may take: in multiply-adds, in cost, and in its largest intermediate.
constexpr double multiply_add_slack = 1.01;
constexpr double cost_slack = 1.1;
constexpr double size_slack = 1.25;
/// Prices are rough, so a rival must promise to be this much faster.
constexpr double least_gain = 1.02;

/// The best tree that starts with these two inputs.
Tree starting_with(const Network& network, Merge first) {
  Tree tree(network);
  std::vector<int> nodes{tree.merge(first.left, first.right)};
  for (int leaf = 0; leaf < tree.leaves(); ++leaf) {
    if (leaf != first.left && leaf != first.right) nodes.push_back(leaf);
  }
  const Network rest = tree.network_of(nodes);
  const Order order = search_order(rest, {});
  for (const auto [left, right] : order.tree.merges()) {
    nodes.push_back(tree.merge(nodes[left], nodes[right]));
  }
  return tree;
}

bool joins(const Tree& tree, Merge pair) {
  return std::ranges::any_of(tree.merges(), [&](const Merge& merge) {
    return merge == pair || merge == Merge{pair.right, pair.left};
  });
}

/// The cheapest first.
std::vector<Tree> rivals_of(const Tree& tree, double room) {
  std::vector<Tree> rivals;
  for (int right = 1; right < tree.leaves(); ++right) {
    for (int left = 0; left < right; ++left) {
      const auto has_pair = [&](const Tree& other) { return joins(other, {left, right}); };
      if (has_pair(tree) || std::ranges::any_of(rivals, has_pair)) continue;
      Tree rival = depth_first(starting_with(tree.network(), {left, right}));
      if (rival.multiply_adds() <= multiply_add_slack * tree.multiply_adds() &&
          rival.cost() <= cost_slack * tree.cost() &&
          largest_entries(rival) <= size_slack * largest_entries(tree) &&
          fits_unsliced(rival, room)) {
        rivals.push_back(std::move(rival));
      }
    }
  }
  std::ranges::sort(rivals, {}, [](const Tree& rival) { return rival.cost(); });
  return rivals;
}

}  // namespace

Tree fastest_rival(const Problem& problem, Tree tree, double room, const Backend& backend) {
  if (tree.leaves() < 3 || tree.leaves() > most_operands) return tree;
  // The tree itself is one of those that are priced.
  double affordable = (tree.cost() / cost_per_priced_merge / (tree.leaves() - 1)) - 1;
  if (affordable < 1 || cost_slack * tree.cost() > max_volume || !fits_unsliced(tree, room)) {
    return tree;
  }
  std::vector<Tree> rivals = rivals_of(tree, room);
  if (rivals.empty()) return tree;
  double least = price_tree(problem, tree, backend) / least_gain;
  for (Tree& rival : rivals) {
    if (affordable-- < 1) break;
    const double seconds = price_tree(problem, rival, backend);
    if (seconds >= least) continue;
    least = seconds;
    tree = std::move(rival);
  }
  return tree;
}

}  // namespace ricci
