#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>

#include <ricci/core/context.hpp>
#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/buffer.hpp>

namespace ricci {

template <Element T>
class HostAccess;

/// A shared handle to a row-major tensor whose rank, dtype and device are values. Copies of the
/// handle share the elements, which live until the last one goes.
class AnyTensor {
 public:
  /// A null handle, like one that has been moved from. All but `is_null` throw `Error` on it.
  AnyTensor() = default;

  /// Zero-filled. Throws `Error` for a negative extent, a size that overflows or a rank past 64.
  AnyTensor(DType dtype, std::span<const Index> extents);
  AnyTensor(DType dtype, std::initializer_list<Index> extents)
      : AnyTensor(dtype, std::span(extents.begin(), extents.size())) {}

  /// With unwritten elements. An `allocator` must outlive every handle.
  AnyTensor(Uninitialized tag, DType dtype, std::span<const Index> extents,
            Allocator* allocator = nullptr);

  /// Copies the elements of a `Tensor`, a `View` or any other operand, a sparse one too.
  explicit AnyTensor(const Operand& source);

  /// A handle to a copy of the elements.
  AnyTensor clone() const;

  bool is_null() const { return shared_ == nullptr; }
  DType dtype() const;
  Device device() const;
  std::size_t rank() const { return extents().size(); }
  std::span<const Index> extents() const;
  /// Throws `Error` for an axis past the rank.
  Index extent(std::size_t axis) const;
  Index size() const;

  /// The host's way to the elements. Throws `DTypeError` unless `T` has the tensor's dtype.
  template <Element T>
  HostAccess<const T> read() const {
    return {*this, static_cast<const T*>(host_data(dtype_of<T>))};
  }
  template <Element T>
  HostAccess<T> write() {
    return {*this, static_cast<T*>(host_data(dtype_of<T>))};
  }

  operator Operand() const;
  operator Output() &;

 private:
  template <Element T>
  friend class HostAccess;
  struct Shared;

  const Shared& shared() const;
  void* host_data(DType wanted) const;
  Index offset_of(std::span<const Index> indices) const;

  std::shared_ptr<Shared> shared_;
};

/// A guard on the elements of an `AnyTensor`. While it lives they stay valid on the host, in
/// row-major order, whatever becomes of the handle.
template <Element T>
class HostAccess {
 public:
  HostAccess(const HostAccess&) = delete;
  HostAccess& operator=(const HostAccess&) = delete;
  ~HostAccess() = default;

  T* data() const { return data_; }
  Index size() const { return size_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }

  /// By position in row-major order, unchecked.
  T& operator[](Index position) const { return data_[position]; }

  /// Throws `Error` unless there is one index for each axis, within its extent.
  template <std::integral... Indices>
  T& operator()(Indices... indices) const {
    const std::array<Index, sizeof...(Indices)> all = {static_cast<Index>(indices)...};
    return data_[tensor_.offset_of(all)];
  }

 private:
  friend AnyTensor;

  HostAccess(AnyTensor tensor, T* data)
      : tensor_(std::move(tensor)), data_(data), size_(tensor_.size()) {}

  AnyTensor tensor_;
  T* data_;
  Index size_;
};

}  // namespace ricci
