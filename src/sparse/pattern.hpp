#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include <ricci/sparse/sparse_tensor.hpp>

#include "sparse/job.hpp"

namespace ricci {

/// Entries are sorted and distinct: by row and then column in csr, by column and then row in csc,
/// and by each axis in turn in coo. Every array is contiguous and aligned.
struct SparsePattern {
  Format format = Format::coo;
  SmallVector<Index> extents;
  Index entries = 0;
  /// Whether offsets and indices are `int64_t` rather than `int32_t`.
  bool wide = false;
  /// Whether an array lies in another's memory. A result must then take `owned(pattern)`.
  bool borrowed = false;
  /// For csr and csc: `extents[outer_axis()] + 1` of them, from 0 to `entries`.
  std::shared_ptr<const void> offsets;
  /// For each axis, the index of each entry. Null for the axis that csr or csc compresses.
  SmallVector<std::shared_ptr<const void>, 4> coordinates;

  bool is_compressed() const { return format != Format::coo; }
  /// Of a matrix: the axis by which entries are sorted first, and the other.
  std::size_t outer_axis() const { return format == Format::csc ? 1 : 0; }
  std::size_t inner_axis() const { return 1 - outer_axis(); }
  DType index_dtype() const { return wide ? DType::int64 : DType::int32; }

  template <class I>
  const I* offsets_as() const {
    return static_cast<const I*>(offsets.get());
  }
  template <class I>
  const I* coordinates_as(std::size_t axis) const {
    return static_cast<const I*>(coordinates[axis].get());
  }
};

namespace sparse {

using SharedPattern = std::shared_ptr<const SparsePattern>;

/// Calls `visitor(std::type_identity<I>{})` with the type of the indices.
template <class Visitor>
decltype(auto) visit_index(bool wide, Visitor visitor) {
  if (wide) return visitor(std::type_identity<std::int64_t>{});
  return visitor(std::type_identity<std::int32_t>{});
}

/// Calls `visitor(std::type_identity<T>{})` with the type in which a stored dtype is computed.
/// For int64 that is `uint64_t`, whose overflow wraps.
template <class Visitor>
decltype(auto) visit_value(DType dtype, Visitor visitor) {
  switch (dtype) {
    case DType::float32: return visitor(std::type_identity<float>{});
    case DType::float64: return visitor(std::type_identity<double>{});
    case DType::complex64: return visitor(std::type_identity<std::complex<float>>{});
    case DType::complex128: return visitor(std::type_identity<std::complex<double>>{});
    default: return visitor(std::type_identity<std::uint64_t>{});
  }
}

/// The values as the type that `visit_value` gives.
template <class T>
const T* values_of(const SparseTensor& tensor) {
  return static_cast<const T*>(tensor.shared_values().get());
}

/// The values of `a`, where they lie on the host, under a pattern with as many entries.
inline SparseTensor on_pattern(const SparseTensor& a, SharedPattern pattern) {
  return {std::move(pattern), a.dtype(), a.shared_values(), a.is_borrowed()};
}

/// `a * b` by the schoolbook rule, without the library call that `std::complex` makes on NaN.
template <class T>
inline T times(T a, T b) {
  if constexpr (detail::is_complex<T>) {
    return {(a.real() * b.real()) - (a.imag() * b.imag()),
            (a.real() * b.imag()) + (a.imag() * b.real())};
  } else {
    return a * b;
  }
}

/// Whether an array with an element for each of `extent` indices is in proportion to `entries`.
constexpr bool is_affordable(Index extent, Index entries) {
  constexpr Index always = Index{1} << 20;
  constexpr Index for_each_entry = 16;
  return extent <= always + (for_each_entry * entries);
}

/// The format for a new tensor: `wanted` if that is csr, csc or coo. Otherwise csr for a matrix
/// whose offsets would not dwarf its entries, and else coo. Throws `Error` for `dense`, and for csr
/// or csc at a rank other than 2.
Format choose_format(Format wanted, std::span<const Index> extents, Index entries);

/// Throws `Error` for a negative extent or a rank past 64.
void check_extents(std::span<const Index> extents);

/// A pattern whose arrays are yet to be written.
class NewPattern {
 public:
  /// Its indices are wide if `wide` is set or they must be. `format` is csr, csc or coo.
  NewPattern(Format format, std::span<const Index> extents, Index entries, bool wide, Job& job);

  bool wide() const { return pattern_->wide; }
  template <class I>
  I* offsets() const {
    return const_cast<I*>(pattern_->offsets_as<I>());
  }
  template <class I>
  I* coordinates(std::size_t axis) const {
    return const_cast<I*>(pattern_->coordinates_as<I>(axis));
  }
  /// Of a matrix: the coordinates on its inner axis.
  template <class I>
  I* indices() const {
    return coordinates<I>(pattern_->inner_axis());
  }

  SharedPattern finish() const { return pattern_; }

 private:
  std::shared_ptr<SparsePattern> pattern_;
};

/// The entries' indices on one axis, in the pattern's index type. Those of a compressed axis are
/// expanded into new memory.
std::shared_ptr<const void> expand_axis(const SparsePattern& pattern, std::size_t axis, Job& job);

/// Whether both have the same format and extents, and their entries in the same places.
bool equal_patterns(const SparsePattern& a, const SparsePattern& b, Job& job);

/// The pattern itself, or a copy if it is borrowed.
SharedPattern owned(const SharedPattern& pattern, Job& job);
/// The pattern itself, or a copy with the other index type, in which everything must fit.
SharedPattern reindexed(const SharedPattern& pattern, bool wide, Job& job);
/// csr as csc, or csc as csr, over the same arrays.
SharedPattern flipped(const SparsePattern& pattern);
/// Turns csr into coo or coo into csr, which keeps the order of the entries.
SharedPattern recompressed(const SharedPattern& pattern, bool compressed, Job& job);

/// Whether a pattern of this size needs 64-bit indices.
bool must_be_wide(std::span<const Index> extents, Index entries, const Job& job);

}  // namespace sparse
}  // namespace ricci
