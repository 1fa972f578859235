#pragma once

#include <complex>
#include <type_traits>
#include <utility>

#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/adapter.hpp>

namespace ricci {

/// An operand that is read as its complex conjugate. `X` is a reference, or a temporary's type.
template <class X>
struct Conjugated {
  X operand;

  operator Operand() const {
    Operand erased = ricci::as_operand(operand);
    if (kind_of(erased.layout.dtype) == Kind::complex) erased.conjugate = !erased.conjugate;
    return erased;
  }
};

/// The complex conjugate of an operand, applied as a verb reads it: nothing is copied. It refers to
/// a named operand and takes over a temporary. Real operands are unchanged.
template <class X>
  requires(Readable<std::remove_cvref_t<X>> && !Element<std::remove_cvref_t<X>>)
constexpr Conjugated<X> conj(X&& operand) {
  return {std::forward<X>(operand)};
}

template <Element T>
constexpr T conj(T number) {
  if constexpr (detail::is_complex<T>) {
    return {number.real(), -number.imag()};
  } else {
    return number;
  }
}

/// The view holds the elements as they are stored; `is_conjugated` says how to read them.
template <class X>
  requires Typed<std::remove_cvref_t<X>>
struct Adapter<Conjugated<X>> {
  static constexpr auto view(const Conjugated<X>& conjugated) {
    const auto stored = Adapter<std::remove_cvref_t<X>>::view(std::as_const(conjugated.operand));
    return read_only(stored);
  }

 private:
  template <class T, Index... E>
  static constexpr View<const T, E...> read_only(const View<T, E...>& stored) {
    return {stored.data(), stored.extents(), stored.strides()};
  }
};

namespace detail {

template <class X>
inline constexpr bool is_conjugated = false;
template <class X>
inline constexpr bool is_conjugated<Conjugated<X>> = !is_conjugated<std::remove_cvref_t<X>>;

template <class X>
inline constexpr bool may_be_sparse<Conjugated<X>> = may_be_sparse<std::remove_cvref_t<X>>;

}  // namespace detail
}  // namespace ricci
