#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <ricci/io/npy.hpp>

#include "io/file.hpp"

namespace ricci::io {

/// Far more than any array of numbers needs, and little enough to scan at once.
inline constexpr std::size_t max_npy_header_bytes = std::size_t{1} << 20;

/// Parses the start of a file, and checks that all the elements follow. `unseen` bytes follow those
/// of `file`. Throws `Error`.
NpyHeader parse_npy_header(std::string_view file, NpyElements accepted = NpyElements::numbers,
                           Index unseen = 0);

/// The same for an open file, of which it maps only the start.
NpyHeader read_npy_header(const Descriptor& file, NpyElements accepted);

/// The row-major `opaque_layout`. Throws as `contiguous_layout` does.
Layout contiguous_opaque_layout(Index element_bytes, std::span<const Index> extents);

/// All that precedes the elements of a row-major array, in format version 1.
std::string format_npy_header(DType dtype, std::span<const Index> extents);

/// The same, in a later version if the length or the encoding of the type needs one.
std::string format_npy_header(const NpyOpaqueType& type, std::span<const Index> extents);

}  // namespace ricci::io
