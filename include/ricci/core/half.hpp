#pragma once

#include <bit>
#include <cstdint>

namespace ricci {

/// IEEE 754 binary16. A storage type: arithmetic goes through `float`.
struct float16 {
  std::uint16_t bits;

  constexpr float16() = default;

  /// Rounds to nearest, ties to even.
  constexpr float16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = wide & 0x7FFF'FFFFU;
    std::uint32_t narrow = 0x7E00U;
    if (magnitude < 0x3880'0000U) {
      // Subnormals are multiples of 2^-24, the spacing of floats near 0.5: the addition rounds.
      narrow = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F00'0000U;
    } else if (magnitude < 0x4780'0000U) {
      narrow = (magnitude - 0x3800'0000U + 0xFFFU + ((magnitude >> 13U) & 1U)) >> 13U;
    } else if (magnitude <= 0x7F80'0000U) {
      narrow = 0x7C00U;
    }
    bits = static_cast<std::uint16_t>(((wide >> 16U) & 0x8000U) | narrow);
  }

  constexpr operator float() const {
    const std::uint32_t magnitude = bits & 0x7FFFU;
    std::uint32_t wide = (magnitude << 13U) + (magnitude >= 0x7C00U ? 0x7000'0000U : 0x3800'0000U);
    if (magnitude < 0x0400U) {
      wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    }
    return std::bit_cast<float>(wide | ((bits & 0x8000U) << 16U));
  }
};

/// The upper half of a `float`. A storage type: arithmetic goes through `float`.
struct bfloat16 {
  std::uint16_t bits;

  constexpr bfloat16() = default;

  /// Rounds to nearest, ties to even.
  constexpr bfloat16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const bool nan = (wide & 0x7FFF'FFFFU) > 0x7F80'0000U;
    const std::uint32_t rounded = nan ? wide | 0x0040'0000U : wide + 0x7FFFU + ((wide >> 16U) & 1U);
    bits = static_cast<std::uint16_t>(rounded >> 16U);
  }

  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
};

}  // namespace ricci
