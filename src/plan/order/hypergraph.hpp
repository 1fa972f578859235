#pragma once

#include <vector>

#include "plan/order/int_lists.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

/// A dense network in the form that the methods for large ones read: tensors as vertices, and
/// labels as weighted edges with any number of ends.
struct Hypergraph {
  explicit Hypergraph(const Network& network);

  int tensors() const { return labels.size(); }

  /// Of each tensor.
  IntLists labels;
  /// Of each label.
  IntLists holders;
  /// log2 of each label's extent.
  std::vector<double> bits;
  /// Whether the output has the label.
  std::vector<bool> open;
};

}  // namespace ricci
