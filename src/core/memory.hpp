#pragma once

#include <cstddef>
#include <cstdint>

#include "core/rounding.hpp"

namespace ricci {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

/// The machine's memory in bytes.
std::size_t physical_memory();

/// What `used` bytes leave of a limit, and 0 if they exceed it.
constexpr std::size_t left_of(std::size_t limit, std::size_t used) {
  return used < limit ? limit - used : 0;
}

/// The first multiple of `alignment` at or after `address`.
inline std::byte* align_up(std::byte* address, std::size_t alignment) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  return address + (round_up(number, alignment) - number);
}

}  // namespace ricci
