#pragma once

#include <optional>
#include <span>
#include <string>

#include <ricci/core/operand.hpp>

namespace ricci {

/// The bytes from `begin` up to `end`, counted from a tensor's element at index zero.
struct ByteRange {
  Index begin = 0;
  Index end = 0;

  bool empty() const { return begin == end; }
};

/// The most bytes that a tensor may reach across. Sums of a few offsets then cannot overflow.
inline constexpr Index max_span = Index{1} << 60;

/// The least range that holds every element, or nothing if it is longer than `max_span`.
/// The layout has a stride for each extent, and no extent is negative.
std::optional<ByteRange> byte_range(const Layout& layout);

/// The bytes in a contiguous tensor, or nothing if an extent is negative or its strides overflow.
std::optional<Index> checked_bytes(DType dtype, std::span<const Index> extents);

/// A layout of the same dtype and shape with no gaps, whose axes lie in memory in the same order.
Layout compact_layout(const Layout& layout);

/// Extents or strides as messages show them: `(2, 3)`.
std::string format_tuple(std::span<const Index> values);

}  // namespace ricci
