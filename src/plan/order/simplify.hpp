#pragma once

#include <utility>
#include <vector>

#include "plan/order/budget.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

/// Begins a tree with the merges that no good order needs to avoid: those whose product is no
/// larger than one of the two tensors, so that no later product grows, and that cost at most
/// `negligible`. They absorb vectors, matrices on a bond, and tensors whose labels another has too.
Tree absorb_small_tensors(const Network& network, double negligible, Meter& meter);

/// The unmerged nodes of a tree, grouped by the labels that connect them.
std::vector<std::vector<int>> components_of(const Tree& tree);

/// The contraction of some unmerged nodes as a network of its own, whose labels are numbered from
/// 0. Labels that always appear together are fused into one.
class Core {
 public:
  Core(const Tree& tree, std::vector<int> nodes);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  const Network& network() const { return network_; }
  /// What a finished tree of the whole network leaves of itself, if each node here takes the place
  /// of the largest input in it. `tree` is the one that this network came from.
  Merges project(const Tree& whole, const Tree& tree) const;
  /// Makes the merges of a tree of this network in the tree that it came from. Returns the last
  /// node.
  int graft(const Merges& merges, Tree& tree) const;
  /// Appends the labels that a label of this network stands for.
  void add_originals(int label, LabelSet& labels) const;

 private:
  std::vector<int> nodes_;
  std::vector<Index> extents_;
  /// Each label here with one that it stands for, ascending.
  std::vector<std::pair<int, int>> originals_;
  Network network_;
};

}  // namespace ricci
