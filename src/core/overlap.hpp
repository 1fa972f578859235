#pragma once

#include <cstdint>

#include <ricci/core/operand.hpp>

#include "core/layout.hpp"

namespace ricci {

/// Whether two ranges, each counted from its own address, share a byte. If they do not, neither do
/// the tensors inside them.
inline bool ranges_meet(const void* a, ByteRange a_range, const void* b, ByteRange b_range) {
  const auto distance =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(b) - reinterpret_cast<std::uintptr_t>(a));
  return distance < a_range.end - b_range.begin && distance > a_range.begin - b_range.end &&
         !a_range.empty() && !b_range.empty();
}

// The two tests below are exact as far as a bounded amount of work reaches, since the problem is
// NP-complete, and answer true where that leaves it undecided. Neither allocates up to `max_rank`.

/// Whether some byte belongs to an element of each tensor.
bool overlap(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout);

/// Whether some byte belongs to the elements at two different indices.
bool overlaps_itself(const Layout& layout);

}  // namespace ricci
