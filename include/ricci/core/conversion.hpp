#pragma once

// How one element changes its dtype, in plans and in inlined calls alike.

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <ricci/core/dtype.hpp>

namespace ricci::detail {

/// Rounds towards the neighbour with an odd last bit, so that rounding again, to a half, gives what
/// a single rounding would.
constexpr float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const auto rounded = static_cast<double>(nearest);
  const bool above = rounded > value;
  const bool below = rounded < value;
  if (!above && !below) return nearest;
  const std::uint32_t overshot = (value > 0 ? above : below) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - overshot) | 1U);
}

/// Defined for every value: a real number is truncated to 64 bits and then wraps, and a complex one
/// loses its imaginary part.
template <class To, class From>
constexpr To convert_element(From value) {
  if constexpr (is_half<From>) {
    return convert_element<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return To(value);
  } else if constexpr (is_complex<From>) {
    return convert_element<To>(value.real());
  } else if constexpr (is_complex<To>) {
    return To(convert_element<typename To::value_type>(value));
  } else if constexpr (is_half<To> && !std::is_same_v<From, float> && sizeof(From) >= 4) {
    return To(round_to_odd(static_cast<double>(value)));
  } else if constexpr (is_half<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (value >= 0x1p63 && value < 0x1p64)
      return static_cast<To>(static_cast<std::uint64_t>(value));
    const bool fits = value >= -0x1p63 && value < 0x1p63;
    return static_cast<To>(fits ? static_cast<std::int64_t>(value)
                                : std::numeric_limits<std::int64_t>::min());
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
}

}  // namespace ricci::detail
