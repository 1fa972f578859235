#include <fmt/format.h>

#include <algorithm>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/slice.hpp>

#include "runtime/planned_layout.hpp"

namespace ricci {
namespace {

/// Narrows a layout, and returns how far its element at index zero moves.
Index narrow(Layout& layout, std::span<const Slice> slices) {
  const bool empty = on_behalf_of("slice", [&] { return checked_range(layout, {}).empty(); });
  if (slices.size() > layout.extents.size()) {
    throw Error(fmt::format("slice: {} slices are too many for shape {}", slices.size(),
                            format_tuple(layout.extents)));
  }
  Index offset = 0;
  for (std::size_t axis = 0; axis < slices.size(); ++axis) {
    const Slice& slice = slices[axis];
    if (slice.step == 0) throw Error(fmt::format("slice: the step along axis {} is 0", axis));
    Index& extent = layout.extents[axis];
    const Index count = slice.count(extent);
    // Strides that address nothing are unchecked, so arithmetic on them might overflow.
    if (!empty && count > 0) offset += slice.first(extent) * layout.byte_strides[axis];
    if (!empty && count > 1) layout.byte_strides[axis] *= slice.step;
    extent = count;
  }
  return std::ranges::count(layout.extents, 0) > 0 ? 0 : offset;
}

}  // namespace

Operand slice(const Operand& tensor, std::span<const Slice> slices) {
  on_behalf_of("slice", [&] { check_dense(tensor, {}); });
  Operand view = tensor;
  const Index offset = narrow(view.layout, slices);
  if (view.data != nullptr) view.data = static_cast<const std::byte*>(view.data) + offset;
  return view;
}

Output slice(const Output& tensor, std::span<const Slice> slices) {
  Output view = tensor;
  const Index offset = narrow(view.layout, slices);
  if (view.data != nullptr) view.data = static_cast<std::byte*>(view.data) + offset;
  return view;
}

}  // namespace ricci
