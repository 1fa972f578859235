#pragma once

#include <string>
#include <string_view>

namespace ricci::test {

/// A .npy file with exactly this dictionary, and no padding.
inline std::string npy_bytes(std::string_view dictionary, std::string_view elements,
                             char version = 1) {
  std::string file = std::string("\x93NUMPY") + version + '\0';
  for (int i = 0; i < (version == 1 ? 2 : 4); ++i) {
    file += static_cast<char>(dictionary.size() >> (8 * i));
  }
  return file.append(dictionary).append(elements);
}

}  // namespace ricci::test
