#pragma once

#include <limits>
#include <vector>

#include <ricci/order/find_path.hpp>

#include "plan/order/budget.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

/// How good a finished tree is, in logarithms, so that trees compare at any scale. Less is better.
struct Score {
  /// Of the largest intermediate for `Objective::size`, and else 0.
  double log2_largest = std::numeric_limits<double>::infinity();
  double log2_cost = std::numeric_limits<double>::infinity();

  /// Differences that rounding could make do not count.
  friend bool operator<(const Score& a, const Score& b);
};

Score score_of(const Tree& tree);

/// The score of a tree once it is sliced to fit some room, and the cuts that this takes.
struct Rating {
  Score score;
  std::vector<SlicedLabel> cuts = {};

  LabelSet sliced() const;
};

/// Whether the intermediates of a finished tree never hold more than `room` elements at once.
bool fits_unsliced(const Tree& tree, double room);

/// The cuts are a quick choice that starts from `advice`. A tree that no cuts fit is the worst.
Rating rate(const Tree& tree, double room, const LabelSet& advice, Meter& meter);

/// More slices than 2^this cannot be counted.
inline constexpr double most_log2_slices = 62;

/// Of any product but the result.
double largest_entries(const Tree& tree);

/// log2(2^a + 2^b).
double log2_sum(double a, double b);

/// Of one merge of a dense network, as NumPy counts them: over all labels of the two nodes.
double log2_multiply_adds(const Tree& tree, int node);
/// Of all merges.
double log2_multiply_adds(const Tree& tree);

}  // namespace ricci
