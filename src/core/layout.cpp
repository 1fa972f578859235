#include "core/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <ricci/core/error.hpp>

namespace ricci {

std::optional<Index> checked_bytes(DType dtype, std::span<const Index> extents) {
  // An empty axis counts as 1, as in NumPy, so that the strides of an empty tensor fit too.
  Index bytes = size_of(dtype);
  bool empty = false;
  for (const Index extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(bytes, std::max<Index>(extent, 1), &bytes)) return {};
    empty = empty || extent == 0;
  }
  return empty ? 0 : bytes;
}

Index contiguous_bytes(DType dtype, std::span<const Index> extents) {
  if (const std::optional<Index> bytes = checked_bytes(dtype, extents)) return *bytes;
  if (std::ranges::min(extents) < 0) {
    throw Error(fmt::format("shape {} has a negative extent", format_tuple(extents)));
  }
  throw Error(fmt::format("shape {} of {} is too large: its size in bytes overflows 64 bits",
                          format_tuple(extents), name_of(dtype)));
}

Layout contiguous_layout(DType dtype, std::span<const Index> extents) {
  contiguous_bytes(dtype, extents);
  Layout layout;
  layout.dtype = dtype;
  layout.extents.assign(extents.begin(), extents.end());
  layout.byte_strides.resize(extents.size());
  Index stride = size_of(dtype);
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    layout.byte_strides[axis] = stride;
    stride *= std::max<Index>(extents[axis], 1);
  }
  return layout;
}

Layout opaque_layout(Index element_bytes, std::span<const Index> extents,
                     std::span<const Index> byte_strides) {
  const Index word = std::gcd(element_bytes, size_of(DType::uint64));
  Layout layout{detail::dtype_with(Kind::unsigned_integer, word), AxisValues(extents),
                AxisValues(byte_strides)};
  layout.extents.push_back(element_bytes / word);
  layout.byte_strides.push_back(word);
  return layout;
}

Layout compact_layout(const Layout& layout) {
  SmallVector<std::size_t, max_rank> axes;
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    if (layout.extents[axis] > 1) axes.push_back(axis);
  }
  std::ranges::sort(axes, {},
                    [&](std::size_t axis) { return std::abs(layout.byte_strides[axis]); });
  Layout compact = layout;
  Index stride = size_of(layout.dtype);
  for (const std::size_t axis : axes) {
    compact.byte_strides[axis] = stride;
    stride *= layout.extents[axis];
  }
  return compact;
}

std::optional<ByteRange> byte_range(const Layout& layout) {
  if (std::ranges::count(layout.extents, 0) > 0) return ByteRange{};
  ByteRange range{.begin = 0, .end = size_of(layout.dtype)};
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    Index reach = 0;
    if (__builtin_mul_overflow(layout.extents[axis] - 1, layout.byte_strides[axis], &reach) ||
        reach > max_span || reach < -max_span) {
      return {};
    }
    (reach < 0 ? range.begin : range.end) += reach;
    if (range.end - range.begin > max_span) return {};
  }
  return range;
}

std::string format_tuple(std::span<const Index> values) {
  return fmt::format("({})", fmt::join(values, ", "));
}

}  // namespace ricci
