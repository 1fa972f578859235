#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/notation/fault.hpp>

namespace ricci::decompositions {

/// Positions in `Split::extents`, slowest first.
using Labels = SmallVector<std::size_t>;

/// The labels that make up each axis of a tensor.
using Axes = std::vector<Labels>;

/// A pattern `operand -> left, right` bound to a shape.
struct Split {
  std::string_view text;
  /// For each label. That of `open` is 1 until the rank is known.
  SmallVector<Index> extents;
  Axes operand;
  std::array<Axes, 2> factors;
  /// In the operand's order.
  Labels batch;
  /// The operand's labels that this factor alone has, in the factor's order.
  std::array<Labels, 2> own;
  /// In the left factor's order.
  Labels bond;
  /// The one label of the bond that has no size.
  std::optional<std::size_t> open;
  std::vector<notation::Range> factor_places;
  std::vector<notation::Range> bond_places;

  Index size_of(const Labels& labels) const;
  /// Gives the bond this size, which its given sizes divide.
  void set_rank(Index rank);
  /// Throws `Error` with the sentence, and the pattern with carets.
  [[noreturn]] void refuse(const std::string& sentence,
                           std::span<const notation::Range> places) const;
};

/// Whether a verb's factors are joined by new labels.
enum class Bonded : bool { no, yes };

/// Checks the operand and the pattern. Its errors start with the verb.
Split bind_split(std::string_view verb, Bonded bonded, std::string_view pattern, const Operand& x,
                 std::span<const AxisSize> sizes);

}  // namespace ricci::decompositions
