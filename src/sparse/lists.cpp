#include "sparse/lists.hpp"

#include <cstring>

namespace ricci::sparse {
namespace {

/// Elements that pass through a buffer on the stack at once.
constexpr Index cast_piece = 256;
/// Rows and columns of a tile in which a matrix is transposed: a few lines of each.
constexpr Index tile_side = 32;
constexpr double copy_cycles_per_byte = 0.25;

template <Index Bytes>
void copy_sized(const void* from, Index from_stride, void* to, Index to_stride, Index count) {
  for (Index i = 0; i < count; ++i) {
    std::memcpy(byte_at(to, i * to_stride), byte_at(from, i * from_stride), Bytes);
  }
}

template <Index Bytes, class I>
void gather_sized(const void* from, const I* positions, void* to, Index count) {
  for (Index i = 0; i < count; ++i) {
    std::memcpy(byte_at(to, i * Bytes), byte_at(from, positions[i] * Bytes), Bytes);
  }
}

template <Index Bytes>
void scatter_sized(const void* from, const Index* positions, void* to, Index count) {
  for (Index i = 0; i < count; ++i) {
    std::memcpy(byte_at(to, positions[i] * Bytes), byte_at(from, i * Bytes), Bytes);
  }
}

}  // namespace

void copy_elements(const void* from, Index from_stride, void* to, Index to_stride, Index count,
                   Index element_bytes) {
  if (count == 0) return;
  if (from_stride == element_bytes && to_stride == element_bytes) {
    std::memcpy(to, from, static_cast<std::size_t>(count * element_bytes));
    return;
  }
  switch (element_bytes) {
    case 1: return copy_sized<1>(from, from_stride, to, to_stride, count);
    case 2: return copy_sized<2>(from, from_stride, to, to_stride, count);
    case 4: return copy_sized<4>(from, from_stride, to, to_stride, count);
    case 8: return copy_sized<8>(from, from_stride, to, to_stride, count);
    default: return copy_sized<16>(from, from_stride, to, to_stride, count);
  }
}

template <class I>
void gather_elements(const void* from, const I* positions, void* to, Index count,
                     Index element_bytes) {
  switch (element_bytes) {
    case 4: return gather_sized<4>(from, positions, to, count);
    case 8: return gather_sized<8>(from, positions, to, count);
    default: return gather_sized<16>(from, positions, to, count);
  }
}
template void gather_elements(const void*, const std::int32_t*, void*, Index, Index);
template void gather_elements(const void*, const std::int64_t*, void*, Index, Index);

void scatter_elements(const void* from, const Index* positions, void* to, Index count,
                      Index element_bytes) {
  switch (element_bytes) {
    case 4: return scatter_sized<4>(from, positions, to, count);
    case 8: return scatter_sized<8>(from, positions, to, count);
    default: return scatter_sized<16>(from, positions, to, count);
  }
}

Cast::Cast(DType from, DType to, bool conjugate, const Job& job)
    : conversion_(from, to, to, conjugate && kind_of(from) == Kind::complex,
                  *job.machine().copies) {}

void Cast::run(const void* from, Index from_stride, void* to, Index to_stride, Index count) const {
  const Index from_bytes = conversion_.from_bytes();
  const Index to_bytes = conversion_.to_bytes();
  if (conversion_.is_identity()) {
    return copy_elements(from, from_stride, to, to_stride, count, to_bytes);
  }
  std::byte before[cast_piece * sizeof(std::complex<double>)];
  std::byte after[sizeof before];
  for (Index done = 0; done < count; done += cast_piece) {
    const Index length = std::min(cast_piece, count - done);
    const std::byte* source = byte_at(from, done * from_stride);
    std::byte* target = byte_at(to, done * to_stride);
    if (from_stride != from_bytes) {
      copy_elements(source, from_stride, before, from_bytes, length, from_bytes);
      source = before;
    }
    conversion_.run(source, to_stride == to_bytes ? target : after, length);
    if (to_stride != to_bytes) copy_elements(after, to_bytes, target, to_stride, length, to_bytes);
  }
}

void copy_matrix(const Strided<const void*>& from, const Strided<void*>& to, Index rows,
                 Index columns, bool conjugate, Job& job) {
  const Cast cast(from.dtype, to.dtype, conjugate, job);
  const bool by_rows = columns > 1 && std::abs(from.column_stride) <= std::abs(from.row_stride) &&
                       std::abs(to.column_stride) <= std::abs(to.row_stride);
  const double row_cycles =
      copy_cycles_per_byte * static_cast<double>(size_of(to.dtype)) * static_cast<double>(columns);
  job.for_ranges(rows, row_cycles, [&](Index begin, Index end) {
    const Index height = by_rows ? 1 : columns == 1 ? end - begin : tile_side;
    for (Index row = begin; row < end; row += height) {
      const std::byte* source = byte_at(from.data, row * from.row_stride);
      std::byte* target = byte_at(to.data, row * to.row_stride);
      if (by_rows) cast.run(source, from.column_stride, target, to.column_stride, columns);
      for (Index column = 0; !by_rows && column < columns; ++column) {
        cast.run(source + (column * from.column_stride), from.row_stride,
                 target + (column * to.column_stride), to.row_stride, std::min(height, end - row));
      }
    }
  });
}

bool is_aligned(const void* data, DType dtype, Index stride) {
  const Index alignment = size_of(dtype) / (kind_of(dtype) == Kind::complex ? 2 : 1);
  return ((reinterpret_cast<std::intptr_t>(data) | stride) & (alignment - 1)) == 0;
}

bool is_plain(const ArrayView& list, DType dtype) {
  return list.dtype == dtype && is_aligned(list.data, dtype) &&
         (list.size <= 1 || list.byte_stride == size_of(dtype));
}

Operand operand_of(const ArrayView& list) {
  return {.data = list.data,
          .layout = {list.dtype, {list.size}, {list.byte_stride}},
          .residence = list.residence};
}

Storage copy_list(const ArrayView& list, DType dtype, Job& job, bool conjugate) {
  Storage copy = job.allocate(list.size, size_of(dtype));
  copy_matrix({list.data, list.dtype, list.byte_stride, 0}, {copy.get(), dtype, size_of(dtype), 0},
              list.size, 1, conjugate, job);
  return copy;
}

std::shared_ptr<const void> plain_list(const ArrayView& list, DType dtype, Job& job) {
  if (is_plain(list, dtype) && list.data != nullptr) return unowned(list.data);
  return copy_list(list, dtype, job);
}

}  // namespace ricci::sparse
