#include "io/npy_descr.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <system_error>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

namespace ricci::io {
namespace {

constexpr char host_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char swapped_order = host_order == '<' ? '>' : '<';

/// NumPy writes the kind and the size, but reads anything that `numpy.dtype` takes, so other
/// writers also use its one-letter codes and its names.
struct Spelling {
  DType dtype;
  std::string_view kind_and_size;
  std::string_view code;
};

constexpr Spelling spellings[] = {
    {DType::boolean, "b1", "?"},   {DType::int8, "i1", "b"},        {DType::int16, "i2", "h"},
    {DType::int32, "i4", "i"},     {DType::int64, "i8", "q"},       {DType::uint8, "u1", "B"},
    {DType::uint16, "u2", "H"},    {DType::uint32, "u4", "I"},      {DType::uint64, "u8", "Q"},
    {DType::float16, "f2", "e"},   {DType::float32, "f4", "f"},     {DType::float64, "f8", "d"},
    {DType::complex64, "c8", "F"}, {DType::complex128, "c16", "D"},
};

/// Whether `text` is a unit of time, such as "[ns]" or "[25s]".
bool is_time_unit(std::string_view text) {
  constexpr std::string_view units[] = {"Y]",  "M]",  "W]",  "D]",  "h]",  "m]", "s]",
                                        "ms]", "us]", "ns]", "ps]", "fs]", "as]"};
  const std::size_t unit = text.find_first_not_of("0123456789", 1);
  return text.starts_with('[') && unit != std::string_view::npos &&
         std::ranges::count(units, text.substr(unit)) > 0;
}

/// Reads a kind and a count, such as "U8" or "M8[ns]".
std::optional<NpyOpaqueType> find_opaque(std::string_view type) {
  if (type.empty()) return {};
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(type.data() + 1, type.data() + type.size(), count);
  const std::string_view rest = type.substr(static_cast<std::size_t>(end - type.data()));
  if (error != std::errc{}) return {};
  const auto found = [count](const char* name, Index unit) {
    return NpyOpaqueType{.descr = {}, .bytes = unit * count, .name = name};
  };
  const char kind = type.front();
  if ((kind == 'M' || kind == 'm') && count == 8 && (rest.empty() || is_time_unit(rest))) {
    return found("dates or times", 1);
  }
  if (!rest.empty()) return {};
  if (kind == 'S' || kind == 'U') return found("strings", kind == 'U' ? 4 : 1);
  if (kind == 'V') return found("untyped bytes", 1);
  if (type == "f12" || type == "f16" || type == "c24" || type == "c32")
    return found("long doubles", 1);
  return {};
}

}  // namespace

Descr parse_descr(std::string_view text) {
  const bool has_order = text.find_first_of("<>=|") == 0;
  const std::string_view type = text.substr(has_order ? 1 : 0);
  for (const auto& [dtype, kind_and_size, code] : spellings) {
    if (type == kind_and_size || type == code || text == name_of(dtype)) {
      return {dtype, text.front() == swapped_order && size_of(dtype) > 1};
    }
  }
  constexpr std::size_t longest_shown = 32;
  const std::string_view shown = text.substr(0, longest_shown);
  if (std::optional<NpyOpaqueType> opaque = find_opaque(type)) {
    opaque->name += fmt::format(" (dtype {:?})", shown);
    return {.opaque = opaque};
  }
  throw Error(fmt::format("it holds {} (dtype {:?}), which Ricci does not read",
                          type.starts_with('O') ? "pickled Python objects" : "an unknown type",
                          shown));
}

std::string format_descr(DType dtype) {
  for (const Spelling& spelling : spellings) {
    if (spelling.dtype == dtype) {
      return fmt::format("{}{}", size_of(dtype) > 1 ? host_order : '|', spelling.kind_and_size);
    }
  }
  throw DTypeError(fmt::format("the .npy format has no {}; use float32", name_of(dtype)));
}

void swap_bytes(std::span<std::byte> elements, DType dtype) {
  std::byte* const end = elements.data() + elements.size();
  visit(dtype, [&]<class T>(std::type_identity<T>) {
    constexpr std::size_t width = detail::is_complex<T> ? sizeof(T) / 2 : sizeof(T);
    for (std::byte* word = elements.data(); word != end; word += width) {
      std::reverse(word, word + width);
    }
  });
}

}  // namespace ricci::io
