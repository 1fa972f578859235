#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <ricci/core/options.hpp>

namespace ricci {

/// The labels on the axes of one tensor. Each is a position in the list of extents.
using Term = std::vector<int>;

/// The settings of `find_path` and `evaluate_path`.
struct PathOptions {
  Search search = Search::automatic;
  Objective minimize = Objective::time;
  /// Above 0, the search takes this long, unless it proves a path the best sooner. With 0 it is
  /// bounded by counted work, and gives the same path for the same seed.
  double seconds = 0;
  std::uint64_t seed = 0;
  /// The most bytes that intermediates may take at once. Labels are sliced until they fit.
  std::size_t memory_limit = unlimited;
  std::size_t element_bytes = 8;
  /// Slices until there are this many, if the labels allow.
  Index min_slices = 1;
  /// Its threads, executor and monitor are used.
  Context context = {};
};

/// A label that is walked in pieces.
struct SlicedLabel {
  int label = 0;
  /// The values in one piece.
  Index length = 1;

  friend constexpr bool operator==(const SlicedLabel&, const SlicedLabel&) = default;
};

/// The contraction of two nodes. Of n inputs, input i is node i, and step s makes node n + s.
struct PathStep {
  int left = 0;
  int right = 0;
  /// Of the product, ascending.
  Term labels;
  /// Both are for the whole step, unsliced.
  double log2_multiply_adds = 0;
  double log2_size = 0;
};

/// A contraction order and its price. Figures are logarithms, which no network overflows; that of
/// nothing is minus infinity. Sizes count elements.
struct FoundPath {
  /// Pairs of positions, as `numpy.einsum_path` gives them; `{{0}}` for a single input.
  Path path;
  /// One for each pair of `path`.
  std::vector<PathStep> steps;
  /// Over all slices. Each step counts the product of the extents of all labels of its two nodes.
  double log2_multiply_adds = 0;
  /// The largest product, the result included, within one slice. Here and in the peak, an extent
  /// of 0 counts as 1.
  double log2_largest = 0;
  /// The most that intermediates hold at once, within one slice. Inputs and result are left out.
  double log2_peak = 0;
  std::vector<SlicedLabel> sliced;
  /// The same, each by an operand and axis that has the label.
  std::vector<Cut> cuts;
  /// A whole number, at most 2^256.
  double slices = 1;
  /// The multiply-adds with slicing, over those without.
  double overhead = 1;

  /// Makes a contraction follow the path and its cuts.
  operator Optimize() const;
};

/// Searches for a good order to contract tensors with the labels `inputs` into one with the labels
/// `output`. Any number of tensors may share a label, and a term may repeat one or be empty.
///
/// Throws `Error` for a malformed network, or a limit that 2^256 slices do not keep, and
/// `Interrupted` if the monitor stops the search.
FoundPath find_path(const std::vector<Term>& inputs, const Term& output,
                    const std::vector<Index>& extents, const PathOptions& options = {});

/// Prices a given path, however large the network, and slices it as the options ask. An entry of
/// three or more positions is searched. Throws as `find_path` does, and for a bad path.
FoundPath evaluate_path(const std::vector<Term>& inputs, const Term& output,
                        const std::vector<Index>& extents, const Path& path,
                        const PathOptions& options = {});

}  // namespace ricci
