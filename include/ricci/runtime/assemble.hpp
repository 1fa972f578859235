#pragma once

// Calls that put an output together from pieces, each in one pass. They cast as every call does,
// check everything before they write, and are right when the output overlaps an input. A negative
// axis counts from the end. Each `_layout` function gives the row-major layout of a new result.

#include <cstdint>
#include <span>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>

namespace ricci {

/// Joins tensors along an axis that they have: `D = alpha * joined + beta * C`.
Layout concatenate_layout(std::span<const Operand> inputs, Index axis, const Options& options);
void concatenate(const Output& output, std::span<const Operand> inputs, Index axis,
                 const Options& options);

/// Joins tensors of one shape along a new axis: `D = alpha * joined + beta * C`.
Layout stack_layout(std::span<const Operand> inputs, Index axis, const Options& options);
void stack(const Output& output, std::span<const Operand> inputs, Index axis,
           const Options& options);

/// What lies beyond the ends of `a b c`, as in `numpy.pad`.
enum class PadMode : std::uint8_t {
  constant,
  edge,       ///< `a a | a b c | c c`
  reflect,    ///< `c b | a b c | b a`
  symmetric,  ///< `b a | a b c | c b`
  wrap,       ///< `b c | a b c | a b`
};

namespace detail {
inline constexpr std::string_view pad_mode_names[] = {"constant", "edge", "reflect", "symmetric",
                                                      "wrap"};
}  // namespace detail

template <>
inline constexpr std::span<const std::string_view> names_of<PadMode> = detail::pad_mode_names;

/// The elements to add at the two ends of one axis.
struct Margin {
  Index before = 0;
  Index after = 0;
};

/// How much `pad` adds, and what it fills that with.
struct Padding {
  /// One for each axis.
  std::span<const Margin> margins;
  PadMode mode = PadMode::constant;
  /// For `PadMode::constant`. It must fit the compute dtype.
  Scalar value = 0;
};

/// Surrounds a tensor with margins. It takes no alpha, beta or C.
Layout pad_layout(const Operand& input, const Padding& padding, const Options& options);
void pad(const Output& output, const Operand& input, const Padding& padding,
         const Options& options);

}  // namespace ricci
