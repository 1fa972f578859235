#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <ricci/core/operand.hpp>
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

/// What becomes of an axis that the result lacks.
enum class Reducer : std::uint8_t { sum, mean, min, max, prod, any, all, norm1, norm2, norm_max };

/// An element-wise function of one operand.
enum class Unary : std::uint8_t {
  // These keep an integer dtype, and wrap.
  identity,
  conj,
  neg,
  abs,
  square,
  sign,  ///< `x / |x|`, and 0 at 0.
  relu,
  floor,
  ceil,
  trunc,
  round,  ///< To the nearest whole number, ties to even.
  // These promote integers, and take complex numbers.
  sqrt,
  rsqrt,
  reciprocal,
  exp,
  log,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  sigmoid,  ///< `1 / (1 + exp(-x))`
  swish,    ///< `x * sigmoid(x)`
  // These promote integers, and take no complex number.
  expm1,
  log1p,
  erf,
  gelu,      ///< `x * (1 + erf(x / sqrt(2))) / 2`
  softplus,  ///< `log(1 + exp(x))`
  softsign,  ///< `x / (1 + |x|)`
  mish,      ///< `x * tanh(softplus(x))`
};

/// How `map` joins its operands, from left to right.
enum class Join : std::uint8_t { add, multiply, min, max };

/// The most operands of a `map`.
inline constexpr std::size_t max_map_operands = 3;

namespace detail {

inline constexpr std::string_view verb_names[] = {"einsum", "einsum", "contract", "rearrange",
                                                  "reduce", "repeat", "einops",   "map"};
inline constexpr std::string_view reducer_names[] = {"sum", "mean", "min",   "max",   "prod",
                                                     "any", "all",  "norm1", "norm2", "norm_max"};
inline constexpr std::string_view unary_names[] = {
    "identity", "conj",  "neg",      "abs",      "square",  "sign",       "relu",  "floor",
    "ceil",     "trunc", "round",    "sqrt",     "rsqrt",   "reciprocal", "exp",   "log",
    "sin",      "cos",   "tan",      "asin",     "acos",    "atan",       "sinh",  "cosh",
    "tanh",     "asinh", "acosh",    "atanh",    "sigmoid", "swish",      "expm1", "log1p",
    "erf",      "gelu",  "softplus", "softsign", "mish"};
inline constexpr std::string_view join_names[] = {"add", "multiply", "min", "max"};

}  // namespace detail

/// The names of all values of an enumeration, in their order. `word_einsum` is named `einsum`.
template <class Enum>
inline constexpr std::span<const std::string_view> names_of = {};
template <>
inline constexpr std::span<const std::string_view> names_of<Verb> = detail::verb_names;
template <>
inline constexpr std::span<const std::string_view> names_of<Reducer> = detail::reducer_names;
template <>
inline constexpr std::span<const std::string_view> names_of<Unary> = detail::unary_names;
template <>
inline constexpr std::span<const std::string_view> names_of<Join> = detail::join_names;

template <class Enum>
concept Named = !names_of<Enum>.empty();

template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of<Enum>[static_cast<std::size_t>(value)];
}

/// The first value of that name: `from_name<Unary>("exp")`.
template <Named Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t i = 0; i < names_of<Enum>.size(); ++i) {
    if (names_of<Enum>[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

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
