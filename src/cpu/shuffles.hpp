#pragma once

// The tables of the shuffle kernel. `lanes` are contiguous in the target, and their elements are
// whole 4-byte words.

#include <span>
#include <vector>

#include "cpu/kernels/kernels.hpp"

namespace ricci::cpu {

/// The windows that all vectors of the lanes need, or 0 if one of them cannot be shuffled.
Index count_windows(std::span<const Move> lanes, Index element_bytes, Index vector_bytes);

/// For lanes whose `count_windows` is not 0.
std::vector<Shuffle> list_shuffles(std::span<const Move> lanes, Index element_bytes,
                                   Index vector_bytes);

}  // namespace ricci::cpu
