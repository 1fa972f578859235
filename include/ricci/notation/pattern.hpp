#pragma once

#include <cstddef>
#include <string_view>

#include <ricci/core/small_vector.hpp>
#include <ricci/notation/fault.hpp>

namespace ricci::notation {

/// One occurrence of a label, or of `...`.
struct Mention {
  Range place = {};
  bool ellipsis = false;
  /// Labels are numbered in the order of their first mentions.
  std::size_t label = 0;
};

/// One axis of a tensor, as the labels that it is made of, slowest first; or a `...`.
/// In einsum's spelling each axis has exactly one mention.
struct Axis {
  Range mentions = {};
};

/// The axes of one tensor.
struct Term {
  Range place = {};
  Range axes = {};
  bool has_ellipsis = false;

  constexpr std::size_t named_axes() const { return axes.size() - (has_ellipsis ? 1 : 0); }
};

/// A parsed pattern: terms made of axes made of mentions, each a range of the next list. It knows
/// no shapes, and borrows its text. An implicit output is spelled out, at the inputs' places.
struct Pattern {
  std::string_view text;
  SmallVector<Term, 2> inputs;
  Term output;
  SmallVector<Axis> axes;
  SmallVector<Mention> mentions;
  /// The place of each label's first mention.
  SmallVector<Range, 4> labels;
  /// If set, only `text` has a meaning.
  Fault fault;

  constexpr std::string_view text_at(Range place) const {
    return {text.data() + place.begin, place.size()};
  }
  constexpr const Mention& first_mention(std::size_t axis) const {
    return mentions[axes[axis].mentions.begin];
  }
};

}  // namespace ricci::notation
