#pragma once

// The tables of the shuffle kernel. `lanes` are contiguous in the target.

#include <span>
#include <vector>

#include "cpu/kernels/kernels.hpp"

namespace ricci::cpu {

/// The bytes in the vectors that shuffle elements of this size.
inline Index shuffle_bytes(Index element_bytes, const CopyKernels& kernels) {
  return element_bytes < 4 ? byte_shuffle_bytes : kernels.vector_bytes;
}

/// The windows that all vectors of the lanes need, or 0 if one of them cannot be shuffled.
Index count_windows(std::span<const Move> lanes, Index element_bytes, Index vector_bytes);

/// For lanes whose `count_windows` is not 0.
std::vector<Shuffle> list_shuffles(std::span<const Move> lanes, Index element_bytes,
                                   Index vector_bytes);

}  // namespace ricci::cpu
