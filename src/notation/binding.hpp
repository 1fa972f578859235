#pragma once

#include <span>
#include <string>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>

namespace ricci {

/// A pattern bound to shapes, with ellipses expanded and every label an index into `extents`.
struct Binding {
  /// The labels that make up one axis, slowest first. An axis that is broadcast has none, nor has
  /// a `1` or `()`. A label that stands on several axes of a term is a diagonal, and one that only
  /// the output has is a repeat.
  using Axis = SmallVector<int, 2>;
  using Term = std::vector<Axis>;

  std::vector<Index> extents;
  /// How each label is shown to the user.
  std::vector<std::string> names;
  /// For each label, what becomes of it if the output lacks it, even with an extent of 1. Mixed
  /// reducers apply from the highest label to the lowest.
  std::vector<Reducer> reducers;
  std::vector<Term> inputs;
  Term output;

  /// The label that the pattern gives to an axis which is broadcast.
  struct Broadcast {
    std::size_t operand;
    int label;
  };
  std::vector<Broadcast> broadcasts = {};
};

/// Parses a formula's pattern and checks it against its sizes and the shapes of the inputs, and of
/// the output and C where these are not null. Throws `Error` with the verb, the operand, the axis,
/// the sizes and the place. Call it as `ricci::bind`, or its arguments find `std::bind`.
Binding bind(const Formula& formula, std::span<const Operand> inputs, const Layout* output,
             const Layout* c, bool may_be_sparse = false);

}  // namespace ricci
