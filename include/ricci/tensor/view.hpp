#pragma once

#include <array>
#include <cassert>
#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>

#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/extents.hpp>

namespace ricci {

template <Element T, Index... E>
class Tensor;

namespace detail {

/// Fills an empty layout from strides that count elements. Throws `Error` if they overflow as
/// bytes.
void fill_layout(Layout& layout, DType dtype, std::span<const Index> extents,
                 std::span<const Index> strides);

}  // namespace detail

/// Borrowed elements under any strides, which count elements and may be negative or zero.
/// Like a pointer, it is cheap to copy, and only a const `T` makes it read-only.
template <Element T, Index... E>
class View {
  template <class U, Index... F>
  static constexpr bool can_view = std::is_convertible_v<U (*)[], T (*)[]> &&
                                   detail::shape_converts<Extents<F...>, Extents<E...>>();

 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using extents_type = Extents<E...>;
  using Strides = std::array<Index, sizeof...(E)>;

  /// `data` is the element at index zero.
  constexpr View(T* data, const extents_type& extents, const Strides& strides)
      : data_(data), extents_(extents), strides_(strides) {}

  /// Row-major.
  constexpr View(T* data, const extents_type& extents)
      : View(data, extents, extents.row_major_strides()) {}

  /// Row-major, from the dynamic extents or from all of them.
  template <std::integral... N>
    requires(sizeof...(N) == extents_type::rank_dynamic() || sizeof...(N) == sizeof...(E))
  constexpr explicit View(T* data, N... extents) : View(data, extents_type(extents...)) {}

  /// A conversion may add const and forget static extents. A temporary tensor is refused.
  template <class U, Index... F>
    requires can_view<U, F...>
  constexpr View(const View<U, F...>& other)
      : View(other.data(), extents_type(other.extents().all()), other.strides()) {}
  template <class U, Index... F>
    requires can_view<U, F...>
  constexpr View(Tensor<U, F...>& tensor) : View(tensor.view()) {}
  template <class U, Index... F>
    requires can_view<const U, F...>
  constexpr View(const Tensor<U, F...>& tensor) : View(tensor.view()) {}
  template <class U, Index... F>
  View(const Tensor<U, F...>&&) = delete;

  static constexpr std::size_t rank() { return sizeof...(E); }
  static constexpr Index static_extent(std::size_t axis) {
    return extents_type::static_extent(axis);
  }
  constexpr const extents_type& extents() const { return extents_; }
  constexpr Index extent(std::size_t axis) const { return extents_.extent(axis); }
  constexpr Index size() const { return extents_.size(); }
  constexpr const Strides& strides() const { return strides_; }
  constexpr Index stride(std::size_t axis) const { return strides_[axis]; }
  constexpr T* data() const { return data_; }

  /// The indices are checked by `assert` only.
  template <std::integral... Indices>
    requires(sizeof...(Indices) == sizeof...(E))
  constexpr T& operator()(Indices... indices) const {
    [[maybe_unused]] std::size_t axis = 0;
    Index offset = 0;
    ((offset += offset_along(axis++, static_cast<Index>(indices))), ...);
    return data_[offset];
  }

  operator Operand() const { return erased<Operand>(); }
  operator Output() const
    requires(!std::is_const_v<T>)
  {
    return erased<Output>();
  }

 private:
  constexpr Index offset_along(std::size_t axis, Index index) const {
    assert(index >= 0 && index < extent(axis));
    return index * strides_[axis];
  }

  /// An initialiser list would first clear all the layout's spare room.
  template <class Erased>
  Erased erased() const {
    Erased whole;
    whole.data = data_;
    detail::fill_layout(whole.layout, dtype_of<T>, extents_.all(), strides_);
    return whole;
  }

  T* data_;
  [[no_unique_address]] extents_type extents_;
  Strides strides_;
};

template <class T, Index... E>
View(Tensor<T, E...>&) -> View<T, E...>;
template <class T, Index... E>
View(const Tensor<T, E...>&) -> View<const T, E...>;

}  // namespace ricci
