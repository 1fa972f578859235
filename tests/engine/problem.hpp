#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/operand.hpp>

namespace ricci::test {

/// A position in `Problem::extents`.
using Label = std::size_t;
using Labels = std::vector<Label>;

/// The axes of one tensor.
struct Term {
  Labels labels;
  /// Labels whose axes have extent 1 in this tensor alone.
  Labels broadcast = {};
  /// The axis at which `...` is written. It stands for the nameless labels from there on.
  std::optional<std::size_t> ellipsis = std::nullopt;
};

/// An einsum as label lists. The pattern is written from it, so the tests parse nothing.
struct Problem {
  std::vector<Index> extents;
  /// Empty for the labels of an ellipsis.
  std::vector<std::string> names;
  std::vector<Term> inputs;
  Term output;
  /// Whether the pattern leaves out the arrow and the output.
  bool implicit = false;

  Label add_label(Index extent, std::string name);
  std::string pattern() const;
  AxisValues shape_of(const Term& term) const;
  /// The number of products in the sum for one element.
  Index sum_length() const;
};

/// The letters, and then as many characters beyond ASCII as are asked for.
std::string label_name(std::size_t number);

/// The problem whose terms have these letters as labels.
Problem problem_of(const std::vector<std::string_view>& inputs, std::string_view output,
                   const std::map<char, Index>& extents);

bool has(const Labels& labels, Label label);

}  // namespace ricci::test
