#pragma once

#include <span>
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
  Objective objective = Objective::time;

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

/// What one merge takes and gives.
struct Product {
  double multiply_adds = 1;
  double size = 1;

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
  int leaves() const { return static_cast<int>(network_->inputs.size()); }
  int nodes() const { return static_cast<int>(nodes_.size()); }
  const std::vector<Merge>& merges() const { return merges_; }
  double cost() const { return cost_; }
  const Network& network() const { return *network_; }

 private:
  struct Node {
    LabelSet labels;
    double size = 1;
  };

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
