#pragma once

#include <cstddef>
#include <string>

namespace ricci::test {

/// The UTF-8 of a CJK ideograph, of which some 20,000 stand in a row.
inline std::string wide_label(std::size_t number) {
  const std::size_t code = 0x4E00 + number;
  return {static_cast<char>(0xE0U | (code >> 12U)),
          static_cast<char>(0x80U | ((code >> 6U) & 0x3FU)),
          static_cast<char>(0x80U | (code & 0x3FU))};
}

/// The pattern of a product of `count` matrices, with an implicit output.
inline std::string chain_pattern(std::size_t count) {
  std::string pattern;
  for (std::size_t i = 0; i < count; ++i) pattern += wide_label(i) + wide_label(i + 1) + ",";
  pattern.pop_back();
  return pattern;
}

}  // namespace ricci::test
