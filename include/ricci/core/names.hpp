#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace ricci {

/// The names of all values of an enumeration, in their order.
template <class Enum>
inline constexpr std::span<const std::string_view> names_of = {};

/// An enumeration whose values have names.
template <class Enum>
concept Named = !names_of<Enum>.empty();

/// The value as patterns and messages spell it.
template <Named Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of<Enum>[static_cast<std::size_t>(value)];
}

/// The first value of that name: `from_name<Unary>("exp")`.
template <Named Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t i = 0; i < names_of<Enum>.size(); ++i) {
    if (names_of<Enum>[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace ricci
