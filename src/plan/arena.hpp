#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ricci {

/// Memory that is needed from time `first` to time `last`, both included.
struct Buffer {
  std::size_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

struct Arena {
  /// One for each buffer, each on a cache line.
  std::vector<std::size_t> offsets;
  /// A whole number of cache lines.
  std::size_t bytes = 0;
};

/// Places buffers so that no two that are alive together share a byte: the largest first, each in
/// the lowest gap that holds it.
Arena pack_arena(std::span<const Buffer> buffers);

}  // namespace ricci
