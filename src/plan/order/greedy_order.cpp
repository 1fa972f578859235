#include "plan/order/greedy_order.hpp"

#include <functional>
#include <queue>
#include <tuple>
#include <utility>

namespace ricci {
namespace {

/// A new node is paired with this many of the newest holders of each of its labels. All pairs of a
/// label that thousands of tensors share would take quadratic time.
constexpr int partners_per_label = 8;

/// No machine holds a tensor of this many elements, so no care is spent on making one.
constexpr double hopeless_size = 0x1p128;

template <class T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

class GreedySearch {
 public:
  GreedySearch(const Network& network, double credit)
      : tree_(network),
        credit_(credit),
        holders_(network.extents.size()),
        states_(2 * network.inputs.size()) {}

  Tree run() && {
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) enter(leaf);
    while (!pairs_.empty()) {
      const auto [score, multiply_adds, left, right] = pairs_.top();
      pairs_.pop();
      if (states_[left].merged || states_[right].merged) continue;
      states_[left].merged = states_[right].merged = true;
      enter(tree_.merge(left, right));
    }
    join_parts();
    return std::move(tree_);
  }

 private:
  struct State {
    bool merged = false;
    /// Keeps two nodes that share several labels from being paired several times.
    int last_partner = -1;
  };

  /// A pair's score holds until one of the two is merged, so the heap is never updated.
  void pair_up(int older, int node) {
    if (std::exchange(states_[older].last_partner, node) == node) return;
    const Product product = tree_.product(older, node);
    if (product.size > hopeless_size) return;
    const double score = product.size - (credit_ * (tree_.entries(older) + tree_.entries(node)));
    pairs_.emplace(score, product.multiply_adds, older, node);
  }

  void enter(int node) {
    for (const int label : tree_.labels(node)) {
      // Merged nodes leave the list only when they are met near its end.
      SmallVector<int, 4>& holders = holders_[label];
      SmallVector<int, partners_per_label> partners;
      for (; !holders.empty() && partners.size() < partners_per_label; holders.pop_back()) {
        if (!states_[holders.back()].merged) partners.push_back(holders.back());
      }
      for (; !partners.empty(); partners.pop_back()) {
        pair_up(partners.back(), node);
        holders.push_back(partners.back());
      }
      holders.push_back(node);
    }
  }

  void join_parts() {
    MinHeap<std::pair<double, int>> parts;
    for (int node = 0; node < tree_.nodes(); ++node) {
      if (!states_[node].merged) parts.emplace(tree_.entries(node), node);
    }
    while (parts.size() > 1) {
      const int smallest = parts.top().second;
      parts.pop();
      const int node = tree_.merge(smallest, parts.top().second);
      parts.pop();
      parts.emplace(tree_.entries(node), node);
    }
  }

  Tree tree_;
  double credit_;
  /// For each label, the nodes that have it, oldest first.
  std::vector<SmallVector<int, 4>> holders_;
  std::vector<State> states_;
  /// Score, multiply-adds and the two nodes: a total order, so every heap gives the same tree.
  MinHeap<std::tuple<double, double, int, int>> pairs_;
};

}  // namespace

Tree greedy_order(const Network& network, double credit) {
  return GreedySearch(network, credit).run();
}

}  // namespace ricci
