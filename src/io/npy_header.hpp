#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <ricci/io/npy.hpp>

namespace ricci::io {

/// Far more than any array of numbers needs, and little enough to scan at once.
inline constexpr std::size_t max_npy_header_bytes = std::size_t{1} << 20;

/// Parses the start of `file`, and checks that all the elements follow. Throws `Error`.
NpyHeader parse_npy_header(std::string_view file);

/// All that precedes the elements of a row-major array, in format version 1.
std::string format_npy_header(DType dtype, std::span<const Index> extents);

}  // namespace ricci::io
