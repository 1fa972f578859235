#pragma once

#include <span>
#include <vector>

#include "plan/order/slicing.hpp"

namespace ricci {

/// What rounding may leave between two logarithms that are equal.
inline constexpr double log2_tolerance = 1e-10;

/// The memory and the cost of a tree, under lengths of its labels that change one at a time.
class SlicedTree {
 public:
  /// Borrows both. No label is cut at first.
  SlicedTree(const Tree& tree, const SliceGoal& goal);

  int labels() const { return static_cast<int>(lengths_.size()); }
  /// 1 for a label that no input has.
  Index extent(int label) const { return extents_[label]; }
  Index length(int label) const { return lengths_[label]; }
  void set_length(int label, Index length);
  double log2_slices() const { return log2_slices_; }
  /// The cuts whose last piece is shorter than the others.
  int uneven_cuts() const { return uneven_; }
  /// The work of one pass over the model.
  double volume() const { return static_cast<double>(uses_.size() + log2_sizes_.size()); }

  /// Without levels, every merge runs in the innermost loop.
  double log2_peak(std::span<const int> levels = {}) const;
  /// For each label, how much a shorter length eases the moments that exceed the room. Empty if
  /// there are none.
  std::vector<double> reliefs(double log2_room) const;
  /// For each label that is `wanted`, the share of the cost that each further piece repeats. With
  /// `hoisted`, a merge reruns only for the cuts that it depends on, and otherwise for all.
  std::vector<double> repeats(std::span<const double> wanted, bool hoisted) const;

  /// Nests the loops of these labels, which are all that are cut, and hoists what the room allows.
  /// With `reorder`, the labels that most work depends on go outside. `starved` tells whether more
  /// room would have hoisted more.
  Slicing arrange(std::vector<int> cut, bool reorder, bool& starved) const;

 private:
  /// A merge that runs over a label, and which of its three tensors have it.
  struct Use {
    int node;
    bool left;
    bool right;
    bool product;
  };
  /// The sizes of buffers, in units of 2^shift elements.
  struct Buffers {
    std::vector<double> sizes;
    double shift;
  };

  std::span<const Use> uses_of(int label) const {
    return std::span(uses_).subspan(first_use_[label], first_use_[label + 1] - first_use_[label]);
  }
  int root() const { return tree_.nodes() - 1; }
  double log2_pieces(int label) const;
  std::vector<int> dependents(int label) const;
  Buffers buffers() const;
  template <class Visit>
  void walk(const Buffers& buffers, std::span<const int> levels, Visit visit) const;
  double log2_run_cost(int node) const;
  void nest(std::vector<int>& cut) const;
  std::vector<int> hoist(const std::vector<int>& least_levels) const;

  const Tree& tree_;
  const SliceGoal& goal_;
  double log2_traffic_;
  double log2_start_;
  // By label.
  std::vector<Index> extents_;
  std::vector<Index> lengths_;
  std::vector<bool> in_output_;
  std::vector<SmallVector<int, 2>> holders_;
  std::vector<std::size_t> first_use_;
  std::vector<Use> uses_;
  // By node. A volume is the mean over the pieces, and runs count the cuts that it depends on.
  std::vector<int> parents_;
  std::vector<double> log2_sizes_;
  std::vector<double> log2_volumes_;
  std::vector<double> log2_runs_;
  double log2_unsliced_ = 0;
  double log2_slices_ = 0;
  /// The slices that add into one piece of the output.
  double log2_terms_ = 0;
  int uneven_ = 0;
};

}  // namespace ricci
