#include "runtime/planned_layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <ricci/core/error.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

namespace ricci {

void refuse_sparse(Role role) {
  throw Error(fmt::format("{} is sparse, but must be dense here", role.name()));
}

void check_sparse_layout(const Operand& operand, Role role) {
  const Layout& layout = operand.layout;
  const SparseTensor& tensor = *operand.sparse;
  if (layout.dtype == tensor.dtype() && std::ranges::equal(layout.extents, tensor.extents()) &&
      layout.byte_strides.size() == layout.extents.size()) {
    return;
  }
  throw Error(fmt::format("{} is {}, but its sparse tensor is {}, shape {}", role.name(),
                          describe(layout, false), name_of(tensor.dtype()),
                          format_tuple(tensor.extents())));
}

ByteRange checked_range(const Layout& layout, Role role) {
  if (static_cast<std::size_t>(layout.dtype) >= dtype_count) {
    throw DTypeError(fmt::format("{} has no valid dtype", role.name()));
  }
  const auto refusal = [&](std::string_view fault) {
    return Error(fmt::format("{} {}: {}", role.name(), fault, describe(layout, false)));
  };
  if (layout.extents.size() != layout.byte_strides.size()) {
    throw refusal("needs one stride for each axis");
  }
  if (std::ranges::any_of(layout.extents, [](Index extent) { return extent < 0; })) {
    throw refusal("has a negative extent");
  }
  if (!checked_bytes(layout.dtype, layout.extents)) throw refusal("has a size that overflows");
  const std::optional<ByteRange> range = byte_range(layout);
  if (!range) throw refusal("spans more than 2^60 bytes, so that its offsets overflow");
  return *range;
}

std::string Role::name() const {
  if (kind == Kind::input) return fmt::format("operand {}", index + 1);
  return kind == Kind::output ? "the output" : "C";
}

PlannedLayout::PlannedLayout(const Layout& layout, bool conjugate, Role role)
    : dtype_(layout.dtype), conjugate_(conjugate), range_(checked_range(layout, role)) {
  copy_axes(layout);
}

PlannedLayout::PlannedLayout(const Operand& operand, Role role)
    : dtype_(operand.layout.dtype),
      conjugate_(operand.conjugate),
      sparse_(operand.sparse != nullptr) {
  if (sparse_) {
    check_sparse_layout(operand, role);
  } else {
    range_ = checked_range(operand.layout, role);
  }
  copy_axes(operand.layout);
}

void PlannedLayout::copy_axes(const Layout& layout) {
  axes_.reserve(layout.extents.size());
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    axes_.push_back({layout.extents[axis], layout.byte_strides[axis]});
  }
}

Layout PlannedLayout::layout() const {
  Layout layout;
  layout.dtype = dtype_;
  for (const auto [extent, stride] : axes_) {
    layout.extents.push_back(extent);
    layout.byte_strides.push_back(stride);
  }
  return layout;
}

std::string describe(const Layout& layout, bool conjugate, bool sparse) {
  const bool known = static_cast<std::size_t>(layout.dtype) < dtype_count;
  return fmt::format("{}{}{}, shape {}{}", sparse ? "sparse " : "", conjugate ? "conjugated " : "",
                     known ? name_of(layout.dtype) : "no valid dtype", format_tuple(layout.extents),
                     sparse ? "" : ", byte strides " + format_tuple(layout.byte_strides));
}

}  // namespace ricci
