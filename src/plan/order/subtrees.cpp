#include "plan/order/subtrees.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "plan/order/score.hpp"
#include "plan/order/subset_search.hpp"

namespace ricci {
namespace {

/// Most trees settle after a few tries for each merge.
constexpr std::size_t tries_per_merge = 32;

/// A change must gain more than rounding can.
constexpr double required_ratio = 1 - 1e-9;

/// Pieces that cost less than this share of the average merge are left as they are.
constexpr double negligible_share = 1e-4;

class Subtrees {
 public:
  Subtrees(const Tree& tree, int width, double cap)
      : network_(tree.network()),
        leaves_(tree.leaves()),
        width_(width),
        cap_(cap),
        merges_(tree.merges()),
        search_(network_) {
    nodes_.reserve(tree.nodes());
    for (int node = 0; node < tree.nodes(); ++node) {
      nodes_.push_back({tree.labels(node), tree.content(node), tree.entries(node)});
    }
    for (int node = leaves_; node < tree.nodes(); ++node) {
      const auto [left, right] = children(node);
      nodes_[left].parent = nodes_[right].parent = node;
      nodes_[node].cost = tree.cost(node);
      enqueue(node);
    }
    if (cap > 0) negligible_ = negligible_share * tree.cost() / leaves_;
  }

  /// Nothing if the tree stays as it was.
  std::optional<Merges> run(Meter& meter) && {
    bool changed = false;
    for (std::size_t tries = tries_per_merge * queue_.size();
         tries > 0 && !queue_.empty() && meter.allows(10.0 * width_); --tries) {
      const int node = queue_.back();
      queue_.pop_back();
      nodes_[node].queued = false;
      changed = improve(node, meter) || changed;
    }
    if (!changed) return {};
    return children_first(merges_);
  }

 private:
  struct Node {
    LabelSet labels;
    Content content;
    double entries = 0;
    /// Of the merge that makes it.
    double cost = 0;
    int parent = -1;
    bool queued = false;
  };

  struct Piece {
    /// The nodes that it joins.
    SmallVector<int, 24> parts;
    /// Its merges, with the top one first.
    SmallVector<int, 12> inner;
    SubsetSearch::Price price;
  };

  Merge& children(int node) { return merges_[node - leaves_]; }

  void enqueue(int node) {
    if (node >= leaves_ && !std::exchange(nodes_[node].queued, true)) queue_.push_back(node);
  }

  /// Takes in both children of `top`, then always the costliest merge.
  Piece piece_below(int top) {
    Piece piece{{children(top).left, children(top).right}, {top}, {cap_, nodes_[top].cost}};
    const auto claim = [&](int node) {
      return std::pair(node >= leaves_ && nodes_[node].parent == top, nodes_[node].cost);
    };
    while (std::ssize(piece.parts) < width_) {
      int* const part = std::ranges::max_element(piece.parts, {}, claim);
      const int node = *part;
      if (node < leaves_) break;
      piece.inner.push_back(node);
      piece.price.cost += nodes_[node].cost;
      piece.price.largest = std::max(piece.price.largest, nodes_[node].entries);
      *part = children(node).left;
      piece.parts.push_back(children(node).right);
    }
    return piece;
  }

  bool improve(int top, Meter& meter) {
    Piece piece = piece_below(top);
    if (piece.parts.size() < 3 || piece.price.cost < negligible_) return false;
    SmallVector<SubsetSearch::Part, 12> parts;
    for (const int node : piece.parts)
      parts.push_back({&nodes_[node].labels, nodes_[node].content});
    const auto price = search_.solve(parts, nodes_[top].labels, cap_, meter);
    if (!price || piece.price.largest < required_ratio * price->largest) return false;
    if (price->largest >= required_ratio * piece.price.largest &&
        price->cost >= required_ratio * piece.price.cost) {
      return false;
    }

    enqueue(nodes_[top].parent);
    for (const SubsetSearch::Step& step : search_.steps()) {
      const int node = piece.inner.back();
      piece.inner.pop_back();
      const int left = piece.parts[step.merge.left];
      const int right = piece.parts[step.merge.right];
      children(node) = {left, right};
      nodes_[left].parent = nodes_[right].parent = node;
      if (node != top) nodes_[node].labels = search_.labels(step);
      nodes_[node].content = step.product.content;
      nodes_[node].entries = step.product.size;
      nodes_[node].cost = step.product.cost(network_.objective);
      piece.parts.push_back(node);
      enqueue(node);
      meter.spend(50 + (15.0 * static_cast<double>(nodes_[node].labels.size())));
    }
    return true;
  }

  const Network& network_;
  int leaves_;
  int width_;
  double cap_;
  double negligible_ = 0;
  Merges merges_;
  std::vector<Node> nodes_;
  SubsetSearch search_;
  /// The merges whose surroundings have changed since they were last tried.
  std::vector<int> queue_;
};

Tree improved_under(Tree tree, int width, double cap, Meter& meter) {
  if (!meter.allows(tree.work())) return tree;
  const std::optional<Merges> merges = Subtrees(tree, width, cap).run(meter);
  if (!merges) return tree;
  meter.spend(tree.work());
  Tree improved(tree.network(), *merges);
  // A change may raise the fill of its product, and with it costs further up.
  if (!tree.network().fills.empty() && score_of(tree) < score_of(improved)) return tree;
  return improved;
}

}  // namespace

Tree improve_subtrees(Tree tree, int width, Meter& meter) {
  if (tree.leaves() < 3 || !std::isfinite(tree.cost())) return tree;
  double cap = std::numeric_limits<double>::infinity();
  if (tree.network().objective == Objective::size) {
    tree = improved_under(std::move(tree), width, 0, meter);
    cap = largest_entries(tree);
  }
  return improved_under(std::move(tree), width, cap, meter);
}

}  // namespace ricci
