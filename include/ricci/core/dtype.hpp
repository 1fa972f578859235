#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include <ricci/core/half.hpp>

namespace ricci {

/// An element type as a value.
enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

inline constexpr std::size_t dtype_count = 15;

/// The families of dtypes, in the order in which they promote.
enum class Kind : std::uint8_t { boolean, unsigned_integer, signed_integer, real, complex };

namespace detail {

struct DTypeFacts {
  std::string_view name;
  Kind kind;
  std::int64_t size;
};

inline constexpr DTypeFacts dtype_facts[dtype_count] = {
    {"bool", Kind::boolean, 1},
    {"int8", Kind::signed_integer, 1},
    {"int16", Kind::signed_integer, 2},
    {"int32", Kind::signed_integer, 4},
    {"int64", Kind::signed_integer, 8},
    {"uint8", Kind::unsigned_integer, 1},
    {"uint16", Kind::unsigned_integer, 2},
    {"uint32", Kind::unsigned_integer, 4},
    {"uint64", Kind::unsigned_integer, 8},
    {"float16", Kind::real, 2},
    {"bfloat16", Kind::real, 2},
    {"float32", Kind::real, 4},
    {"float64", Kind::real, 8},
    {"complex64", Kind::complex, 8},
    {"complex128", Kind::complex, 16},
};

}  // namespace detail

/// NumPy's name for the dtype.
constexpr std::string_view name_of(DType dtype) {
  return detail::dtype_facts[static_cast<std::size_t>(dtype)].name;
}
constexpr Kind kind_of(DType dtype) {
  return detail::dtype_facts[static_cast<std::size_t>(dtype)].kind;
}
/// Bytes in one element.
constexpr std::int64_t size_of(DType dtype) {
  return detail::dtype_facts[static_cast<std::size_t>(dtype)].size;
}

/// Calls `visitor(std::type_identity<T>{})` with the C++ type of `dtype`.
template <class Visitor>
constexpr decltype(auto) visit(DType dtype, Visitor visitor) {
  switch (dtype) {
    case DType::boolean: return visitor(std::type_identity<bool>{});
    case DType::int8: return visitor(std::type_identity<std::int8_t>{});
    case DType::int16: return visitor(std::type_identity<std::int16_t>{});
    case DType::int32: return visitor(std::type_identity<std::int32_t>{});
    case DType::int64: return visitor(std::type_identity<std::int64_t>{});
    case DType::uint8: return visitor(std::type_identity<std::uint8_t>{});
    case DType::uint16: return visitor(std::type_identity<std::uint16_t>{});
    case DType::uint32: return visitor(std::type_identity<std::uint32_t>{});
    case DType::uint64: return visitor(std::type_identity<std::uint64_t>{});
    case DType::float16: return visitor(std::type_identity<float16>{});
    case DType::bfloat16: return visitor(std::type_identity<bfloat16>{});
    case DType::float32: return visitor(std::type_identity<float>{});
    case DType::float64: return visitor(std::type_identity<double>{});
    case DType::complex64: return visitor(std::type_identity<std::complex<float>>{});
    case DType::complex128: break;
  }
  return visitor(std::type_identity<std::complex<double>>{});
}

namespace detail {

/// The narrowest dtype of a kind with at least `size` bytes, or the widest of that kind.
constexpr DType dtype_with(Kind kind, std::int64_t size) {
  DType found = DType::boolean;
  for (std::size_t i = 0; i < dtype_count; ++i) {
    if (dtype_facts[i].kind != kind) continue;
    found = static_cast<DType>(i);
    if (dtype_facts[i].size >= size) break;
  }
  return found;
}

template <class T>
inline constexpr bool is_complex =
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

template <class T>
inline constexpr bool is_half = std::is_same_v<T, float16> || std::is_same_v<T, bfloat16>;

template <class T>
constexpr DType find_dtype() {
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (std::is_same_v<T, bfloat16>) return DType::bfloat16;
  if (is_complex<T>) return dtype_with(Kind::complex, sizeof(T));
  if (!std::is_integral_v<T>) return dtype_with(Kind::real, sizeof(T));
  return dtype_with(std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(T));
}

template <std::size_t N, class First, class... Rest>
struct Nth : Nth<N - 1, Rest...> {};
template <class First, class... Rest>
struct Nth<0, First, Rest...> : std::type_identity<First> {};

}  // namespace detail

/// A C++ type that has a dtype.
template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) ||
                  detail::is_half<std::remove_cv_t<T>> || detail::is_complex<std::remove_cv_t<T>>;

/// The dtype of a C++ type, whatever its `const`.
template <Element T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

/// The C++ type of a dtype.
template <DType D>
using TypeOf = typename detail::Nth<static_cast<std::size_t>(D), bool, std::int8_t, std::int16_t,
                                    std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                                    std::uint32_t, std::uint64_t, float16, bfloat16, float, double,
                                    std::complex<float>, std::complex<double>>::type;

/// NumPy's promotion over all the dtypes at once, which unlike a pairwise fold has no order.
/// bfloat16 promotes as float16 does, and the two together give float32.
constexpr DType promote(std::span<const DType> dtypes) {
  const auto larger = [](std::int64_t a, std::int64_t b) { return a > b ? a : b; };
  Kind kind = Kind::boolean;
  std::int64_t widest[5] = {};
  bool has_float16 = false;
  bool has_bfloat16 = false;
  for (const DType dtype : dtypes) {
    if (kind_of(dtype) > kind) kind = kind_of(dtype);
    std::int64_t& size = widest[static_cast<std::size_t>(kind_of(dtype))];
    size = larger(size, size_of(dtype));
    has_float16 = has_float16 || dtype == DType::float16;
    has_bfloat16 = has_bfloat16 || dtype == DType::bfloat16;
  }
  const auto [bool_size, unsigned_size, signed_size, real_size, complex_size] = widest;
  if (kind <= Kind::unsigned_integer) return detail::dtype_with(kind, unsigned_size);
  if (kind == Kind::signed_integer) {
    if (unsigned_size == 8) return DType::float64;
    return detail::dtype_with(kind, larger(signed_size, 2 * unsigned_size));
  }
  const std::int64_t part = larger(real_size, 2 * larger(signed_size, unsigned_size));
  if (kind == Kind::complex) return detail::dtype_with(kind, larger(complex_size, 2 * part));
  if (part == 2 && has_bfloat16) return has_float16 ? DType::float32 : DType::bfloat16;
  return detail::dtype_with(kind, part);
}

}  // namespace ricci
