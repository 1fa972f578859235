#include "plan/sparse/label_sets.hpp"

namespace ricci::mixed {

Labels common(const Labels& labels, const Labels& others) {
  Labels result;
  for (const int label : labels) {
    if (has(others, label)) result.push_back(label);
  }
  return result;
}

Labels without(const Labels& labels, const Labels& others) {
  Labels result;
  for (const int label : labels) {
    if (!has(others, label)) result.push_back(label);
  }
  return result;
}

Labels united(Labels labels, const Labels& others) {
  for (const int label : others) {
    if (!has(labels, label)) labels.push_back(label);
  }
  return labels;
}

double volume(const Labels& labels, std::span<const Index> extents) {
  double product = 1;
  for (const int label : labels) product *= static_cast<double>(std::max<Index>(extents[label], 1));
  return product;
}

Roles::Roles(const Labels& left_labels, const Labels& right_labels, const Labels& kept)
    : batch(common(common(left_labels, right_labels), kept)),
      left(without(left_labels, right_labels)),
      right(without(right_labels, left_labels)),
      summed(without(common(left_labels, right_labels), kept)) {}

}  // namespace ricci::mixed
