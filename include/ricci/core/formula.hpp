#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <ricci/core/names.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/operator_kinds.hpp>
#include <ricci/core/scalar.hpp>

namespace ricci {

/// What a pattern is read as. `einsum` spells a label with one character, and the others with a
/// word.
enum class Verb : std::uint8_t {
  einsum,
  word_einsum,  ///< einops' einsum: a `contract` without groups.
  contract,
  rearrange,
  reduce,
  repeat,
  einops,
  map,
};

/// Whether a verb multiplies its operands and sums, in one dtype and without widening.
constexpr bool is_contraction(Verb verb) { return verb <= Verb::contract; }

namespace detail {

inline constexpr std::string_view verb_names[] = {"einsum", "einsum", "contract", "rearrange",
                                                  "reduce", "repeat", "einops",   "map"};

}  // namespace detail

/// `word_einsum` is named `einsum`.
template <>
inline constexpr std::span<const std::string_view> names_of<Verb> = detail::verb_names;

/// The extent of an axis that the shapes do not settle.
struct AxisSize {
  std::string_view name;
  Index extent = 0;
};

/// What `map` does to an operand `x` before the join: `scale * unary(x)`.
struct Transform {
  Unary unary = Unary::identity;
  Scalar scale = 1;
};

/// All that a call says besides its operands and options. It borrows what it points to.
struct Formula {
  std::string_view pattern;
  Verb verb = Verb::einsum;
  std::span<const AxisSize> sizes = {};
  /// For `reduce`.
  Reducer reducer = Reducer::sum;
  /// For `map`: none, or one for each operand.
  std::span<const Transform> transforms = {};
  Join join = Join::add;
};

}  // namespace ricci
