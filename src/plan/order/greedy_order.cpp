#include "plan/order/greedy_order.hpp"

#include <cmath>
#include <functional>
#include <queue>
#include <utility>

#include "plan/order/dice.hpp"

namespace ricci {
namespace {

/// A new node is paired with this many of the newest holders of each of its labels. All pairs of a
/// label that thousands of tensors share would take quadratic time.
constexpr int partners_per_label = 8;

/// Larger products are not scored, since their scores could overflow.
constexpr double hopeless_size = 0x1p1000;

/// A pair's score holds until one of the two is merged. So each node scores its older neighbours
/// once, and only its best pair waits in the heap.
class GreedySearch {
 public:
  GreedySearch(const Network& network, const GreedyStyle& style, Meter& meter)
      : tree_(network),
        style_(style),
        dice_(style.seed),
        meter_(meter),
        labels_(network.extents.size()),
        states_(2 * network.inputs.size()) {}

  std::optional<Tree> run(std::optional<double> ceiling) && {
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) enter(leaf);
    while (!heap_.empty() && !meter_.is_cancelled()) {
      if (ceiling && (tree_.cost() > *ceiling || !meter_.allows(0))) return {};
      const Pair pair = heap_.top();
      heap_.pop();
      if (states_[pair.newer].merged) continue;
      if (states_[pair.older].merged) {
        queue_best_pair(pair.newer);
        continue;
      }
      states_[pair.older] = states_[pair.newer] = {.merged = true};
      enter(tree_.merge(pair.older, pair.newer));
    }
    std::vector<int> parts;
    for (int node = 0; node < tree_.nodes(); ++node) {
      if (!states_[node].merged) parts.push_back(node);
    }
    merge_smallest_first(tree_, parts);
    meter_.spend(tree_.work());
    return std::move(tree_);
  }

 private:
  /// A total order, so that every heap gives the same tree.
  struct Pair {
    double score;
    double multiply_adds;
    int older;
    int newer;

    friend bool operator>(const Pair& a, const Pair& b) {
      if (a.score != b.score) return a.score > b.score;
      if (a.multiply_adds != b.multiply_adds) return a.multiply_adds > b.multiply_adds;
      return a.older != b.older ? a.older > b.older : a.newer > b.newer;
    }
  };

  struct State {
    bool merged = false;
    /// Keeps two nodes that share several labels from being paired several times.
    int last_partner = -1;
    std::vector<Pair> pairs = {};
  };

  struct Label {
    /// Oldest first. Merged nodes leave the list only when they are met near its end.
    SmallVector<int, 4> holders;
    int marked_by = -1;
  };

  /// The labels of `node` are marked, and `kept` is the size of those that other nodes have too.
  void pair_up(int older, int node, double kept) {
    if (std::exchange(states_[older].last_partner, node) == node) return;
    double added = 1;
    double gained = 1;
    double summed = 1;
    for (const int label : tree_.labels(older)) {
      const double extent = tree_.network().extent(label);
      const bool shared = labels_[label].marked_by == node;
      added *= shared ? 1 : extent;
      gained *= !shared && tree_.holders(label) > 1 ? extent : 1;
      summed *= shared && tree_.holders(label) == 2 ? extent : 1;
    }
    meter_.spend(25 + (3.0 * static_cast<double>(tree_.labels(older).size())));
    const double elements = kept / summed * gained;
    if (!(elements + tree_.size(older) + tree_.size(node) <= hopeless_size)) return;
    const Product product =
        Product::of(tree_.size(node) * added, elements, tree_.content(older), tree_.content(node));
    double score = product.size - (style_.credit * (tree_.entries(older) + tree_.entries(node)));
    if (style_.noise > 0) score *= std::exp2(dice_.between(-style_.noise, style_.noise));
    fresh_.push_back({score, product.multiply_adds, older, node});
  }

  void enter(int node) {
    double kept = 1;
    for (const int label : tree_.labels(node)) {
      labels_[label].marked_by = node;
      if (tree_.holders(label) > 1) kept *= tree_.network().extent(label);
    }
    fresh_.clear();
    for (const int label : tree_.labels(node)) {
      SmallVector<int, 4>& holders = labels_[label].holders;
      SmallVector<int, partners_per_label> partners;
      for (; !holders.empty() && partners.size() < partners_per_label; holders.pop_back()) {
        if (!states_[holders.back()].merged) partners.push_back(holders.back());
      }
      for (; !partners.empty(); partners.pop_back()) {
        pair_up(partners.back(), node, kept);
        holders.push_back(partners.back());
      }
      holders.push_back(node);
    }
    states_[node].pairs = fresh_;
    queue_best_pair(node);
  }

  void queue_best_pair(int node) {
    const Pair* best = nullptr;
    for (const Pair& pair : states_[node].pairs) {
      if (!states_[pair.older].merged && (best == nullptr || *best > pair)) best = &pair;
    }
    if (best != nullptr) heap_.push(*best);
    meter_.spend(150 + (2.0 * static_cast<double>(states_[node].pairs.size())));
  }

  Tree tree_;
  GreedyStyle style_;
  Dice dice_;
  Meter& meter_;
  std::vector<Label> labels_;
  std::vector<State> states_;
  std::vector<Pair> fresh_;
  std::priority_queue<Pair, std::vector<Pair>, std::greater<>> heap_;
};

}  // namespace

Tree greedy_order(const Network& network, const GreedyStyle& style, Meter& meter) {
  return *GreedySearch(network, style, meter).run(std::nullopt);
}

std::optional<Tree> greedy_order_within(double ceiling, const Network& network,
                                        const GreedyStyle& style, Meter& meter) {
  return GreedySearch(network, style, meter).run(ceiling);
}

}  // namespace ricci
