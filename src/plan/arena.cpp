#include "plan/arena.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <ricci/core/context.hpp>
#include <ricci/core/small_vector.hpp>

#include "core/memory.hpp"

namespace ricci {

Arena pack_arena(std::span<const Buffer> buffers) {
  Arena arena{.offsets = std::vector<std::size_t>(buffers.size())};
  if (buffers.empty()) return arena;
  SmallVector<std::size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    return std::pair(buffers[b].bytes, a) < std::pair(buffers[a].bytes, b);
  });

  // For each time, the begin and end of every buffer placed so far that is alive then.
  using Taken = SmallVector<std::pair<std::size_t, std::size_t>, 4>;
  std::vector<Taken> taken(std::ranges::max(buffers, {}, &Buffer::last).last + 1);
  for (const std::size_t index : order) {
    const Buffer& buffer = buffers[index];
    const auto lifetime = std::span(taken).subspan(buffer.first, buffer.last - buffer.first + 1);
    Taken obstacles;
    for (const Taken& now : lifetime) {
      for (const auto& bytes : now) obstacles.push_back(bytes);
    }
    std::ranges::sort(obstacles);

    const std::size_t size = round_up(buffer.bytes, Allocator::alignment);
    std::size_t offset = 0;
    for (const auto& [begin, end] : obstacles) {
      if (offset + size <= begin) break;
      offset = std::max(offset, end);
    }
    for (Taken& now : lifetime) now.push_back({offset, offset + size});
    arena.offsets[index] = offset;
    arena.bytes = std::max(arena.bytes, offset + size);
  }
  return arena;
}

}  // namespace ricci
