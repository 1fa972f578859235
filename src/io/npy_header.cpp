#include "io/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <system_error>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>

#include "core/layout.hpp"
#include "io/npy_descr.hpp"

// A .npy file is the magic string, two bytes of version, the length of a Python dictionary as a
// little-endian number of two bytes (four from version 2), that dictionary, and the elements:
//
//   {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }

namespace ricci::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_offset = magic.size() + 2;

/// Reads the few kinds of Python literal that a header holds.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() {
    skip_spaces();
    return rest_.empty();
  }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("'{}'", token));
  }

  /// Calls `item` for each entry of a list, which may have a trailing comma.
  template <class Item>
  void list(std::string_view open, std::string_view close, Item item) {
    expect(open);
    while (!take(close)) {
      item();
      if (!take(",")) return expect(close);
    }
  }

  std::string_view string() {
    take("u");  // Python 2's prefix for text.
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail("a string");
    const std::string_view value = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return value;
  }

  bool boolean() {
    if (take("True")) return true;
    if (!take("False")) fail("True or False");
    return false;
  }

  Index extent() {
    skip_spaces();
    Index value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error == std::errc::result_out_of_range) throw Error("an extent overflows 64 bits");
    if (error != std::errc{}) fail("an extent");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    take("L");  // Python 2's suffix for long integers.
    return value;
  }

  [[noreturn]] void fail(std::string_view expected) const {
    constexpr std::size_t longest_shown = 20;
    throw Error(fmt::format(
        "malformed header: expected {} at {}", expected,
        rest_.empty() ? "its end" : fmt::format("{:?}", rest_.substr(0, longest_shown))));
  }

 private:
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  std::string_view rest_;
};

AxisValues scan_shape(Scanner& scanner) {
  AxisValues extents;
  scanner.list("(", ")", [&] {
    if (extents.size() == max_rank) throw Error(fmt::format("it has more than {} axes", max_rank));
    extents.push_back(scanner.extent());
  });
  return extents;
}

Descr scan_descr(Scanner& scanner) {
  if (scanner.take("[")) throw Error("it holds a structured dtype; save each field by itself");
  return parse_descr(scanner.string());
}

Layout column_major_layout(DType dtype, AxisValues extents) {
  std::ranges::reverse(extents);
  Layout layout = contiguous_layout(dtype, extents);
  std::ranges::reverse(layout.extents);
  std::ranges::reverse(layout.byte_strides);
  return layout;
}

NpyHeader parse_dictionary(std::string_view text) {
  std::optional<Descr> descr;
  std::optional<bool> fortran_order;
  std::optional<AxisValues> shape;
  Scanner scanner(text);
  scanner.list("{", "}", [&] {
    const Scanner at_key = scanner;
    const std::string_view key = scanner.string();
    scanner.expect(":");
    if (key == "descr") {
      descr = scan_descr(scanner);
    } else if (key == "fortran_order") {
      fortran_order = scanner.boolean();
    } else if (key == "shape") {
      shape = scan_shape(scanner);
    } else {
      at_key.fail("'descr', 'fortran_order' or 'shape'");
    }
  });
  if (!scanner.at_end()) scanner.fail("only padding");
  if (!descr) throw Error("malformed header: it has no 'descr'");
  if (!fortran_order.has_value()) throw Error("malformed header: it has no 'fortran_order'");
  if (!shape) throw Error("malformed header: it has no 'shape'");

  NpyHeader header{contiguous_layout(descr->dtype, *shape), *fortran_order, descr->byte_swapped};
  if (header.fortran_order) header.layout = column_major_layout(descr->dtype, *shape);
  return header;
}

void check_magic(std::string_view file) {
  if (file.starts_with("PK\3\4") || file.starts_with("PK\5\6")) {
    throw Error("it is a zip archive, such as .npz; unzip it to get its .npy files");
  }
  if (!magic.starts_with(file.substr(0, magic.size()))) {
    throw Error("it is not a .npy file: it does not start with \\x93NUMPY");
  }
}

std::string_view header_part(std::string_view file, std::size_t offset, std::size_t size) {
  if (file.size() < offset + size) {
    throw Error(fmt::format("it is truncated: it ends in its header, at byte {}", file.size()));
  }
  return file.substr(offset, size);
}

std::size_t little_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value |= std::size_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return value;
}

}  // namespace

NpyHeader parse_npy_header(std::string_view file) {
  check_magic(file);
  const std::size_t major = little_endian(header_part(file, magic.size(), 1));
  const std::size_t minor = little_endian(header_part(file, magic.size() + 1, 1));
  if (major < 1 || major > 3 || minor != 0) {
    throw Error(fmt::format("it has format version {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  const std::size_t length_bytes = major == 1 ? 2 : 4;
  const std::size_t length = little_endian(header_part(file, length_offset, length_bytes));
  if (length > max_npy_header_bytes) {
    throw Error(fmt::format("its header claims {} bytes, but the limit is {}", length,
                            max_npy_header_bytes));
  }

  NpyHeader header = parse_dictionary(header_part(file, length_offset + length_bytes, length));
  header.version = static_cast<int>(major);
  header.data_offset = static_cast<Index>(length_offset + length_bytes + length);

  const Layout& layout = header.layout;
  const Index needed = contiguous_bytes(layout.dtype, layout.extents);
  const Index present = std::ssize(file) - header.data_offset;
  if (present < needed) {
    throw Error(fmt::format("it is truncated: {} of shape {} takes {} bytes, but {} are there",
                            name_of(layout.dtype), format_tuple(layout.extents), needed, present));
  }
  return header;
}

std::string format_npy_header(DType dtype, std::span<const Index> extents) {
  if (extents.size() > max_rank) throw Error(fmt::format("it has more than {} axes", max_rank));
  const std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  format_descr(dtype), fmt::join(extents, ", "), extents.size() == 1 ? "," : "");

  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr std::size_t alignment = 64;
  constexpr std::size_t start = length_offset + 2;
  const std::size_t length = ((start + dictionary.size()) / alignment + 1) * alignment - start;
  return fmt::format("{}{}{}{}{}{:<{}}\n", magic, '\1', '\0', static_cast<char>(length % 256),
                     static_cast<char>(length / 256), dictionary, length - 1);
}

}  // namespace ricci::io
