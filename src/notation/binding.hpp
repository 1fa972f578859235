#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/operand.hpp>

namespace ricci {

/// A pattern bound to shapes, with ellipses expanded and every label an index into `extents`.
struct Binding {
  /// The labels that make up one axis, slowest first. An axis that is broadcast has none, and a
  /// label that stands on several axes of a term is a diagonal.
  using Axis = SmallVector<int, 2>;
  using Term = std::vector<Axis>;

  std::vector<Index> extents;
  /// How each label is shown to the user.
  std::vector<std::string> names;
  std::vector<Term> inputs;
  Term output;
};

/// Parses an einsum pattern and checks it against the shapes of the inputs, and of the output and C
/// where these are not null. Throws `Error` with the operand, the axis, the sizes and the place.
Binding bind_einsum(std::string_view pattern, std::span<const Operand> inputs, const Layout* output,
                    const Layout* c);

}  // namespace ricci
