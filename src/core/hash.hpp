#pragma once

#include <bit>
#include <cstdint>

namespace ricci {

/// Adds a value to a hash.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  // 2^64 over the golden ratio: a product with it spreads a few changed bits over the upper ones.
  constexpr std::uint64_t spread = 0x9E37'79B9'7F4A'7C15U;
  return (std::rotl(hash, 23) ^ value) * spread;
}

}  // namespace ricci
