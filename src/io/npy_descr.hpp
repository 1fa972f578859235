#pragma once

#include <string>
#include <string_view>

#include <ricci/core/dtype.hpp>

namespace ricci::io {

/// The element type of a .npy file, which its header spells as, say, "<f8".
struct Descr {
  DType dtype = DType::float64;
  bool byte_swapped = false;
};

/// Throws `Error`, saying what the file holds, if that is none of Ricci's dtypes.
Descr parse_descr(std::string_view text);

/// The spelling in the host's byte order. Throws `DTypeError` for bfloat16, which has none.
std::string format_descr(DType dtype);

}  // namespace ricci::io
