#pragma once

// What the unaries, joins and reducers mean: the dtypes of their results, and their values.

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/operator_kinds.hpp>

namespace ricci {

/// The dtype of a complex number's parts. Any other stays as it is.
constexpr DType real_dtype(DType dtype) {
  if (kind_of(dtype) != Kind::complex) return dtype;
  return dtype == DType::complex64 ? DType::float32 : DType::float64;
}

// The rules below are NumPy's, and give nothing for a dtype that the operator does not take. They
// apply to each operand alone, and the results then promote to the call's compute dtype.

constexpr std::optional<DType> result_dtype(Unary unary, DType operand) {
  const Kind kind = kind_of(operand);
  if (unary == Unary::abs) return real_dtype(operand);
  if (kind == Kind::boolean && (unary == Unary::neg || unary == Unary::sign)) return std::nullopt;
  if (kind == Kind::complex) {
    const bool orders = unary >= Unary::relu && unary <= Unary::round;
    if (orders || unary >= Unary::expm1) return std::nullopt;
  }
  if (unary <= Unary::round || kind >= Kind::real) return operand;
  const DType with_half[] = {operand, DType::float16};
  return promote(with_half);
}

/// `operands` is the promotion of what the unaries give.
constexpr std::optional<DType> result_dtype(Join join, DType operands) {
  if (join >= Join::min && kind_of(operands) == Kind::complex) return std::nullopt;
  return operands;
}

/// As in einops, this holds only if the pattern drops a label, which may have an extent of 1.
constexpr std::optional<DType> result_dtype(Reducer reducer, DType operand) {
  const Kind kind = kind_of(operand);
  switch (reducer) {
    case Reducer::sum:
    case Reducer::prod:
      if (kind >= Kind::real) return operand;
      return kind == Kind::unsigned_integer ? DType::uint64 : DType::int64;
    case Reducer::mean: return kind >= Kind::real ? std::optional(operand) : std::nullopt;
    case Reducer::min:
    case Reducer::max: return result_dtype(Join::min, operand);
    case Reducer::any:
    case Reducer::all: return DType::boolean;
    default: return kind >= Kind::real ? real_dtype(operand) : DType::float64;
  }
}

/// How a reducer joins its terms.
constexpr Join join_of(Reducer reducer) {
  switch (reducer) {
    case Reducer::prod: return Join::multiply;
    case Reducer::min:
    case Reducer::all: return Join::min;
    case Reducer::max:
    case Reducer::any:
    case Reducer::norm_max: return Join::max;
    default: return Join::add;
  }
}

/// Whether the terms are the magnitudes of the elements.
constexpr bool is_norm(Reducer reducer) { return reducer >= Reducer::norm1; }

// Below, `T` is bool, an integer, float, double or complex: halves are computed in float. All that
// needs no function of <cmath> works in constant expressions.

/// Integers wrap, bool adds as "or", and NaN propagates through `min` and `max`.
template <Join J, class T>
constexpr T apply_join(T a, T b) {
  if constexpr (J == Join::min) {
    return a < b || a != a ? a : b;  // NOLINT(misc-redundant-expression): true of NaN.
  } else if constexpr (J == Join::max) {
    return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
  } else if constexpr (std::is_integral_v<T>) {
    const std::uint64_t x = static_cast<std::make_unsigned_t<decltype(+a)>>(+a);
    const std::uint64_t y = static_cast<std::make_unsigned_t<decltype(+b)>>(+b);
    return static_cast<T>(J == Join::add ? x + y : x * y);
  } else if constexpr (J == Join::add) {
    return a + b;
  } else if constexpr (detail::is_complex<T>) {
    // std::complex's own product calls into the run-time library to repair infinities.
    return {(a.real() * b.real()) - (a.imag() * b.imag()),
            (a.real() * b.imag()) + (a.imag() * b.real())};
  } else {
    return a * b;
  }
}

/// `T` is a type that the unary takes without promoting it. `abs` of a complex number is real.
template <Unary U, class T>
constexpr auto apply_unary(T x) {
  using enum Unary;
  constexpr bool complex = detail::is_complex<T>;
  constexpr bool whole = std::is_integral_v<T>;
  constexpr T zero{};
  constexpr T one(1);
  // clang-format off
  if constexpr (U == conj && complex) return T(x.real(), -x.imag());
  else if constexpr (U == identity || U == conj || (whole && U >= floor)) return x;
  else if constexpr (U == neg && whole) return static_cast<T>(0 - static_cast<std::uint64_t>(x));
  else if constexpr (U == neg) return -x;
  else if constexpr (U == abs && complex) return std::abs(x);
  else if constexpr (U == abs) return x == zero ? zero : x > zero ? x : apply_unary<neg>(x);
  else if constexpr (U == square) return apply_join<Join::multiply>(x, x);
  else if constexpr (U == sign && complex) return x == zero ? zero : x / std::abs(x);
  else if constexpr (U == sign) return x > zero ? one : x >= zero ? zero : x <= zero ? T(-1) : x;
  else if constexpr (U == relu) return apply_join<Join::max>(x, zero);
  else if constexpr (U == floor) return std::floor(x);
  else if constexpr (U == ceil) return std::ceil(x);
  else if constexpr (U == trunc) return std::trunc(x);
  else if constexpr (U == round) return std::nearbyint(x);
  else if constexpr (U == sqrt) return std::sqrt(x);
  else if constexpr (U == rsqrt) return one / std::sqrt(x);
  else if constexpr (U == reciprocal) return one / x;
  else if constexpr (U == exp) return std::exp(x);
  else if constexpr (U == log) return std::log(x);
  else if constexpr (U == sin) return std::sin(x);
  else if constexpr (U == cos) return std::cos(x);
  else if constexpr (U == tan) return std::tan(x);
  else if constexpr (U == asin) return std::asin(x);
  else if constexpr (U == acos) return std::acos(x);
  else if constexpr (U == atan) return std::atan(x);
  else if constexpr (U == sinh) return std::sinh(x);
  else if constexpr (U == cosh) return std::cosh(x);
  else if constexpr (U == tanh) return std::tanh(x);
  else if constexpr (U == asinh) return std::asinh(x);
  else if constexpr (U == acosh) return std::acosh(x);
  else if constexpr (U == atanh) return std::atanh(x);
  else if constexpr (U == swish) return x * apply_unary<sigmoid>(x);
  else if constexpr (U == expm1) return std::expm1(x);
  else if constexpr (U == log1p) return std::log1p(x);
  else if constexpr (U == erf) return std::erf(x);
  else if constexpr (U == gelu) return x / 2 * std::erfc(x * T(-0.70710678118654752));
  else if constexpr (U == softsign) return x / (one + apply_unary<abs>(x));
  else if constexpr (U == mish) return x * std::tanh(apply_unary<softplus>(x));
  // The last two keep their exponentials below 1, so that nothing overflows.
  else if constexpr (U == softplus) return apply_unary<relu>(x) + std::log1p(std::exp(-std::abs(x)));
  else {
    const T small = std::exp(std::real(x) < 0 ? x : -x);
    return (std::real(x) < 0 ? small : one) / (one + small);
  }
  // clang-format on
}

/// The value that changes nothing in a join.
template <Join J, class T>
constexpr T neutral() {
  using Limits = std::numeric_limits<T>;
  if constexpr (J == Join::add || J == Join::multiply) {
    return T(J == Join::add ? 0 : 1);
  } else if constexpr (Limits::has_infinity) {
    return J == Join::min ? Limits::infinity() : -Limits::infinity();
  } else {
    return J == Join::min ? Limits::max() : Limits::lowest();
  }
}

/// A reduction that takes its elements one by one, and computes in `T`.
template <Reducer R, class T>
class Reduction {
 public:
  /// For a norm the element is a `T` or a complex number, for `any` and `all` it is of any type,
  /// and otherwise it is a `T`.
  template <class Number>
  constexpr void add(Number element) {
    ++count_;
    if constexpr (R == Reducer::any || R == Reducer::all) {
      total_ = apply_join<join_of(R)>(total_, static_cast<T>(element != Number{}));
    } else if constexpr (R == Reducer::norm2) {
      const auto magnitude = static_cast<T>(apply_unary<Unary::abs>(element));
      // hypot would let an infinity hide a NaN.
      const T plain = total_ + magnitude;
      total_ = std::isnan(plain) ? plain : std::hypot(total_, magnitude);
    } else if constexpr (is_norm(R)) {
      total_ = apply_join<join_of(R)>(total_, static_cast<T>(apply_unary<Unary::abs>(element)));
    } else {
      total_ = apply_join<join_of(R)>(total_, element);
    }
  }

  constexpr T result() const {
    if constexpr (R == Reducer::mean) {
      return total_ / static_cast<TypeOf<real_dtype(dtype_of<T>)>>(count_);
    } else {
      return total_;
    }
  }

 private:
  T total_ = R == Reducer::all ? T(1) : R >= Reducer::any ? T(0) : neutral<join_of(R), T>();
  Index count_ = 0;
};

}  // namespace ricci
