#pragma once

#include <cstdint>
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
enum class Unary : std::uint8_t { identity, conj, neg, abs, sqrt, reciprocal, exp, log, relu };

/// How `map` joins its operands, from left to right.
enum class Join : std::uint8_t { add, multiply, min, max };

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
