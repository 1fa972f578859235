#pragma once

#include <cstddef>
#include <string_view>

namespace ricci::notation {

struct Character {
  char32_t code = 0;
  /// In bytes; 0 where the text is not well-formed.
  std::size_t size = 0;
};

/// The character that starts at byte `at`. Overlong forms, surrogates and codes past U+10FFFF are
/// malformed.
constexpr Character decode(std::string_view text, std::size_t at) {
  const auto lead = static_cast<unsigned char>(text[at]);
  if (lead < 0x80U) return {lead, 1};
  if (lead < 0xC0U || lead > 0xF4U) return {};

  const std::size_t size = 2U + (lead >= 0xE0U ? 1U : 0U) + (lead >= 0xF0U ? 1U : 0U);
  if (size > text.size() - at) return {};
  char32_t code = lead & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    const auto next = static_cast<unsigned char>(text[at + i]);
    if ((next & 0xC0U) != 0x80U) return {};
    code = (code << 6U) | (next & 0x3FU);
  }
  constexpr char32_t least[] = {0x80, 0x800, 0x1'0000};
  if (code < least[size - 2] || code > 0x10'FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, size};
}

}  // namespace ricci::notation
