#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <ricci/core/context.hpp>
#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/buffer.hpp>

namespace ricci {

template <Element T>
class HostAccess;

/// Whether the holder of a guard or a loan may change the elements.
enum class Intent : std::uint8_t { read, write };

/// A handle for one call, which leaves its copies as `copies` says.
template <class Handle>
struct WithCopies {
  Handle handle;
  Copies copies;

  operator Operand() const {
    Operand operand = handle;
    operand.residence.copies = copies;
    return operand;
  }
  operator Output() const {
    Handle writable = handle;
    Output output = writable;
    output.residence.copies = copies;
    return output;
  }
};

/// A shared handle to a row-major tensor whose rank, dtype and device are values. Copies of the
/// handle share the elements, which live until the last one goes.
///
/// The elements may have a copy on each device. A call makes the one that it needs, and a write
/// leaves no stale one. Whatever uses the elements first waits for the tasks that it must follow,
/// and throws the error of one that has failed to write them. A `context` gives such a wait its
/// monitor, and a transfer its stream.
class AnyTensor {
 public:
  /// A null handle, like one that has been moved from. All but `is_null` throw `Error` on it.
  AnyTensor() = default;

  /// Zero-filled. Throws `Error` for a negative extent, a size that overflows, a rank past 64, or
  /// a GPU that is absent or full.
  AnyTensor(DType dtype, std::span<const Index> extents, Device device = {});
  AnyTensor(DType dtype, std::initializer_list<Index> extents, Device device = {})
      : AnyTensor(dtype, std::span(extents.begin(), extents.size()), device) {}

  /// With unwritten elements. A GPU gives them no memory before their first use. The `allocator` of
  /// a tensor on the host must outlive every handle.
  AnyTensor(Uninitialized tag, DType dtype, std::span<const Index> extents,
            Allocator* allocator = nullptr, Device device = {});

  /// Copies the elements of a `Tensor`, a `View` or any other operand, a sparse one too: on the
  /// device where they live, or to the one that is named.
  explicit AnyTensor(const Operand& source);
  AnyTensor(const Operand& source, Device device, const Context& context = {});

  /// A handle whose copy on `device` is the caller's row-major memory, as it will be after the work
  /// that is in `stream`. `owner` is kept until the last handle and task have gone. After a write
  /// on another device that memory is stale, until the tensor is placed or guarded there.
  static AnyTensor wrap(void* data, DType dtype, std::span<const Index> extents, Device device = {},
                        std::shared_ptr<const void> owner = nullptr, void* stream = nullptr);

  /// A handle to a copy of the elements, on the same device.
  AnyTensor clone() const;

  bool is_null() const { return storage_ == nullptr; }
  DType dtype() const;
  /// Where it lives, and so where calls on it run: where it was made, or last placed, moved or
  /// computed. It counts the tasks that are submitted, without waiting for them.
  Device device() const;
  std::size_t rank() const { return extents().size(); }
  std::span<const Index> extents() const;
  /// Throws `Error` for an axis past the rank.
  Index extent(std::size_t axis) const;
  Index size() const;

  /// Makes it live on a device, with a valid copy there. `Copies::move` discards the others. Throws
  /// `Error` for `temporary` and `drop`, and if there is no room.
  void place(Device device, Copies copies = Copies::keep, const Context& context = {}) const;
  /// Lets go of the copy on a device, if there is one. Throws `Error` for the only one.
  void discard(Device device, const Context& context = {}) const;
  /// Lets go of every copy, and of any error. It has no values until it is written.
  void discard_all(const Context& context = {}) const;
  /// The devices that hold a valid copy once its tasks are over, the host first.
  std::vector<Device> copies(const Context& context = {}) const;
  /// Waits for all work on it, in tasks and in streams.
  void wait(const Context& context = {}) const;

  /// As an operand or an output: `einsum("ij,jk", a.with(Copies::move), b)`.
  WithCopies<AnyTensor> with(Copies copies) const { return {*this, copies}; }

  /// The host's way to the elements. Throws `DTypeError` unless `T` has the tensor's dtype.
  template <Element T>
  HostAccess<const T> read(const Context& context = {}) const {
    return {*this, guard_as(dtype_of<T>, Intent::read, context)};
  }
  template <Element T>
  HostAccess<T> write(const Context& context = {}) {
    return {*this, guard_as(dtype_of<T>, Intent::write, context)};
  }
  /// The same without a type: the address of the elements, which is their guard too.
  std::shared_ptr<void> guard(Intent intent, const Context& context = {}) const;

  /// The address of the copy on a device, for another library, ready for work in the context's
  /// stream. While the pointer lives that copy stays, and every write reaches it. Unlike a guard it
  /// holds no task back, so the borrower must keep clear of tasks that are not over.
  std::shared_ptr<void> lend(Device device, Intent intent, const Context& context = {}) const;

  /// These borrow the handle's elements. Only a `Hold` may follow their addresses.
  operator Operand() const;
  operator Output() &;

 private:
  template <Element T>
  friend class HostAccess;

  detail::Storage& storage() const;
  std::shared_ptr<void> guard_as(DType wanted, Intent intent, const Context& context) const;
  Index offset_of(std::span<const Index> indices) const;

  std::shared_ptr<detail::Storage> storage_;
};

/// A guard on the elements of an `AnyTensor`. While it lives they stay valid on the host, in
/// row-major order, whatever becomes of the handle, and calls on any device see and update them as
/// they would a `Tensor`. A task that conflicts with it does not start before it has gone.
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

  HostAccess(AnyTensor tensor, std::shared_ptr<void> guard)
      : tensor_(std::move(tensor)),
        guard_(std::move(guard)),
        data_(static_cast<T*>(guard_.get())),
        size_(tensor_.size()) {}

  AnyTensor tensor_;
  std::shared_ptr<void> guard_;
  T* data_;
  Index size_;
};

}  // namespace ricci
