#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include <ricci/core/formula.hpp>
#include <ricci/core/small_vector.hpp>
#include <ricci/notation/dialect.hpp>
#include <ricci/notation/fault.hpp>
#include <ricci/notation/lexer.hpp>

namespace ricci::notation {

/// One occurrence of a label, or of `...`, as which the `*` of `pack` counts too.
struct Mention {
  Range place = {};
  bool ellipsis = false;
  /// A number, or the `_` of `parse_shape`: a label with no other mention.
  bool anonymous = false;
  /// Whether the caller must pass the size.
  bool braced = false;
  /// Whether it stands in a reducer, as in `max(p)`.
  bool reduced = false;
  Reducer reducer = Reducer::sum;
  /// The size that the text gives.
  Index size = unknown;
  /// Labels are numbered in the order of their first mentions.
  std::size_t label = 0;
};

/// What all the mentions of one name have in common.
struct Label {
  /// Of the first mention.
  Range place = {};
  bool anonymous = false;
  bool in_input = false;
  bool in_output = false;
};

/// One axis of a tensor, as the labels that it is made of, slowest first; or a `...` outside any
/// group. In einsum's spelling each axis has exactly one mention.
struct Axis {
  Range place = {};
  Range mentions = {};
  bool ellipsis = false;
};

/// The axes of one tensor.
struct Term {
  Range place = {};
  Range axes = {};
  Range mentions = {};
  /// Outside any group.
  bool has_ellipsis = false;

  constexpr std::size_t named_axes() const { return axes.size() - (has_ellipsis ? 1 : 0); }
};

/// A parsed pattern: terms made of axes made of mentions, each a range of the next list. It knows
/// no shapes, and borrows its text. An implicit output is spelled out, at the inputs' places.
struct Pattern {
  std::string_view text;
  Dialect dialect;
  /// Whether the output's term comes first, as does the output among the caller's operands.
  bool is_assignment = false;
  SmallVector<Term, 2> inputs;
  Term output;
  SmallVector<Axis> axes;
  SmallVector<Mention> mentions;
  SmallVector<Label, 4> labels;
  /// The mentions that the text names: sorted by bytes, which in UTF-8 is by code point, and then
  /// by place.
  SmallVector<std::size_t> by_name;
  /// If set, the labels have no meaning, nor have the terms unless `has_terms`.
  Fault fault;
  bool has_terms = false;

  constexpr std::string_view text_at(Range place) const {
    return {text.data() + place.begin, place.size()};
  }
  constexpr const Mention& first_mention(std::size_t axis) const {
    return mentions[axes[axis].mentions.begin];
  }
  /// The one term of `pack` serves all its operands.
  constexpr const Term& term_of(std::size_t operand) const {
    return inputs[dialect.star == Star::packs ? 0 : operand];
  }
  /// How the caller counts an input, from 1.
  constexpr std::size_t number_of(std::size_t operand) const {
    return operand + (is_assignment ? 2 : 1);
  }
  /// For `pack` and `unpack`, the axes that `*` stands for in a tensor of this rank.
  constexpr Range star_axes(std::size_t rank) const {
    std::size_t before = 0;
    while (text_at(axes[before].place) != "*") ++before;
    return {before, rank - (axes.size() - before - 1)};
  }
  /// The label of this name, or the number of labels.
  constexpr std::size_t find(std::string_view name) const {
    const auto name_at = [this](std::size_t mention) { return text_at(mentions[mention].place); };
    const std::size_t* found =
        std::partition_point(by_name.begin(), by_name.end(),
                             [&](std::size_t mention) { return name_at(mention) < name; });
    return found != by_name.end() && name_at(*found) == name ? mentions[*found].label
                                                             : labels.size();
  }
};

}  // namespace ricci::notation
