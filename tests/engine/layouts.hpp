#pragma once

#include <cstdint>

#include "array.hpp"
#include "support/random.hpp"

namespace ricci::test {

/// How far a layout may stray from a dense one. Each allows all that the ones before it do.
enum class Oddity : std::uint8_t {
  row_major,
  permuted,     ///< Dense, with the axes in any order.
  strided,      ///< Gaps, and negative strides.
  unaligned,    ///< Addresses and strides that are no multiple of the element size.
  overlapping,  ///< Zero strides and sliding windows, which only an input may have.
};

Layout random_layout(DType dtype, const AxisValues& extents, Oddity oddity, Random& random);

/// Mostly right against a guard page, so that a vector which reaches past the array faults.
Placement random_placement(DType dtype, Oddity oddity, Random& random);

/// Moves two arrays of one dtype into the same pages, with their lowest elements a few apart.
void share_memory(Array& first, Array& second, Random& random);

}  // namespace ricci::test
