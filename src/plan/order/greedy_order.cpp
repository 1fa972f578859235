#include "plan/order/greedy_order.hpp"

#include <cmath>
#include <functional>
#include <queue>
#include <tuple>
#include <utility>

#include "plan/order/dice.hpp"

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
  GreedySearch(const Network& network, const GreedyStyle& style, Meter& meter)
      : tree_(network),
        style_(style),
        dice_(style.seed),
        meter_(meter),
        holders_(network.extents.size()),
        states_(2 * network.inputs.size()) {}

  Tree run() && {
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) enter(leaf);
    while (!pairs_.empty() && !meter_.is_cancelled()) {
      const auto [score, multiply_adds, left, right] = pairs_.top();
      pairs_.pop();
      if (states_[left].merged || states_[right].merged) continue;
      states_[left].merged = states_[right].merged = true;
      enter(tree_.merge(left, right));
    }
    join_parts();
    meter_.spend(tree_.work());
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
    const std::size_t labels = tree_.labels(older).size() + tree_.labels(node).size();
    meter_.spend(150 + (4.0 * static_cast<double>(labels)));
    if (product.size > hopeless_size) return;
    double score = product.size - (style_.credit * (tree_.entries(older) + tree_.entries(node)));
    if (style_.noise > 0) score *= std::exp2(dice_.between(-style_.noise, style_.noise));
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
    std::vector<int> parts;
    for (int node = 0; node < tree_.nodes(); ++node) {
      if (!states_[node].merged) parts.push_back(node);
    }
    merge_smallest_first(tree_, parts);
  }

  Tree tree_;
  GreedyStyle style_;
  Dice dice_;
  Meter& meter_;
  /// For each label, the nodes that have it, oldest first.
  std::vector<SmallVector<int, 4>> holders_;
  std::vector<State> states_;
  /// Score, multiply-adds and the two nodes: a total order, so every heap gives the same tree.
  MinHeap<std::tuple<double, double, int, int>> pairs_;
};

}  // namespace

Tree greedy_order(const Network& network, const GreedyStyle& style, Meter& meter) {
  return GreedySearch(network, style, meter).run();
}

}  // namespace ricci
