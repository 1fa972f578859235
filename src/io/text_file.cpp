#include "io/text_file.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

namespace ricci::io {
namespace {

/// The bytes of the blank that `text` starts with, or 0. Editors leave no-break spaces, byte-order
/// marks and DOS's end of file.
std::size_t leading_blank(std::string_view text) {
  const char first = text.front();
  if (first > ' ' && first <= '~') return 0;
  if (first == ' ' || first == '\t' || first == '\f' || first == '\v' || first == '\x1a') return 1;
  if (text.starts_with("\xc2\xa0")) return 2;
  return text.starts_with("\xef\xbb\xbf") ? 3 : 0;
}

void check_is_text(std::string_view bytes) {
  constexpr std::pair<std::string_view, std::string_view> signatures[] = {
      {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
      {"BZh", "it is compressed with bzip2; unpack it first"},
      {"\xfd\x37zXZ", "it is compressed with xz; unpack it first"},
      {"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
      {"PK\x03\x04", "it is a zip archive; unpack it first"},
      {"\x93NUMPY", "it is a .npy file"},
      {"\xff\xfe", "it is in UTF-16; save it as UTF-8"},
      {"\xfe\xff", "it is in UTF-16; save it as UTF-8"},
  };
  for (const auto& [signature, reason] : signatures) {
    if (bytes.starts_with(signature)) throw Error(std::string(reason));
  }
  constexpr std::size_t inspected = 256;
  if (bytes.substr(0, inspected).find('\0') != std::string_view::npos) {
    throw Error("it has NUL bytes, so it is binary or in UTF-16; save it as UTF-8 text");
  }
}

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : mapping_(map_file(open_regular_file(path), Access::read)) {
  check_is_text(text());
}

std::optional<std::string_view> Lines::next() {
  if (rest_.empty()) return std::nullopt;
  const std::string_view line(rest_.begin(), std::ranges::find_if(rest_, ends_line));
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
  ++number_;
  return line;
}

Index count_line_ends(std::string_view text) {
  if (text.empty()) return 0;
  // Counters of one byte let the compiler compare a whole vector at a time.
  constexpr std::size_t batch = 240;
  const auto ends_at = [data = text.data()](std::size_t i) {
    return static_cast<std::uint8_t>(int{data[i] == '\n'} |
                                     (int{data[i] == '\r'} & int{data[i + 1] != '\n'}));
  };
  Index count = ends_line(text.back()) ? 1 : 0;
  std::size_t start = 0;
  for (; start + batch < text.size(); start += batch) {
    std::uint8_t found = 0;
    for (std::size_t i = 0; i < batch; ++i) found += ends_at(start + i);
    count += found;
  }
  for (; start + 1 < text.size(); ++start) count += ends_at(start);
  return count;
}

std::string_view take_word(std::string_view& line) {
  while (!line.empty() && leading_blank(line) > 0) line.remove_prefix(leading_blank(line));
  const std::string_view start = line;
  while (!line.empty() && leading_blank(line) == 0) line.remove_prefix(1);
  return start.substr(0, start.size() - line.size());
}

std::string_view take_field(std::string_view& line) {
  const std::string_view word = take_word(line);
  if (!word.starts_with('%') && !word.starts_with('#')) return word;
  line = {};
  return {};
}

Index count_fields(std::string_view line) {
  Index count = 0;
  while (!take_field(line).empty()) ++count;
  return count;
}

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t longest_shown = 60;
  return fmt::format("{:?}{}", text.substr(0, longest_shown),
                     text.size() > longest_shown ? "..." : "");
}

void refuse_line(Index line, std::string_view reason) {
  throw Error(fmt::format("line {}: {}", line, reason));
}

}  // namespace ricci::io
