#pragma once

// The reducers, unaries and joins that there are. operators.hpp says what they mean.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <ricci/core/names.hpp>

namespace ricci {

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

template <>
inline constexpr std::span<const std::string_view> names_of<Reducer> = detail::reducer_names;
template <>
inline constexpr std::span<const std::string_view> names_of<Unary> = detail::unary_names;
template <>
inline constexpr std::span<const std::string_view> names_of<Join> = detail::join_names;

}  // namespace ricci
