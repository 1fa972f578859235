#include "sparse/checks.hpp"

#include <fmt/format.h>

#include "core/layout.hpp"
#include "sparse/lists.hpp"

namespace ricci::sparse {
namespace {

void check_dtype(DType dtype, std::string_view name) {
  if (static_cast<std::size_t>(dtype) >= dtype_count) {
    throw DTypeError(fmt::format("there is no valid dtype for {}", name));
  }
}

}  // namespace

void check_list(const ArrayView& list, std::string_view name) {
  check_dtype(list.dtype, name);
  if (list.size < 0) throw Error(fmt::format("the {} have the size {}", name, list.size));
  if (list.size > 0 && list.data == nullptr) throw Error(fmt::format("the {} are null", name));
}

void check_index_list(const ArrayView& list, std::string_view name) {
  check_list(list, name);
  const Kind kind = kind_of(list.dtype);
  if (list.size > 0 && kind != Kind::signed_integer && kind != Kind::unsigned_integer) {
    throw DTypeError(fmt::format("the {} must be integers, but are {}", name, name_of(list.dtype)));
  }
}

void check_value_list(const ArrayView& list, DType dtype) {
  check_list(list, "values");
  // No GPU stores int64.
  if (list.dtype != DType::uint64 || dtype != DType::int64 || !list.residence.is_plain()) return;
  for (Index i = 0; i < list.size; ++i) {
    const auto value = cpu::read<std::uint64_t>(byte_at(list.data, i * list.byte_stride));
    if (static_cast<Index>(value) < 0) {
      throw DTypeError(fmt::format("the value {} is too large for int64", value));
    }
  }
}

void check_dense(const void* data, const Layout& layout, std::string_view name) {
  check_dtype(layout.dtype, name);
  check_extents(layout.extents);
  if (layout.byte_strides.size() != layout.extents.size()) {
    throw Error(fmt::format("{} has {} extents, but {} strides", name, layout.extents.size(),
                            layout.byte_strides.size()));
  }
  const std::optional<ByteRange> range = byte_range(layout);
  if (!range) throw Error(fmt::format("{} reaches across more bytes than memory has", name));
  if (data == nullptr && !range->empty()) {
    throw Error(fmt::format("{} has elements, but its data pointer is null", name));
  }
}

void check_fits(const Scalar& number, DType dtype, std::string_view name) {
  if (number.fits(dtype)) return;
  const std::complex<double> value = number.value();
  throw DTypeError(fmt::format("{} is {}{}, which {} cannot hold", name, value.real(),
                               value.imag() == 0 ? "" : fmt::format("{:+}i", value.imag()),
                               name_of(dtype)));
}

void check_element(std::span<const Index> extents, std::span<const Index> element) {
  bool inside = element.size() == extents.size();
  for (std::size_t axis = 0; inside && axis < extents.size(); ++axis) {
    inside = element[axis] >= 0 && element[axis] < extents[axis];
  }
  if (inside) return;
  throw Error(
      fmt::format("shape {} has no element {}", format_tuple(extents), format_tuple(element)));
}

}  // namespace ricci::sparse
