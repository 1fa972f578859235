#pragma once

#include <cstddef>
#include <string_view>

namespace ricci::notation {

/// A string literal as a template argument.
template <std::size_t Size>
struct Text {
  char bytes[Size];

  constexpr Text(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) bytes[i] = literal[i];
  }

  constexpr std::string_view view() const { return {bytes, Size - 1}; }
};

}  // namespace ricci::notation
