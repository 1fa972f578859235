#include "file_names.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "values.hpp"

namespace ricci::cli {
namespace {

/// Whether two names differ only in a number, and the first has the longer one: t10.npy, t2.npy.
bool counts_down(std::string_view first, std::string_view second) {
  const auto without_digits = [](std::string_view name) {
    std::string rest(name);
    std::erase_if(rest, [](char c) { return c >= '0' && c <= '9'; });
    return rest;
  };
  return first.size() > second.size() && without_digits(first) == without_digits(second);
}

}  // namespace

bool has_extension(std::string_view path, std::string_view extension) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return path.size() >= extension.size() &&
         std::ranges::equal(path.substr(path.size() - extension.size()), extension, {}, lower);
}

bool names_network(const std::string& pattern) {
  if (pattern.find('/') != std::string::npos) return true;
  return has_extension(pattern, ".json") && !has_extension(pattern, "...json");
}

std::vector<std::string> tensor_files(const std::vector<std::string>& operands,
                                      std::size_t tensors) {
  const std::size_t place = operands.size() == 1 ? operands[0].find("{}") : std::string::npos;
  if (place != std::string::npos) {
    std::vector<std::string> files(tensors, operands[0]);
    for (std::size_t i = 0; i < tensors; ++i) files[i].replace(place, 2, std::to_string(i));
    return files;
  }
  // Where the shapes are alike, the order that a shell gives `t*.npy` would pass unnoticed.
  const auto misplaced = std::ranges::adjacent_find(operands, counts_down);
  if (misplaced != operands.end() && std::ranges::is_sorted(operands)) {
    throw UsageError(fmt::format(
        "'{}' comes before '{}', as a shell sorts them. Give one name with {{}} for the numbers "
        "from 0, such as 't{{}}.npy', or list the files in the order of the network.",
        misplaced[0], misplaced[1]));
  }
  return operands;
}

}  // namespace ricci::cli
