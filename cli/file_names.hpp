#pragma once

// What the command makes of the name of a file.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/io/files.hpp>

namespace ricci::cli {

/// In any letter case. `extension` is in lower case.
bool has_extension(std::string_view path, std::string_view extension);

/// Of a tensor's file: the extensions .mtx and .tns mean text, and any other .npy.
inline FileFormat format_of(const std::filesystem::path& path) {
  return file_format_of(path).value_or(FileFormat::npy);
}

/// Whether what stands in a pattern's place is the path of a network. No pattern can look like one.
bool names_network(const std::string& pattern);

/// The files of a network's tensors: the operands, or all that one name with `{}` stands for.
std::vector<std::string> tensor_files(const std::vector<std::string>& operands,
                                      std::size_t tensors);

}  // namespace ricci::cli
