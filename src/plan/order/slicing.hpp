#pragma once

// Slicing on a fixed tree. Each cut label is a loop over its pieces, and the loops nest, those of
// output labels outermost. A merge runs in the innermost loop that it depends on, if there is room
// to keep its product meanwhile. Figures are logarithms, which no network overflows.

#include <limits>
#include <vector>

#include <ricci/order/find_path.hpp>

#include "core/progress.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

/// How the slices of a sum are added up.
struct Summation {
  /// The most terms that are added one after another, where additions round.
  static constexpr Index block = 256;

  bool rounds = true;
  /// Whether the output holds a partial sum without loss.
  bool in_output = true;

  /// The buffers that it takes, each as large as one piece of the output. Each is added to the next
  /// once it holds a block of terms.
  int accumulators(double log2_terms) const;
};

struct SliceGoal {
  static constexpr int usual_uneven_cuts = 3;

  /// The most elements that intermediates and accumulators may hold at once.
  double room = std::numeric_limits<double>::infinity();
  /// Distinct labels that are cut at least so finely. If no more is needed, they keep their order.
  std::vector<SlicedLabel> given = {};
  /// Labels worth trying to cut into single values.
  LabelSet advice = {};
  Index min_slices = 1;
  double max_log2_slices = std::numeric_limits<double>::infinity();
  /// Each cut with a shorter last piece doubles the forms in which a step must be prepared.
  int max_uneven_cuts = usual_uneven_cuts;
  /// Each buffer takes a multiple of this many elements.
  double granule = 1;
  Summation summation = {};
  /// Whether to look beyond the first greedy choices, with counted work in proportion to the cost.
  bool thorough = true;
};

struct Slicing {
  /// The outermost loop first. Each has at least two pieces.
  std::vector<SlicedLabel> cuts;
  /// For each node, the number of loops around it.
  std::vector<int> levels;
  /// Whether the peak is within the room. If not, it is the least that was found.
  bool fits = true;
  double log2_slices = 0;
  /// These two count every run of every merge. The cost adds traffic and the start of each run.
  double log2_multiply_adds = 0;
  double log2_cost = 0;
  /// Of the multiply-adds, against those without cuts.
  double log2_overhead = 0;
  /// Within one slice: the largest product, the result included.
  double log2_largest = 0;
  /// The most elements held at once, with the merges of each level in the tree's order.
  double log2_peak = 0;
};

/// Chooses the cuts of a finished, depth-first tree that meet a goal at the least cost, the same on
/// every call. With the default goal it cuts nothing, and only prices the tree. Throws
/// `Interrupted` once `progress`, which may be null, is cancelled.
Slicing slice_tree(const Tree& tree, const SliceGoal& goal = {}, Progress* progress = nullptr);

}  // namespace ricci
