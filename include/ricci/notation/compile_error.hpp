#pragma once

// A `Fault` as a compile error. C++20's static_assert takes no computed text, so each kind has a
// fixed sentence, and the facts are the template arguments of the condition that fails.

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ricci/core/operand.hpp>
#include <ricci/notation/fault.hpp>
#include <ricci/notation/text.hpp>

namespace ricci::fact {

// These are named as they should read in a compiler's message.
// NOLINTBEGIN(readability-identifier-naming)
template <char... Spelling>
struct label;
template <std::size_t Offset>
struct at_byte;
template <std::size_t Number>
struct operand;
struct result;
struct output;
template <Index Extent>
struct extent;
template <Index Rank>
struct rank;
template <Index Count>
struct named_axes;
template <Index Count>
struct terms;
template <Index Count>
struct operands;
// NOLINTEND(readability-identifier-naming)

template <class... Facts>
inline constexpr bool valid = false;

template <notation::Text Pattern, std::size_t Begin, std::size_t... I>
label<Pattern.bytes[Begin + I]...>* spell(std::index_sequence<I...>);

/// Fails to compile, with the sentence for `Kind`.
template <notation::FaultKind Kind, class... Facts>
constexpr auto refuse() {
  using enum notation::FaultKind;
  if constexpr (Kind == malformed_utf8) {
    static_assert(valid<Facts...>, "ricci: the pattern is not valid UTF-8");
  } else if constexpr (Kind == bad_character) {
    static_assert(valid<Facts...>, "ricci: a label is an ASCII letter or a character beyond ASCII");
  } else if constexpr (Kind == broken_ellipsis) {
    static_assert(valid<Facts...>, "ricci: a dot is not part of an ellipsis");
  } else if constexpr (Kind == broken_arrow) {
    static_assert(valid<Facts...>, "ricci: a - or > is not part of an arrow");
  } else if constexpr (Kind == second_ellipsis) {
    static_assert(valid<Facts...>, "ricci: a term has a second ellipsis");
  } else if constexpr (Kind == second_arrow) {
    static_assert(valid<Facts...>, "ricci: the pattern has a second arrow");
  } else if constexpr (Kind == second_output) {
    static_assert(valid<Facts...>,
                  "ricci: a comma follows the arrow, but there is only one result");
  } else if constexpr (Kind == long_term) {
    static_assert(valid<Facts...>, "ricci: a term names more axes than the rank limit of 64");
  } else if constexpr (Kind == unknown_label) {
    static_assert(valid<Facts...>, "ricci: an axis of the result is in no operand");
  } else if constexpr (Kind == operand_count) {
    static_assert(valid<Facts...>, "ricci: the pattern needs one input term for each operand");
  } else if constexpr (Kind == rank_limit) {
    static_assert(valid<Facts...>, "ricci: a rank is past the limit of 64");
  } else if constexpr (Kind == negative_extent) {
    static_assert(valid<Facts...>, "ricci: an extent is negative");
  } else if constexpr (Kind == notation::FaultKind::rank) {
    static_assert(valid<Facts...>, "ricci: the rank of an operand does not fit its term");
  } else if constexpr (Kind == rank_of_words) {
    static_assert(valid<Facts...>,
                  "ricci: the rank of an operand does not fit its term. It would if each word were "
                  "one label, but einsum reads each character as one");
  } else if constexpr (Kind == diagonal) {
    static_assert(valid<Facts...>, "ricci: the axes of a diagonal have different extents");
  } else if constexpr (Kind == notation::FaultKind::extent) {
    static_assert(valid<Facts...>, "ricci: an axis has different extents in two operands");
  } else if constexpr (Kind == result_size) {
    static_assert(valid<Facts...>, "ricci: the result is too large: its size overflows 64 bits");
  } else if constexpr (Kind == result_rank) {
    static_assert(valid<Facts...>, "ricci: the output does not have the rank of the result");
  } else {
    static_assert(valid<Facts...>, "ricci: an axis has different extents in result and output");
  }
}

/// Fails to compile, with the facts of `Fault`. The deduced return type makes the compiler report
/// it at the call, before any later error.
template <notation::Text Pattern, notation::Fault Fault>
constexpr auto report() {
  using notation::FaultKind;
  constexpr FaultKind kind = Fault.kind;
  constexpr notation::Site first = Fault.first;
  constexpr notation::Site second = Fault.second;
  using Label = std::remove_pointer_t<decltype(spell<Pattern, first.place.begin>(
      std::make_index_sequence<first.place.size()>()))>;
  using First = operand<first.operand + 1>;

  if constexpr (kind == FaultKind::extent || kind == FaultKind::diagonal) {
    refuse<kind, Label, First, extent<first.value>, operand<second.operand + 1>,
           extent<second.value>>();
  } else if constexpr (kind == FaultKind::result_extent) {
    refuse<kind, Label, result, extent<first.value>, output, extent<second.value>>();
  } else if constexpr (kind == FaultKind::rank || kind == FaultKind::rank_of_words) {
    refuse<kind, First, rank<second.value>, named_axes<first.value>>();
  } else if constexpr (kind == FaultKind::result_rank) {
    refuse<kind, result, rank<first.value>, output, rank<second.value>>();
  } else if constexpr (kind == FaultKind::result_size) {
    refuse<kind, result, extent<first.value>, extent<second.value>>();
  } else if constexpr (kind == FaultKind::malformed_utf8) {
    refuse<kind, at_byte<first.place.begin>>();
  } else if constexpr (kind == FaultKind::rank_limit) {
    refuse<kind, result, rank<first.value>>();
  } else if constexpr (kind == FaultKind::operand_count) {
    refuse<kind, terms<first.value>, operands<second.value>>();
  } else {
    refuse<kind, Label, at_byte<first.place.begin>>();
  }
}

}  // namespace ricci::fact
