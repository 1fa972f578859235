#pragma once

// The shapes that the verbs without a pattern give. Like the checker of patterns, these functions
// serve the compiler, where `dyn` is an extent that is not known yet, and run time alike.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <ricci/core/operand.hpp>
#include <ricci/notation/resolved.hpp>
#include <ricci/runtime/assemble.hpp>

namespace ricci::detail {

using notation::differ;
using notation::Shape;

/// What is wrong. The comments say what `Misfit::first` and `second` hold.
enum class MisfitKind : std::uint8_t {
  none,
  operand_rank,    ///< The ranks of two operands.
  operand_extent,  ///< Their extents.
  target_rank,     ///< The rank that there is; the one that is wanted.
  target_extent,   ///< The extent that there is; the one that is wanted.
  axis_range,      ///< The rank.
  duplicate_axis,
  entry_count,    ///< The rank; the number of axes, margins or slices given.
  element_count,  ///< The sizes before and after.
  indivisible,    ///< The size; the product of the given extents.
  negative,       ///< The extent or margin.
  overflow,       ///< The two numbers whose sum or product it is.
  zero_step,
  index_range,  ///< The extent; the index.
  // These two are about types, and have no facts of their own.
  static_arguments,
  dtype,
};

struct Misfit {
  MisfitKind kind = MisfitKind::none;
  Index axis = 0;
  Index first = 0;
  Index second = 0;
  /// The operands of `second` and `first`, from 1.
  std::size_t later = 1;
  std::size_t earlier = 1;
};

template <Index... Values>
inline constexpr std::array<Index, sizeof...(Values)> listed = {Values...};

/// A shape, or why there is none.
struct Fitted {
  Misfit misfit = {};
  std::size_t rank = 0;
  Index extents[max_rank + 1] = {};

  constexpr Shape shape() const { return {extents, rank}; }
  constexpr bool fits() const { return misfit.kind == MisfitKind::none; }
};

/// Throws the `Error` for a misfit of an operand of this shape.
[[noreturn]] void throw_misfit(std::string_view verb, const Misfit& misfit, Shape shape);

constexpr Index signed_rank(Shape shape) { return static_cast<Index>(shape.size()); }

constexpr notation::Product product_of(Shape shape) {
  notation::Product size;
  for (const Index extent : shape) size.multiply(extent);
  return size;
}

/// The shape itself, if a tensor can have it.
constexpr Fitted as_fitted(Shape shape) {
  if (shape.size() > max_rank) return {{MisfitKind::target_rank, 0, signed_rank(shape), max_rank}};
  Fitted fitted;
  for (const Index extent : shape) {
    if (extent < dyn) return {{MisfitKind::negative, static_cast<Index>(fitted.rank), extent}};
    fitted.extents[fitted.rank++] = extent;
  }
  const notation::Product size = product_of(shape);
  if (size.excess != 0) return {{MisfitKind::overflow, 0, size.positive, size.excess}};
  return fitted;
}

/// The shape that is both `shape` and `wanted`.
constexpr Fitted matched(Shape shape, Shape wanted) {
  if (shape.size() != wanted.size()) {
    return {{MisfitKind::target_rank, 0, signed_rank(shape), signed_rank(wanted)}};
  }
  Fitted fitted = as_fitted(wanted);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (differ(shape[axis], wanted[axis])) {
      return {{MisfitKind::target_extent, static_cast<Index>(axis), shape[axis], wanted[axis]}};
    }
    if (wanted[axis] == dyn) fitted.extents[axis] = shape[axis];
  }
  return fitted;
}

/// A negative axis counts from the end.
constexpr std::size_t axis_in(std::size_t rank, Index axis) {
  return static_cast<std::size_t>(axis < 0 ? axis + static_cast<Index>(rank) : axis);
}

constexpr Misfit check_axes(std::size_t rank, Shape axes) {
  bool seen[max_rank + 1] = {};
  for (const Index axis : axes) {
    if (axis_in(rank, axis) >= rank)
      return {MisfitKind::axis_range, axis, static_cast<Index>(rank)};
    if (seen[axis_in(rank, axis)]) return {MisfitKind::duplicate_axis, axis};
    seen[axis_in(rank, axis)] = true;
  }
  return {};
}

constexpr Fitted permuted(Shape shape, Shape axes) {
  if (axes.size() != shape.size()) {
    return {{MisfitKind::entry_count, 0, signed_rank(shape), signed_rank(axes)}};
  }
  Fitted fitted{check_axes(shape.size(), axes)};
  if (!fitted.fits()) return fitted;
  for (const Index axis : axes) fitted.extents[fitted.rank++] = shape[axis_in(shape.size(), axis)];
  return fitted;
}

/// NumPy's broadcasting, with the axes aligned on the right.
constexpr Fitted broadcast_to(Shape shape, Shape wanted) {
  if (shape.size() > wanted.size()) {
    return {{MisfitKind::target_rank, 0, signed_rank(shape), signed_rank(wanted)}};
  }
  Fitted fitted = as_fitted(wanted);
  for (std::size_t axis = 0; axis < shape.size() && fitted.fits(); ++axis) {
    Index& extent = fitted.extents[axis + wanted.size() - shape.size()];
    if (shape[axis] == 1) continue;
    if (differ(shape[axis], extent)) {
      return {{MisfitKind::target_extent, static_cast<Index>(axis), shape[axis], extent}};
    }
    if (extent == dyn) extent = shape[axis];
  }
  return fitted;
}

/// One `dyn` in `wanted` is worked out if `shape` is known. With `infers`, it must be possible to.
constexpr Fitted reshaped(Shape shape, Shape wanted, bool infers) {
  Fitted fitted = as_fitted(wanted);
  if (!fitted.fits()) return fitted;
  const Index size = product_of(shape).value();
  const notation::Product given = product_of(wanted);
  if (infers && given.has_zero) return {{MisfitKind::indivisible, 0, size, 0}};
  if (differ(size, given.value())) return {{MisfitKind::element_count, 0, size, given.value()}};
  if (size == dyn || given.has_zero || given.dynamic == 0) return fitted;
  if (size % given.positive != 0) return {{MisfitKind::indivisible, 0, size, given.positive}};
  for (Index& extent : std::span(fitted.extents, fitted.rank)) {
    if (extent == dyn && given.dynamic == 1) extent = size / given.positive;
  }
  return fitted;
}

/// `total + extent`, where either may be `dyn`.
constexpr Misfit lengthen(Index& total, Index extent, std::size_t axis) {
  Index sum = dyn;
  if (total != dyn && extent != dyn && __builtin_add_overflow(total, extent, &sum)) {
    return {MisfitKind::overflow, static_cast<Index>(axis), total, extent};
  }
  total = sum;
  return {};
}

constexpr Fitted padded(Shape shape, std::span<const Margin> margins) {
  if (margins.size() != shape.size()) {
    return {{MisfitKind::entry_count, 0, signed_rank(shape), static_cast<Index>(margins.size())}};
  }
  Fitted fitted = as_fitted(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (const Index margin : {margins[axis].before, margins[axis].after}) {
      if (margin < 0) return {{MisfitKind::negative, static_cast<Index>(axis), margin}};
      fitted.misfit = lengthen(fitted.extents[axis], margin, axis);
      if (!fitted.fits()) return fitted;
    }
  }
  return as_fitted(fitted.shape());
}

/// `copies` of each of `shapes`, side by side along an axis, which is a new one with `stacks`.
constexpr Fitted side_by_side(std::span<const Shape> shapes, Index copies, Index along,
                              bool stacks) {
  const std::size_t rank = shapes[0].size();
  Fitted fitted{check_axes(rank + (stacks ? 1 : 0), {&along, 1}), rank + (stacks ? 1 : 0)};
  if (!fitted.fits()) return fitted;
  const std::size_t joined = axis_in(fitted.rank, along);
  std::size_t sources[max_rank] = {};
  for (std::size_t i = 0; i < shapes.size() && fitted.fits(); ++i) {
    if (shapes[i].size() != rank) {
      return {{MisfitKind::operand_rank, 0, signed_rank(shapes[0]), signed_rank(shapes[i]), i + 1}};
    }
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (axis == joined && !stacks) continue;
      Index& common = fitted.extents[axis + (stacks && axis >= joined ? 1 : 0)];
      if (i == 0 || common == dyn) {
        common = shapes[i][axis];
        sources[axis] = i;
      } else if (differ(common, shapes[i][axis])) {
        return {{MisfitKind::operand_extent, static_cast<Index>(axis), common, shapes[i][axis],
                 i + 1, sources[axis] + 1}};
      }
    }
    const Index factors[] = {stacks ? 1 : shapes[i][joined], copies};
    const notation::Product length = product_of(factors);
    if (length.excess != 0) return {{MisfitKind::overflow, along, factors[0], copies}};
    fitted.misfit = lengthen(fitted.extents[joined], length.value(), joined);
  }
  return fitted.fits() ? as_fitted(fitted.shape()) : fitted;
}

}  // namespace ricci::detail
