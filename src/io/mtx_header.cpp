// A Matrix Market file is a banner, comments, a size line, and the entries:
//
//   %%MatrixMarket matrix coordinate real general
//   5 5 8
//
// The size line of an `array` has no count, and that of a `vector` has one extent.

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>

#include "io/formats.hpp"
#include "io/mirror.hpp"
#include "io/note.hpp"
#include "io/text_numbers.hpp"
#include "io/trying.hpp"

namespace ricci {
namespace io {
namespace {

constexpr std::array<std::string_view, 4> symmetry_words = {"general", "symmetric",
                                                            "skew-symmetric", "hermitian"};
/// The last two are no part of the standard, but are written by SciPy and others.
constexpr std::array<std::string_view, 6> field_words = {"real",    "complex", "integer",
                                                         "pattern", "double",  "unsigned-integer"};

/// The position among `choices` of the banner's next word.
std::size_t take_choice(std::string_view& banner, std::string_view role,
                        std::span<const std::string_view> choices) {
  const std::string_view word = take_field(banner);
  const auto found = std::ranges::find(choices, lower_case(word));
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  throw Error(fmt::format("the banner's {} is {}, but must be one of: {}", role,
                          word.empty() ? "missing" : quoted_text(word), fmt::join(choices, ", ")));
}

/// Passes over blank lines and comments, and gives what follows the banner's first word.
std::string_view find_banner(Lines& lines) {
  while (const auto line = lines.next()) {
    std::string_view rest = *line;
    const std::string first = lower_case(take_word(rest));
    if (first == "%%matrixmarket" || first == "%matrixmarket") return rest;
    if (count_fields(*line) == 0) continue;
    throw Error(
        fmt::format("{} comes before any banner, such as \"%%MatrixMarket matrix "
                    "coordinate real general\"",
                    quoted_text(*line)));
  }
  throw Error("the file ends before a \"%%MatrixMarket\" banner");
}

/// Gives the header one extent for each that the size line must have.
MatrixMarketHeader read_banner(std::string_view banner) {
  constexpr std::array<std::string_view, 2> objects = {"vector", "matrix"};
  constexpr std::array<std::string_view, 2> formats = {"coordinate", "array"};
  constexpr Field fields[] = {Field::real,    Field::complex, Field::integer,
                              Field::pattern, Field::real,    Field::integer};
  constexpr DType dtypes[] = {DType::float64, DType::complex128, DType::int64,
                              DType::float64, DType::float64,    DType::uint64};
  MatrixMarketHeader header;
  header.extents.resize(take_choice(banner, "object", objects) + 1);
  header.coordinate = take_choice(banner, "format", formats) == 0;
  const std::size_t field = take_choice(banner, "field", field_words);
  header.field = fields[field];
  header.dtype = dtypes[field];
  header.symmetry = static_cast<Symmetry>(take_choice(banner, "symmetry", symmetry_words));
  if (const std::string_view extra = take_field(banner); !extra.empty()) {
    throw Error(fmt::format("the banner has {} after its symmetry", quoted_text(extra)));
  }
  if (!header.coordinate && header.field == Field::pattern) {
    throw Error("an array lists values, so its field cannot be pattern");
  }
  return header;
}

/// The elements that an array lists.
Index count_listed(const MatrixMarketHeader& header) {
  Index rows = header.extents[0];
  Index columns = header.extents.size() == 2 ? header.extents[1] : 1;
  if (header.symmetry != Symmetry::general && rows > 0) {
    // A triangle of side n has n (n + 1) / 2.
    const Index side = rows - first_depth(header.symmetry);
    rows = (side / 2) + (side % 2);
    columns = side | 1;
  }
  Index count = 0;
  if (__builtin_mul_overflow(rows, columns, &count))
    throw Error("the number of elements overflows 64 bits");
  return count;
}

void read_sizes(std::string_view line, MatrixMarketHeader& header) {
  const bool is_matrix = header.extents.size() == 2;
  if (count_fields(line) != std::ssize(header.extents) + (header.coordinate ? 1 : 0)) {
    throw Error(fmt::format("the size line must be \"{}{}\", but is {}",
                            is_matrix ? "rows columns" : "length",
                            header.coordinate ? " entries" : "", quoted_text(line)));
  }
  const auto take_size = [&] {
    const auto size = read_integer<Index>(take_field(line));
    if (size < 0) throw Error(fmt::format("a size is negative: {}", size));
    return size;
  };
  for (Index& extent : header.extents) extent = take_size();
  if (header.symmetry != Symmetry::general &&
      !(is_matrix && header.extents[0] == header.extents[1])) {
    throw Error(fmt::format("a {} matrix must be square, but the size is {}",
                            name_of(header.symmetry), fmt::join(header.extents, " x ")));
  }
  header.entries = header.coordinate ? take_size() : count_listed(header);
}

}  // namespace

MtxPreamble read_mtx_preamble(std::string_view text) {
  Lines lines(text);
  MatrixMarketHeader header;
  Note note;
  try {
    header = read_banner(find_banner(lines));
    std::optional<std::string_view> line;
    while ((line = lines.next()) && count_fields(*line) == 0) note.read(*line);
    if (!line) throw Error("the file ends before its size line");
    read_sizes(*line, header);
  } catch (const Error& error) {
    refuse_line(lines.number(), error.what());
  }

  const std::vector<Index> listed = header.extents;
  if (listed.back() == 1 && note.shape == std::vector{listed[0]}) header.extents = *note.shape;
  // A note that an edit has left behind does not overrule the banner.
  const auto family = [](DType dtype) { return std::max(kind_of(dtype), Kind::signed_integer); };
  if (note.dtype && family(*note.dtype) == family(header.dtype)) header.dtype = *note.dtype;
  if (header.coordinate) header.dtype = sparse::stored_dtype(header.dtype);
  return {header, listed, lines};
}

}  // namespace io

std::string_view name_of(Symmetry symmetry) {
  return io::symmetry_words.at(static_cast<std::size_t>(symmetry));
}

std::string_view name_of(Field field) {
  return io::field_words.at(static_cast<std::size_t>(field));
}

MatrixMarketHeader read_matrix_market_header(const std::filesystem::path& path) {
  return io::trying_to("read", path,
                       [&] { return io::read_mtx_preamble(io::TextFile(path).text()).header; });
}

}  // namespace ricci
