#pragma once

// Short lists of labels as sets. Each result keeps the order of its first argument.

#include <algorithm>
#include <span>

#include "plan/passes.hpp"

namespace ricci::mixed {

inline bool has(const Labels& labels, int label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

Labels common(const Labels& labels, const Labels& others);
Labels without(const Labels& labels, const Labels& others);
/// `labels`, then each of `others` that is not there yet.
Labels united(Labels labels, const Labels& others);

/// The product of the labels' extents, which may be infinite.
double volume(const Labels& labels, std::span<const Index> extents);

/// The roles of the labels of two tensors whose product keeps `kept`.
struct Roles {
  Roles(const Labels& left_labels, const Labels& right_labels, const Labels& kept);

  /// Whether it is a matrix product once the labels are grouped.
  bool is_product() const { return !left.empty() && !right.empty() && !summed.empty(); }

  Labels batch;
  Labels left;
  Labels right;
  Labels summed;
};

}  // namespace ricci::mixed
