#include "io/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>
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

  /// What is left, from the next token on.
  std::string_view rest() {
    skip_spaces();
    return rest_;
  }

  /// What was taken since `rest` gave `earlier`.
  std::string_view since(std::string_view earlier) const {
    return earlier.substr(0, earlier.size() - rest_.size());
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
    if (!rest_.starts_with('\'') && !rest_.starts_with('"')) fail("a string");
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_.front()) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) fail("a string");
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

/// The size of a record: a list of `(name, type)` or `(name, type, shape)`, in which padding is a
/// field too, a name may be `(title, name)`, and a type may be a record.
Index scan_record(Scanner& scanner, int depth) {
  constexpr int max_depth = 32;
  if (depth > max_depth) throw Error(fmt::format("its records nest over {} deep", max_depth));
  Index total = 0;
  scanner.list("[", "]", [&] {
    scanner.expect("(");
    if (scanner.rest().starts_with('(')) {
      scanner.list("(", ")", [&] { scanner.string(); });
    } else {
      scanner.string();
    }
    scanner.expect(",");
    Index bytes = scanner.rest().starts_with('[') ? scan_record(scanner, depth + 1)
                                                  : parse_descr(scanner.string()).bytes();
    Index count = 1;
    if (scanner.take(",") && scanner.rest().starts_with('(')) {
      count = contiguous_bytes(DType::uint8, scan_shape(scanner));
      scanner.take(",");
    }
    scanner.expect(")");
    if (__builtin_mul_overflow(bytes, count, &bytes) ||
        __builtin_add_overflow(total, bytes, &total)) {
      throw Error("the size of a record overflows 64 bits");
    }
  });
  return total;
}

Descr scan_descr(Scanner& scanner, NpyElements accepted) {
  const std::string_view start = scanner.rest();
  Descr descr;
  if (start.starts_with('[')) {
    const Index bytes = scan_record(scanner, 1);
    descr.opaque = NpyOpaqueType{
        .descr = {}, .bytes = bytes, .name = fmt::format("structured records of {} bytes", bytes)};
  } else {
    descr = parse_descr(scanner.string());
  }
  if (!descr.opaque) return descr;
  if (accepted == NpyElements::numbers) {
    throw Error(fmt::format(
        "it holds {}, which can only be rearranged and repeated; all else takes bool, integers, "
        "float16 to float64, complex64 and complex128",
        descr.opaque->name));
  }
  descr.opaque->descr = scanner.since(start);
  return descr;
}

Layout stored_layout(const Descr& descr, AxisValues extents, bool fortran_order) {
  const auto reverse_axes = [&, rank = std::ssize(extents)](AxisValues& values) {
    if (fortran_order) std::reverse(values.begin(), values.begin() + rank);
  };
  contiguous_bytes(DType::uint8, extents);  // So that a refusal shows the shape as it is written.
  reverse_axes(extents);
  Layout layout = descr.opaque ? contiguous_opaque_layout(descr.bytes(), extents)
                               : contiguous_layout(descr.dtype, extents);
  reverse_axes(layout.extents);
  reverse_axes(layout.byte_strides);
  return layout;
}

NpyHeader parse_dictionary(std::string_view text, NpyElements accepted) {
  std::optional<Descr> descr;
  std::optional<bool> fortran_order;
  std::optional<AxisValues> shape;
  Scanner scanner(text);
  scanner.list("{", "}", [&] {
    const Scanner at_key = scanner;
    const std::string_view key = scanner.string();
    scanner.expect(":");
    if (key == "descr") {
      descr = scan_descr(scanner, accepted);
    } else if (key == "fortran_order") {
      fortran_order = scanner.boolean();
    } else if (key == "shape") {
      shape = scan_shape(scanner);
    } else {
      at_key.fail("'descr', 'fortran_order' or 'shape'");
    }
  });
  if (!scanner.rest().empty()) scanner.fail("only padding");
  if (!descr) throw Error("malformed header: it has no 'descr'");
  if (!fortran_order.has_value()) throw Error("malformed header: it has no 'fortran_order'");
  if (!shape) throw Error("malformed header: it has no 'shape'");

  return {.layout = stored_layout(*descr, *shape, *fortran_order),
          .fortran_order = *fortran_order,
          .byte_swapped = descr->byte_swapped,
          .opaque = descr->opaque};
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

std::string header_with(std::string_view descr, bool utf8, std::span<const Index> extents) {
  if (extents.size() > max_rank) throw Error(fmt::format("it has more than {} axes", max_rank));
  const std::string dictionary =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}", descr,
                  fmt::join(extents, ", "), extents.size() == 1 ? "," : "");

  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr std::size_t alignment = 64;
  const bool is_long = dictionary.size() + alignment > std::numeric_limits<std::uint16_t>::max();
  const int version = utf8 ? 3 : (is_long ? 2 : 1);
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  const std::size_t start = length_offset + length_bytes;
  const std::size_t length = ((start + dictionary.size()) / alignment + 1) * alignment - start;
  std::string header = fmt::format("{}{}{}", magic, static_cast<char>(version), '\0');
  for (std::size_t i = 0; i < length_bytes; ++i) header += static_cast<char>(length >> (8 * i));
  header += dictionary;
  header.resize(start + length - 1, ' ');
  return header + '\n';
}

}  // namespace

NpyHeader parse_npy_header(std::string_view file, NpyElements accepted, Index unseen) {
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

  NpyHeader header =
      parse_dictionary(header_part(file, length_offset + length_bytes, length), accepted);
  if (header.opaque) header.opaque->utf8 = major == 3;
  header.version = static_cast<int>(major);
  header.data_offset = static_cast<Index>(length_offset + length_bytes + length);

  const Layout& layout = header.layout;
  const Index needed = contiguous_bytes(layout.dtype, layout.extents);
  const Index present = std::ssize(file) + unseen - header.data_offset;
  if (present < needed) {
    throw Error(
        fmt::format("it is truncated: {} of shape {} takes {} bytes, but {} are there",
                    header.opaque ? std::string_view(header.opaque->name) : name_of(layout.dtype),
                    format_tuple(header.shape()), needed, present));
  }
  return header;
}

NpyHeader read_npy_header(const Descriptor& file, NpyElements accepted) {
  const Mapping start = map_file(file, Access::read, 2 * max_npy_header_bytes);
  const std::string_view seen = chars_of(start);
  const std::size_t unseen = std::max(file_size(file), seen.size()) - seen.size();
  return parse_npy_header(seen, accepted, static_cast<Index>(unseen));
}

Layout contiguous_opaque_layout(Index element_bytes, std::span<const Index> extents) {
  const Layout words = opaque_layout(element_bytes, extents, AxisValues(extents.size(), 0));
  return contiguous_layout(words.dtype, words.extents);
}

std::string format_npy_header(DType dtype, std::span<const Index> extents) {
  return header_with(fmt::format("'{}'", format_descr(dtype)), false, extents);
}

std::string format_npy_header(const NpyOpaqueType& type, std::span<const Index> extents) {
  return header_with(type.descr, type.utf8, extents);
}

}  // namespace ricci::io
