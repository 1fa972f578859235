#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ricci/core/formula.hpp>

namespace ricci::notation {

/// The longest pattern, and the most operands of a contraction. Either takes some hundred megabytes
/// to plan.
inline constexpr std::size_t max_pattern_bytes = std::size_t{8} << 20U;
inline constexpr std::size_t max_operands = 200'000;

/// What may stand for one axis.
enum class Axes : std::uint8_t { names, numbers, groups };

/// Which axes of the inputs the result may lack.
enum class Drops : std::uint8_t { none, in_reducers, any };

/// Whether a pattern has a `->` and a term for the result.
enum class Arrow : std::uint8_t { optional, required, none };

/// What `*` stands for: any axes of each operand, joined into one; or one axis.
enum class Star : std::uint8_t { none, packs, unpacks };

/// What `_` is: no name; a name like any other; or an axis of its own each time.
enum class Underscore : std::uint8_t { refused, name, skips };

/// All that sets one verb's patterns apart from another's. The defaults are those of `rearrange`.
struct Dialect {
  std::string_view verb;
  /// Whether a label is a word, rather than one character.
  bool words = true;
  Axes axes = Axes::groups;
  Arrow arrow = Arrow::required;
  /// Where there may be several operands, axes of extent 1 are broadcast and a label may stand on
  /// several axes of an operand.
  std::size_t max_inputs = 1;
  Drops drops = Drops::none;
  /// Whether the result may have axes that no input has.
  bool adds = false;
  /// Whether a label may stand twice in the result.
  bool writes_diagonals = false;
  /// Whether the pattern may have the form `D(a,b)+=L(a,k)*R(k,b)`.
  bool assigns = false;
  Star star = Star::none;
  Underscore underscore = Underscore::refused;

  constexpr bool broadcasts() const { return max_inputs > 1; }
};

constexpr Dialect dialect_of(Verb verb) {
  switch (verb) {
    case Verb::einsum:
      return {.verb = "einsum",
              .words = false,
              .arrow = Arrow::optional,
              .max_inputs = max_operands,
              .drops = Drops::any,
              .writes_diagonals = true};
    case Verb::word_einsum:
      return {.verb = "einsum",
              .axes = Axes::names,
              .max_inputs = max_operands,
              .drops = Drops::any,
              .underscore = Underscore::name};
    case Verb::contract:
      return {.verb = "contract",
              .arrow = Arrow::optional,
              .max_inputs = max_operands,
              .drops = Drops::any,
              .writes_diagonals = true,
              .assigns = true,
              .underscore = Underscore::name};
    case Verb::rearrange: return {.verb = "rearrange"};
    case Verb::reduce: return {.verb = "reduce", .drops = Drops::any};
    case Verb::repeat: return {.verb = "repeat", .adds = true};
    case Verb::einops: return {.verb = "einops", .drops = Drops::in_reducers, .adds = true};
    case Verb::map: break;
  }
  return {.verb = "map", .max_inputs = max_map_operands, .adds = true};
}

inline constexpr Dialect parse_shape_dialect = {.verb = "parse_shape",
                                                .axes = Axes::numbers,
                                                .arrow = Arrow::none,
                                                .underscore = Underscore::skips};
inline constexpr Dialect pack_dialect = {
    .verb = "pack", .axes = Axes::names, .arrow = Arrow::none, .star = Star::packs};
inline constexpr Dialect unpack_dialect = {
    .verb = "unpack", .axes = Axes::names, .arrow = Arrow::none, .star = Star::unpacks};

}  // namespace ricci::notation
