#pragma once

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

  double extent(int label) const {
    return extents[label] > 1 ? static_cast<double>(extents[label]) : 1.0;
  }
};

/// The contraction of two nodes. Inputs are the first nodes, and each merge adds the next.
struct Merge {
  int left;
  int right;

  friend bool operator==(const Merge&, const Merge&) = default;
};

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

  double cost(Objective objective) const;
};

/// A contraction tree that grows from the leaves. A label that only one input has, and the output
/// lacks, is taken as summed away beforehand: that costs the same in every order.
class Tree {
 public:
  /// Borrows the network.
  explicit Tree(const Network& network);

  /// The product of two nodes that have not been merged yet.
  Product product(int left, int right) const;
  /// Returns the new node.
  int merge(int left, int right);
  /// The labels that would remain if these unmerged nodes were contracted.
  LabelSet kept_labels(std::span<const int> nodes) const;

  const LabelSet& labels(int node) const { return nodes_[node].labels; }
  /// In elements.
  double size(int node) const { return nodes_[node].size; }
  Content content(int node) const { return nodes_[node].content; }
  /// The elements that are expected to be stored.
  double entries(int node) const { return size(node) * content(node).fill; }
  int leaves() const { return static_cast<int>(network_->inputs.size()); }
  int nodes() const { return static_cast<int>(nodes_.size()); }
  const std::vector<Merge>& merges() const { return merges_; }
  double cost() const { return cost_; }
  const Network& network() const { return *network_; }

 private:
  struct Node {
    LabelSet labels;
    double size = 1;
    Content content = {};
  };

  /// The elements that the labels of both nodes span, and those of their product.
  std::pair<double, double> volumes(int left, int right) const;

  const Network* network_;
  /// For each label, the unmerged nodes that have it, and the output if it does.
  std::vector<int> holders_;
  std::vector<Node> nodes_;
  std::vector<Merge> merges_;
  double cost_ = 0;
};

/// The same finished tree, with its merges in depth-first order and the larger branch first. Then
/// about log2(leaves) intermediates are alive at most, and each is read soon after it is written.
Tree depth_first(const Tree& tree);

}  // namespace ricci
