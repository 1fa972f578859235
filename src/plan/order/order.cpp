#include "plan/order/order.hpp"

#include <algorithm>
#include <utility>

#include "plan/order/exact_order.hpp"
#include "plan/order/greedy_order.hpp"
#include "plan/order/path.hpp"
#include "plan/order/rotations.hpp"

namespace ricci {
namespace {

/// Up to these counts of inputs, all trees are searched, outer products included.
constexpr std::size_t few_inputs = 8;
constexpr std::size_t few_inputs_if_optimal = 12;

/// The most work of an exact search: some milliseconds, or tenths of a second when asked for.
constexpr std::int64_t automatic_work = std::int64_t{1} << 22;
constexpr std::int64_t optimal_work = std::int64_t{1} << 27;

/// The multiply-adds that take as long as one unit of work. Beyond few inputs, the automatic search
/// takes no longer than the contraction that it tries to shorten.
constexpr double cost_per_work = 32;

/// The work of a greedy search and its rotations, for each input.
constexpr std::int64_t greedy_work = 2000;

/// Rivals to the usual credit of 1. A small one keeps products small; a large one uses up large
/// tensors early.
constexpr double other_credits[] = {0, 0.25, 4};

Tree left_to_right(const Network& network) {
  Tree tree(network);
  for (int leaf = 1, node = 0; leaf < tree.leaves(); ++leaf) node = tree.merge(node, leaf);
  return tree;
}

/// With `thorough`, the other credits are tried even if that takes longer than it can save.
Tree best_greedy_order(const Network& network, bool thorough) {
  Tree best = improve_by_rotations(greedy_order(network));
  const auto work = static_cast<double>(greedy_work * std::ssize(network.inputs));
  if (!thorough && best.cost() / cost_per_work <= work) return best;
  for (const double credit : other_credits) {
    Tree rival = improve_by_rotations(greedy_order(network, credit));
    if (rival.cost() < best.cost()) best = std::move(rival);
  }
  return best;
}

}  // namespace

Tree search_order(const Network& network, Search search) {
  const std::size_t inputs = network.inputs.size();
  if (inputs <= 2 || search == Search::none) return left_to_right(network);
  if (search == Search::greedy) return best_greedy_order(network, false);

  const bool optimal = search == Search::optimal;
  const bool few = inputs <= (optimal ? few_inputs_if_optimal : few_inputs);
  Tree best = few ? greedy_order(network) : best_greedy_order(network, optimal);
  const double worth = best.cost() / cost_per_work;
  const std::int64_t work =
      optimal || few ? optimal_work
                     : static_cast<std::int64_t>(std::min<double>(worth, automatic_work));
  std::optional<Tree> exact =
      exact_order(network, {.cost = best.cost(), .work = work, .outer_products = few});
  return exact ? std::move(*exact) : std::move(best);
}

Order search_order(const Network& network, const Optimize& optimize, const Context& /*context*/,
                   double /*room*/) {
  if (optimize.path) return {follow_path(network, *optimize.path, optimize.search)};
  return {search_order(network, optimize.search)};
}

}  // namespace ricci
