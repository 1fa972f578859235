#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include <ricci/core/dtype.hpp>
#include <ricci/io/matrix_market.hpp>

namespace ricci::io {

/// Calls `visitor(std::type_identity<T>{})` with the type of a `text_dtype`. For both kinds of
/// integer that is `uint64_t`, whose negation wraps.
template <class Visitor>
decltype(auto) visit_text_value(DType dtype, Visitor visitor) {
  if (dtype == DType::float64) return visitor(std::type_identity<double>{});
  if (dtype == DType::complex128) return visitor(std::type_identity<std::complex<double>>{});
  return visitor(std::type_identity<std::uint64_t>{});
}

/// The element across the diagonal.
template <class T>
T mirror_image(T value, Symmetry symmetry) {
  if (symmetry == Symmetry::skew_symmetric) return -value;
  if constexpr (detail::is_complex<T>) {
    if (symmetry == Symmetry::hermitian) return std::conj(value);
  }
  return value;
}

/// Whether the dtype cannot hold the negative of this value.
template <class T>
bool has_no_negative(T value, DType dtype) {
  if constexpr (std::is_integral_v<T>) {
    return dtype == DType::uint64 ? value != 0 : value == std::uint64_t{1} << 63;
  }
  return false;
}

/// How far below the diagonal the listed triangle starts.
inline Index first_depth(Symmetry symmetry) { return symmetry == Symmetry::skew_symmetric ? 1 : 0; }

}  // namespace ricci::io
