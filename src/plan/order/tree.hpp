#pragma once

#include <limits>
#include <span>
#include <utility>
#include <vector>

#include <ricci/core/options.hpp>

namespace ricci {

/// Labels in ascending order.
using LabelSet = SmallVector<int>;

/// All that an order search knows of a contraction.
struct Network {
  /// Indexed by label, and borrowed. An extent of 0 counts as 1.
  std::span<const Index> extents;
  std::vector<LabelSet> inputs;
  LabelSet output;
  /// What the search makes small. It alone counts, not `Optimize::minimize`.
  Objective objective = Objective::time;
  /// For each input, the share of its elements that are stored. Empty if all are dense.
  std::vector<double> fills = {};
  /// For each input, whether its values are known when the plan is made. Empty if none are.
  std::vector<bool> constants = {};
  /// A label is lone if one input alone has it, and the output lacks it. A plan sums it away
  /// beforehand, which costs the same in every order. NumPy leaves it to that input's merge.
  bool sums_lone_labels = true;

  double extent(int label) const {
    return extents[label] > 1 ? static_cast<double>(extents[label]) : 1.0;
  }
  /// Whether labels alone decide what a merge costs.
  bool is_plain() const { return fills.empty() && constants.empty(); }
  /// Of a tensor with these labels.
  double log2_size(const LabelSet& labels) const;
};

/// The multiply-adds that take as long as writing one element to memory and reading it back.
/// Reading the inputs costs the same in every order, so it is left out.
inline constexpr double traffic_weight = 32;

/// The logarithm of no work, or of no elements.
inline constexpr double log2_of_zero = -std::numeric_limits<double>::infinity();

/// The contraction of two nodes. Inputs are the first nodes, and each merge adds the next.
struct Merge {
  int left;
  int right;

  friend bool operator==(const Merge&, const Merge&) = default;
};

/// A tree without its labels. Each merge comes after those that make its two nodes.
using Merges = std::vector<Merge>;

/// What the price of a merge depends on in a node, beside its labels.
struct Content {
  /// The share of its elements that are expected to be stored.
  double fill = 1;
  /// Whether it is made of constants alone, and so is computed once for many runs.
  bool constant = false;
};

/// What one merge takes and gives.
struct Product {
  double multiply_adds = 1;
  /// The entries of the result.
  double size = 1;
  Content content = {};

  /// The merge of two nodes whose labels span `volume` elements, into one of `elements`. Entries
  /// are taken as scattered independently.
  static Product of(double volume, double elements, Content left, Content right);

  /// For `Objective::size`, what breaks ties.
  double cost(Objective objective) const;
};

/// A contraction tree that grows from the leaves. Sizes and costs past 2^1024 are infinite.
class Tree {
 public:
  /// Borrows the network.
  explicit Tree(const Network& network);
  /// The same, with these merges made.
  Tree(const Network& network, const Merges& merges);

  /// The product of two nodes that have not been merged yet.
  Product product(int left, int right) const;
  /// Returns the new node.
  int merge(int left, int right);
  /// The contraction of these unmerged nodes, as a network of its own with the same labels.
  Network network_of(std::span<const int> nodes) const;

  const LabelSet& labels(int node) const { return nodes_[node].labels; }
  /// In elements.
  double size(int node) const { return nodes_[node].size; }
  Content content(int node) const { return nodes_[node].content; }
  /// The elements that are expected to be stored.
  double entries(int node) const { return size(node) * content(node).fill; }
  /// The unmerged nodes that have a label, and the output if it does.
  int holders(int label) const { return holders_[label]; }
  int leaves() const { return static_cast<int>(network_->inputs.size()); }
  int nodes() const { return static_cast<int>(nodes_.size()); }
  const Merges& merges() const { return merges_; }
  /// The two nodes that a product is made of.
  Merge children(int node) const { return merges_[node - leaves()]; }
  /// Of the merge that makes a node, and of all merges.
  double cost(int node) const { return nodes_[node].cost; }
  double cost() const { return cost_; }
  double multiply_adds() const { return multiply_adds_; }
  /// Roughly the nanoseconds that building it took.
  double work() const { return work_; }
  const Network& network() const { return *network_; }

 private:
  struct Node {
    LabelSet labels;
    double size = 1;
    Content content = {};
    double cost = 0;
  };

  /// The elements that the labels of both nodes span, and those of their product.
  std::pair<double, double> volumes(int left, int right) const;
  /// The labels that would remain if these unmerged nodes were contracted.
  LabelSet kept_labels(std::span<const int> nodes) const;

  const Network* network_;
  std::vector<int> holders_;
  std::vector<Node> nodes_;
  Merges merges_;
  double cost_ = 0;
  double multiply_adds_ = 0;
  double work_ = 0;
};

/// Merges these unmerged nodes into one, always the two smallest.
void merge_smallest_first(Tree& tree, std::span<const int> nodes);

/// Renumbers a finished tree whose merges are in any order, but for the root's being the last.
Merges children_first(const Merges& merges);

/// The same finished tree, with its merges in depth-first order and the larger branch first. Then
/// about log2(leaves) intermediates are alive at most, and each is read soon after it is written.
Tree depth_first(const Tree& tree);

}  // namespace ricci
