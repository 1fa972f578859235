#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <ricci/core/dtype.hpp>
#include <ricci/io/npy.hpp>

namespace ricci::io {

/// The element type of a .npy file, which its header spells as, say, "<f8".
struct Descr {
  DType dtype = DType::float64;
  bool byte_swapped = false;
  /// If it is there, the other two mean nothing.
  std::optional<NpyOpaqueType> opaque = std::nullopt;

  Index bytes() const { return opaque ? opaque->bytes : size_of(dtype); }
};

/// Of an opaque type it gives the size and the name. Throws `Error`, saying what the file holds,
/// for objects and unknown types.
Descr parse_descr(std::string_view text);

/// The spelling in the host's byte order. Throws `DTypeError` for bfloat16, which has none.
std::string format_descr(DType dtype);

/// Reverses the bytes of each number, and of each half of a complex number.
void swap_bytes(std::span<std::byte> elements, DType dtype);

}  // namespace ricci::io
