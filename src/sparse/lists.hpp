#pragma once

// Callers' arrays, which have any dtype, stride and alignment, as the plain ones that loops want.

#include <cstddef>
#include <memory>

#include <ricci/sparse/array_view.hpp>

#include "cpu/convert.hpp"
#include "sparse/job.hpp"
#include "sparse/operations.hpp"

namespace ricci::sparse {

inline const std::byte* byte_at(const void* base, Index offset) {
  return static_cast<const std::byte*>(base) + offset;
}
inline std::byte* byte_at(void* base, Index offset) {
  return static_cast<std::byte*>(base) + offset;
}

/// A pointer that keeps nothing alive.
inline std::shared_ptr<const void> unowned(const void* data) {
  return {std::shared_ptr<const void>(), data};
}

/// Copies elements of 1, 2, 4, 8 or 16 bytes. Strides count bytes.
void copy_elements(const void* from, Index from_stride, void* to, Index to_stride, Index count,
                   Index element_bytes);

/// `to[i] = from[positions[i]]` for elements of 4, 8 or 16 bytes.
template <class I>
void gather_elements(const void* from, const I* positions, void* to, Index count,
                     Index element_bytes);

/// `to[positions[i]] = from[i]` for elements of 4, 8 or 16 bytes.
void scatter_elements(const void* from, const Index* positions, void* to, Index count,
                      Index element_bytes);

/// The dense engine's cast, between strided runs.
class Cast {
 public:
  Cast(DType from, DType to, bool conjugate, const Job& job);
  void run(const void* from, Index from_stride, void* to, Index to_stride, Index count) const;

 private:
  cpu::Conversion conversion_;
};

/// Casts a strided matrix into another.
void copy_matrix(const Strided<const void*>& from, const Strided<void*>& to, Index rows,
                 Index columns, bool conjugate, Job& job);

/// Whether a C++ pointer to the dtype may have this value, or move by so many bytes.
bool is_aligned(const void* data, DType dtype, Index stride = 0);
/// Whether a list is contiguous and aligned, and has this dtype.
bool is_plain(const ArrayView& list, DType dtype);
/// Whether a list's dtype has integers that int32 lacks.
inline bool is_wider_than_int32(const ArrayView& list) {
  return size_of(list.dtype) > 4 || list.dtype == DType::uint32;
}

/// The list as a tensor of rank 1.
Operand operand_of(const ArrayView& list);

/// A contiguous copy.
Storage copy_list(const ArrayView& list, DType dtype, Job& job, bool conjugate = false);
/// The list itself if it is plain, and otherwise a copy.
std::shared_ptr<const void> plain_list(const ArrayView& list, DType dtype, Job& job);

}  // namespace ricci::sparse
