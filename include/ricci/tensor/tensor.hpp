#pragma once

#include <cassert>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>

#include <ricci/core/context.hpp>
#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/buffer.hpp>
#include <ricci/tensor/extents.hpp>
#include <ricci/tensor/view.hpp>

namespace ricci {

/// A fully static tensor of up to this many bytes holds its elements in place: 16 x 16 doubles.
inline constexpr Index max_inline_bytes = 2048;

namespace detail {

[[noreturn]] void refuse_moved_from();
[[noreturn]] void refuse_value_count(std::span<const Index> extents, std::size_t count);

template <class T, Index Size>
class InlineStorage {
 public:
  constexpr InlineStorage(std::span<const Index> /*extents*/, Allocator* /*allocator*/) {
    // A constant may not hold indeterminate values.
    if (std::is_constant_evaluated()) fill_with_zeros();
  }

  constexpr T* data() { return elements_; }
  constexpr const T* data() const { return elements_; }
  constexpr void fill_with_zeros() {
    for (T& element : elements_) element = T{};
  }

 private:
  T elements_[Size > 0 ? Size : 1];
};

template <class T>
class HeapStorage {
 public:
  HeapStorage(std::span<const Index> extents, Allocator* allocator)
      : buffer_(dtype_of<T>, extents, allocator) {}

  T* data() { return static_cast<T*>(buffer_.data()); }
  const T* data() const { return static_cast<const T*>(buffer_.data()); }
  void fill_with_zeros() { buffer_.fill_with_zeros(); }

 private:
  Buffer buffer_;
};

}  // namespace detail

/// A row-major tensor on the host that owns its elements: a copy copies them. Small, fully static
/// tensors work in constant expressions. The others live on the heap, starting on a cache line;
/// once moved from, those may only be assigned to or destroyed.
template <Element T, Index... E>
class Tensor {
  static_assert(std::is_same_v<T, std::remove_cv_t<T>>,
                "ricci: make the Tensor const, not its element type");

 public:
  using element_type = T;
  using value_type = T;
  using extents_type = Extents<E...>;

  /// Whether the elements lie in the object itself.
  static constexpr bool is_inline = extents_type::rank_dynamic() == 0 &&
                                    extents_type().size() <= max_inline_bytes / Index{sizeof(T)};

  /// Zero-filled. Dynamic extents are 0.
  constexpr Tensor() : Tensor(extents_type()) {}

  /// Zero-filled, from the dynamic extents or from all of them.
  template <std::integral... N>
    requires(sizeof...(N) > 0 && std::is_constructible_v<extents_type, N...>)
  constexpr explicit Tensor(N... extents) : Tensor(extents_type(extents...)) {}

  constexpr explicit Tensor(const extents_type& extents) : Tensor(uninitialized, extents) {
    storage_.fill_with_zeros();
  }

  /// With unwritten elements. An `allocator` must outlive the tensor.
  constexpr Tensor(Uninitialized /*tag*/, const extents_type& extents,
                   Allocator* allocator = nullptr)
      : storage_(extents.all(), allocator), extents_(extents) {}

  /// From exactly `size()` values in row-major order; throws `Error` otherwise.
  static constexpr Tensor of(const extents_type& extents, std::initializer_list<T> values) {
    if (static_cast<Index>(values.size()) != extents.size()) {
      detail::refuse_value_count(extents.all(), values.size());
    }
    Tensor tensor(uninitialized, extents);
    T* element = tensor.data();
    for (const T& value : values) *element++ = value;
    return tensor;
  }
  static constexpr Tensor of(std::initializer_list<T> values)
    requires(extents_type::rank_dynamic() == 0)
  {
    return of(extents_type(), values);
  }

  static constexpr std::size_t rank() { return sizeof...(E); }
  static constexpr Index static_extent(std::size_t axis) {
    return extents_type::static_extent(axis);
  }
  constexpr const extents_type& extents() const { return extents_; }
  constexpr Index extent(std::size_t axis) const { return extents_.extent(axis); }
  constexpr Index size() const { return extents_.size(); }
  constexpr Index stride(std::size_t axis) const { return strides()[axis]; }

  constexpr T* data() { return storage_.data(); }
  constexpr const T* data() const { return storage_.data(); }
  constexpr T* begin() { return data(); }
  constexpr T* end() { return data() + size(); }
  constexpr const T* begin() const { return data(); }
  constexpr const T* end() const { return data() + size(); }

  /// Throws `Error` if the elements have been moved away, as every verb therefore does.
  constexpr View<T, E...> view() & { return view_at(data()); }
  constexpr View<const T, E...> view() const& { return view_at(data()); }
  void view() const&& = delete;

  /// The indices are checked by `assert` only.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == sizeof...(E))
  constexpr T& operator()(Indices... indices) {
    return data()[offset_of(indices...)];
  }
  template <std::integral... Indices>
    requires(sizeof...(Indices) == sizeof...(E))
  constexpr const T& operator()(Indices... indices) const {
    return data()[offset_of(indices...)];
  }

  /// A tensor of rank 0 converts to its element.
  constexpr operator T() const
    requires(sizeof...(E) == 0)
  {
    return *data();
  }

  operator Operand() const { return view(); }
  operator Output() & { return view(); }

  friend constexpr bool operator==(const Tensor& left, const Tensor& right) {
    if (left.extents_ != right.extents_) return false;
    const T* other = right.data();
    for (const T& element : left) {
      if (element != *other++) return false;
    }
    return true;
  }

 private:
  static constexpr auto static_strides = extents_type().row_major_strides();

  constexpr auto strides() const {
    return extents_type::rank_dynamic() == 0 ? static_strides : extents_.row_major_strides();
  }

  template <class... Indices>
  constexpr Index offset_of(Indices... indices) const {
    Index offset = 0;
    [[maybe_unused]] const auto descend = [&offset](Index extent, Index index) {
      assert(index >= 0 && index < extent);
      offset = (offset * extent) + index;
    };
    [[maybe_unused]] const auto all = extents_.all();
    [[maybe_unused]] std::size_t axis = 0;
    (descend(all[axis++], static_cast<Index>(indices)), ...);
    return offset;
  }

  template <class U>
  constexpr View<U, E...> view_at(U* elements) const {
    if constexpr (!is_inline) {
      if (elements == nullptr && size() > 0) detail::refuse_moved_from();
    }
    return {elements, extents_, strides()};
  }

  std::conditional_t<is_inline, detail::InlineStorage<T, extents_type().size()>,
                     detail::HeapStorage<T>>
      storage_;
  [[no_unique_address]] extents_type extents_;
};

}  // namespace ricci
