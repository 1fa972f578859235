#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/tensor/foreign.hpp>

namespace ricci::sparse {

/// Anything that a verb can read, but for a number and a `SparseTensor`.
template <class X>
concept DenseReadable = !std::is_same_v<X, SparseTensor> && !Element<X> && Readable<X>;

/// A dense tensor of any type, erased as it is passed.
struct DenseOperand : Operand {
  template <DenseReadable X>
  DenseOperand(const X& x) : Operand(ricci::as_operand(x)) {}
  DenseOperand(const void* first, const Layout& strided) : Operand{first, strided} {}
};

/// The same for a tensor that is written.
struct DenseOutput : Output {
  template <Writable X>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload)
  DenseOutput(X&& x) : Output(ricci::as_output(std::forward<X>(x))) {}
  DenseOutput(void* first, const Layout& strided) : Output{first, strided} {}
};

/// A borrowed list of indices or values with its type erased, at any stride and alignment.
struct ArrayView {
  ArrayView() = default;
  ArrayView(const void* first, DType type, Index count)
      : data(first), dtype(type), size(count), byte_stride(size_of(type)) {}
  template <Element T>
  ArrayView(const T* first, Index count) : ArrayView(first, dtype_of<T>, count) {}

  /// Of a `std::vector`, `std::array`, `std::span` or the like.
  template <class Range>
    requires(!Readable<Range> && requires(const Range& range) { std::span(range); })
  ArrayView(const Range& range)
      : ArrayView(std::span(range).data(), static_cast<Index>(std::span(range).size())) {}

  /// Of a dense operand. Throws `Error` unless it has rank 1 and is not conjugated.
  ArrayView(const Operand& vector);
  template <DenseReadable X>
  ArrayView(const X& vector) : ArrayView(ricci::as_operand(vector)) {}

  // These two throw `Error` unless the residence is plain.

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
  Residence residence = {};

 private:
  void expect(DType wanted) const;
};

}  // namespace ricci::sparse
