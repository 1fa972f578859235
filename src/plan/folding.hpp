#pragma once

// Constants. Each largest branch of a tree that has only constant inputs is folded: contracted, or
// if it is one input copied, into a store that the plan owns. The folds are then inputs like
// others.

#include <memory>
#include <vector>

#include "plan/order/tree.hpp"
#include "plan/problem.hpp"

namespace ricci {

struct Fold {
  /// Ascending.
  std::vector<int> operands;
  /// Over those operands.
  std::vector<Merge> merges;
  Strided tensor;
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// What becomes of a call's constants. It holds no values, and depends on no other operand's
/// strides.
struct Folding : std::enable_shared_from_this<Folding> {
  std::vector<Fold> folds;
  /// The inputs that remain, in the order of their first operands, and the tree over them.
  std::vector<Origin> origins;
  std::vector<Merge> merges;
  /// Of the store.
  std::size_t bytes = 0;
  DType dtype = DType::float64;
  Precision precision = Precision::full;

  /// All the memory that this object takes.
  std::size_t footprint() const;
};

/// Folds as much of a tree, whose network has constants, as leaves the store within `room` bytes,
/// or else as makes it least. Without `contracts`, each constant is only copied.
std::shared_ptr<const Folding> fold_constants(const Problem& problem, const Tree& tree,
                                              bool contracts, std::size_t room);

/// The problem that makes a fold from the operands. Planning it takes tables by label, so it has
/// only the labels that it needs, in their old order. It sets `extents` to theirs, and borrows
/// that.
Problem problem_of(const Problem& problem, const Fold& fold, std::vector<Index>& extents);

/// What is left to do in each run.
Problem remainder_of(Problem problem, const Folding& folding);

}  // namespace ricci
