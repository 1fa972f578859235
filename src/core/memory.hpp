#pragma once

#include <cstddef>
#include <cstdint>

namespace ricci {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;

/// The machine's memory in bytes.
std::size_t physical_memory();

/// The least multiple of `unit` that is at least `bytes`.
constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// The first multiple of `alignment` at or after `address`.
inline std::byte* align_up(std::byte* address, std::size_t alignment) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  return address + (round_up(number, alignment) - number);
}

}  // namespace ricci
