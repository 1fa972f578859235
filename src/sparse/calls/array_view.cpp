#include <ricci/sparse/array_view.hpp>

#include <fmt/format.h>

#include "core/layout.hpp"
#include "sparse/lists.hpp"

namespace ricci::sparse {
namespace {

void check_readable(const ArrayView& list) {
  if (list.residence.is_plain()) return;
  throw Error("the list is on a GPU or in an AnyTensor, so the host needs a guard to read it");
}

}  // namespace

ArrayView::ArrayView(const Operand& vector) {
  if (vector.sparse != nullptr || vector.conjugate) {
    throw Error("a list of indices or values must be dense, and not conjugated");
  }
  if (vector.layout.extents.size() != 1 || vector.layout.byte_strides.size() != 1) {
    throw Error(fmt::format("a list of indices or values must have rank 1, but has shape {}",
                            format_tuple(vector.layout.extents)));
  }
  data = vector.data;
  dtype = vector.layout.dtype;
  size = vector.layout.extents[0];
  byte_stride = vector.layout.byte_strides[0];
  residence = vector.residence;
}

Index ArrayView::operator[](Index position) const {
  check_readable(*this);
  const std::byte* element = byte_at(data, position * byte_stride);
  return visit(dtype, [&]<class T>(std::type_identity<T>) -> Index {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return static_cast<Index>(cpu::read<T>(element));
    } else {
      throw DTypeError(fmt::format("a list of {} holds no indices", name_of(dtype)));
    }
  });
}

void ArrayView::expect(DType wanted) const {
  check_readable(*this);
  if (wanted != dtype) {
    throw DTypeError(
        fmt::format("a list of {} was asked for as {}", name_of(dtype), name_of(wanted)));
  }
  if (!is_plain(*this, wanted)) throw Error("the list is not contiguous and aligned");
}

}  // namespace ricci::sparse
