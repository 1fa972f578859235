#include "plan/order/rotations.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

namespace ricci {
namespace {

/// Most trees settle after a few tries for each merge.
constexpr std::size_t tries_per_merge = 64;

/// A rotation must gain more than rounding can.
constexpr double required_ratio = 1 - 1e-9;

class Rotations {
 public:
  explicit Rotations(const Tree& tree) : network_(tree.network()), leaves_(tree.leaves()) {
    nodes_.reserve(tree.nodes());
    for (int node = 0; node < tree.nodes(); ++node) {
      nodes_.push_back({tree.labels(node), tree.content(node)});
    }
    for (int node = leaves_; node < tree.nodes(); ++node) {
      const auto [left, right] = tree.merges()[node - leaves_];
      link(node, left, right);
      enqueue(node);
    }
  }

  Tree run() && {
    for (std::size_t tries = tries_per_merge * queue_.size(); tries > 0 && !queue_.empty();
         --tries) {
      const int node = queue_.back();
      queue_.pop_back();
      nodes_[node].queued = false;
      rotate(node);
    }
    return rebuilt();
  }

 private:
  struct Node {
    LabelSet labels;
    Content content;
    std::array<int, 2> children{};
    int parent = -1;
    /// Of the merge that makes it.
    double cost = 0;
    bool queued = false;
  };

  /// A new bracketing of three nodes: `inner` becomes the product of `pair`, then meets `last`.
  struct Rotation {
    int inner = -1;
    Merge pair{};
    int last = -1;
    LabelSet labels;
    double gain = 0;
  };

  static LabelSet united(const LabelSet& a, const LabelSet& b) {
    LabelSet both;
    std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
    return both;
  }

  double size(const LabelSet& labels) const {
    double elements = 1;
    for (const int label : labels) elements *= network_.extent(label);
    return elements;
  }

  Product product(const Node& left, const Node& right, const LabelSet& result) const {
    const double volume = size(united(left.labels, right.labels));
    return Product::of(volume, size(result), left.content, right.content);
  }

  void link(int node, int left, int right) {
    nodes_[node].children = {left, right};
    const Product made = product(nodes_[left], nodes_[right], nodes_[node].labels);
    nodes_[node].cost = made.cost(network_.objective);
    nodes_[node].content = made.content;
    nodes_[left].parent = nodes_[right].parent = node;
  }

  void enqueue(int node) {
    if (node >= leaves_ && !std::exchange(nodes_[node].queued, true)) queue_.push_back(node);
  }

  /// Exchanges one child of `inner` with the other child of `node`.
  Rotation exchange(int node, std::size_t side, std::size_t leaving) const {
    const Node& outer = nodes_[node];
    const int inner = outer.children[side];
    Rotation rotation{.inner = inner,
                      .pair = {nodes_[inner].children[1 - leaving], outer.children[1 - side]},
                      .last = nodes_[inner].children[leaving],
                      .labels = {}};
    const LabelSet& left = nodes_[rotation.pair.left].labels;
    const LabelSet& right = nodes_[rotation.pair.right].labels;
    const LabelSet& last = nodes_[rotation.last].labels;
    const LabelSet held = united(left, right);
    const LabelSet needed = united(last, outer.labels);
    std::set_intersection(held.begin(), held.end(), needed.begin(), needed.end(),
                          std::back_inserter(rotation.labels));
    const Product first =
        product(nodes_[rotation.pair.left], nodes_[rotation.pair.right], rotation.labels);
    const Product second =
        product({rotation.labels, first.content}, nodes_[rotation.last], outer.labels);
    rotation.gain = (required_ratio * (outer.cost + nodes_[inner].cost)) -
                    first.cost(network_.objective) - second.cost(network_.objective);
    return rotation;
  }

  void rotate(int node) {
    Rotation best;
    for (const std::size_t side : {0, 1}) {
      if (nodes_[node].children[side] < leaves_) continue;
      for (const std::size_t leaving : {0, 1}) {
        Rotation rotation = exchange(node, side, leaving);
        if (rotation.gain > best.gain) best = std::move(rotation);
      }
    }
    if (best.inner < 0) return;
    nodes_[best.inner].labels = std::move(best.labels);
    link(best.inner, best.pair.left, best.pair.right);
    link(node, best.inner, best.last);
    for (const int changed : {nodes_[node].parent, best.inner, node}) enqueue(changed);
  }

  Tree rebuilt() const {
    std::vector<int> parents_first{static_cast<int>(nodes_.size()) - 1};
    for (std::size_t i = 0; i < parents_first.size(); ++i) {
      for (const int child : nodes_[parents_first[i]].children) {
        if (child >= leaves_) parents_first.push_back(child);
      }
    }
    Tree tree(network_);
    std::vector<int> renamed(nodes_.size());
    std::iota(renamed.begin(), renamed.begin() + leaves_, 0);
    for (; !parents_first.empty(); parents_first.pop_back()) {
      const auto [left, right] = nodes_[parents_first.back()].children;
      renamed[parents_first.back()] = tree.merge(renamed[left], renamed[right]);
    }
    return tree;
  }

  const Network& network_;
  int leaves_;
  std::vector<Node> nodes_;
  /// The merges whose surroundings have changed since they were last tried.
  std::vector<int> queue_;
};

}  // namespace

Tree improve_by_rotations(const Tree& tree) {
  if (tree.leaves() < 3 || !std::isfinite(tree.cost())) return tree;
  // A rotation may change the fill of its product, and with it costs further up.
  Tree rotated = Rotations(tree).run();
  if (rotated.cost() > tree.cost() && !tree.network().fills.empty()) return tree;
  return rotated;
}

}  // namespace ricci
