#pragma once

// The solvers' two element types, double and Complex, under one set of names.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <ricci/core/operand.hpp>

namespace ricci::linalg::solvers {

using Complex = std::complex<double>;

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();

inline bool is_complex(DType dtype) { return kind_of(dtype) == Kind::complex; }

/// Calls `visitor(std::type_identity<T>{})` with the type in which `dtype` is computed.
template <class Visitor>
decltype(auto) visit_field(DType dtype, Visitor visitor) {
  if (is_complex(dtype)) return visitor(std::type_identity<Complex>{});
  return visitor(std::type_identity<double>{});
}

inline double conjugated(double x) { return x; }
inline Complex conjugated(Complex x) { return std::conj(x); }

/// Within a factor of 1.5 of the absolute value, and cheaper.
inline double magnitude(double x) { return std::abs(x); }
inline double magnitude(Complex x) { return std::max(std::abs(x.real()), std::abs(x.imag())); }

inline bool is_finite(double x) { return std::isfinite(x); }
inline bool is_finite(Complex x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }

/// `x / |x|`, and 1 for 0.
template <class T>
T phase(T x) {
  return x == T{} ? T{1} : x / std::abs(x);
}

/// `x * 2^exponent`, which is exact unless it leaves the range.
inline double times_two_to(double x, int exponent) {
  if (exponent < -1022 || exponent > 1023) return std::ldexp(x, exponent);
  return x * std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}
inline Complex times_two_to(Complex x, int exponent) {
  return {times_two_to(x.real(), exponent), times_two_to(x.imag(), exponent)};
}

/// A fixed sequence in [-1, 1) that has nothing to do with any matrix: SplitMix64 of the position.
inline double noise(Index position) {
  std::uint64_t bits = (static_cast<std::uint64_t>(position) + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return (static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-52) - 1;
}

}  // namespace ricci::linalg::solvers
