#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>

#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>

namespace ricci::sparse {

/// A borrowed list of indices or values with its type erased, at any stride and alignment.
struct ArrayView {
  ArrayView() = default;
  ArrayView(const void* first, DType type, Index count)
      : data(first), dtype(type), size(count), byte_stride(size_of(type)) {}
  template <Element T>
  ArrayView(const T* first, Index count) : ArrayView(first, dtype_of<T>, count) {}

  /// Of a `std::vector`, `std::array`, `std::span` or the like.
  template <class Range>
    requires(!std::convertible_to<const Range&, Operand> &&
             requires(const Range& range) { std::span(range); })
  ArrayView(const Range& range)
      : ArrayView(std::span(range).data(), static_cast<Index>(std::span(range).size())) {}

  /// Of a dense operand. Throws `Error` unless it has rank 1 and is not conjugated.
  ArrayView(const Operand& vector);
  template <std::convertible_to<Operand> X>
  ArrayView(const X& vector) : ArrayView(static_cast<Operand>(vector)) {}

  /// Throws `DTypeError` unless the elements are `T`s, and `Error` unless contiguous and aligned.
  template <Element T>
  std::span<const T> as() const {
    expect(dtype_of<T>);
    return {static_cast<const T*>(data), static_cast<std::size_t>(size)};
  }

  /// An element of a list of integers. The position is not checked.
  Index operator[](Index position) const;

  const void* data = nullptr;
  DType dtype = DType::int64;
  Index size = 0;
  Index byte_stride = 0;

 private:
  void expect(DType wanted) const;
};

}  // namespace ricci::sparse
