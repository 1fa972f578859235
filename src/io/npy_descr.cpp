#include "io/npy_descr.hpp"

#include <bit>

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

std::string_view describe_unsupported(std::string_view type) {
  if (type == "f12" || type == "f16" || type == "c24" || type == "c32") return "long doubles";
  switch (type.empty() ? '\0' : type.front()) {
    case 'O': return "pickled Python objects";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or times";
    case 'V': return "untyped bytes";
    default: return "an unknown type";
  }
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
  throw Error(
      fmt::format("it holds {} (dtype {:?}), but Ricci reads only bool, integers, float16 to "
                  "float64, complex64 and complex128",
                  describe_unsupported(type), text.substr(0, longest_shown)));
}

std::string format_descr(DType dtype) {
  for (const Spelling& spelling : spellings) {
    if (spelling.dtype == dtype) {
      return fmt::format("{}{}", size_of(dtype) > 1 ? host_order : '|', spelling.kind_and_size);
    }
  }
  throw DTypeError(fmt::format("the .npy format has no {}; use float32", name_of(dtype)));
}

}  // namespace ricci::io
