#include <ricci/tensor/any_tensor.hpp>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/verbs/pattern_verbs.hpp>

#include "core/layout.hpp"

namespace ricci {

struct AnyTensor::Shared {
  Shared(DType dtype, std::span<const Index> extents, Allocator* allocator)
      : layout(contiguous_layout(dtype, extents)), buffer(dtype, extents, allocator) {}

  Layout layout;
  Device device;
  detail::Buffer buffer;
};

AnyTensor::AnyTensor(Uninitialized /*tag*/, DType dtype, std::span<const Index> extents,
                     Allocator* allocator) {
  if (extents.size() > max_rank) {
    throw Error(
        fmt::format("AnyTensor: rank {} is past the limit of {}", extents.size(), max_rank));
  }
  shared_ = std::make_shared<Shared>(dtype, extents, allocator);
}

AnyTensor::AnyTensor(DType dtype, std::span<const Index> extents)
    : AnyTensor(uninitialized, dtype, extents) {
  shared_->buffer.fill_with_zeros();
}

AnyTensor::AnyTensor(const Operand& source)
    : AnyTensor(einsum({.format = Format::dense}, "...->...", source)) {}

AnyTensor AnyTensor::clone() const { return einsum("...->...", *this); }

const AnyTensor::Shared& AnyTensor::shared() const {
  if (is_null()) throw Error("AnyTensor: the handle is null, or has been moved from");
  return *shared_;
}

DType AnyTensor::dtype() const { return shared().layout.dtype; }

Device AnyTensor::device() const { return shared().device; }

std::span<const Index> AnyTensor::extents() const { return shared().layout.extents; }

Index AnyTensor::extent(std::size_t axis) const {
  if (axis >= rank()) {
    throw Error(fmt::format("AnyTensor: shape {} has no axis {}", format_tuple(extents()), axis));
  }
  return extents()[axis];
}

Index AnyTensor::size() const { return contiguous_bytes(dtype(), extents()) / size_of(dtype()); }

void* AnyTensor::host_data(DType wanted) const {
  if (wanted != dtype()) {
    throw DTypeError(fmt::format("AnyTensor: its elements are {}, but were asked for as {}",
                                 name_of(dtype()), name_of(wanted)));
  }
  return shared().buffer.data();
}

Index AnyTensor::offset_of(std::span<const Index> indices) const {
  const std::span<const Index> shape = extents();
  bool inside = indices.size() == shape.size();
  Index offset = 0;
  for (std::size_t axis = 0; inside && axis < shape.size(); ++axis) {
    inside = indices[axis] >= 0 && indices[axis] < shape[axis];
    if (inside) offset = (offset * shape[axis]) + indices[axis];
  }
  if (!inside) {
    throw Error(fmt::format("AnyTensor: shape {} has no element {}", format_tuple(shape),
                            format_tuple(indices)));
  }
  return offset;
}

AnyTensor::operator Operand() const { return {shared().buffer.data(), shared().layout}; }

AnyTensor::operator Output() & { return {shared().buffer.data(), shared().layout}; }

}  // namespace ricci
