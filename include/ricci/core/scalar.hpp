#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include <ricci/core/dtype.hpp>

namespace ricci {

/// A factor such as alpha, from a number of any dtype. 64-bit integers keep every bit.
class Scalar {
 public:
  template <Element T>
  constexpr Scalar(T number) {
    if constexpr (std::is_integral_v<T>) {
      value_ = static_cast<double>(number);
      bits_ = static_cast<std::uint64_t>(number);
      whole_ = true;
    } else {
      if constexpr (detail::is_complex<T>) {
        value_ = {number.real(), number.imag()};
      } else {
        value_ = static_cast<double>(number);
      }
      const double real = value_.real();
      if (value_.imag() == 0 && real >= -0x1p63 && real < 0x1p63) {
        const auto truncated = static_cast<std::int64_t>(real);
        bits_ = static_cast<std::uint64_t>(truncated);
        whole_ = static_cast<double>(truncated) == real;
      }
    }
  }

  constexpr std::complex<double> value() const { return value_; }
  constexpr bool is_zero() const { return value_ == 0.0; }
  constexpr bool is_one() const { return value_ == 1.0; }

  /// Whether a computation in `dtype` can use this factor without dropping a part of it.
  constexpr bool fits(DType dtype) const {
    if (kind_of(dtype) == Kind::complex) return true;
    if (kind_of(dtype) == Kind::real) return value_.imag() == 0;
    return kind_of(dtype) == Kind::boolean ? is_zero() || is_one() : whole_;
  }

  /// The factor as a `T` that it `fits`. Integers wrap.
  template <Element T>
  constexpr T as() const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(bits_);
    } else if constexpr (detail::is_complex<T>) {
      return T(value_);
    } else {
      return static_cast<T>(value_.real());
    }
  }

 private:
  std::complex<double> value_;
  std::uint64_t bits_ = 0;
  bool whole_ = false;
};

}  // namespace ricci
