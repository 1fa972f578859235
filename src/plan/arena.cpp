#include "plan/arena.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include <ricci/core/context.hpp>
#include <ricci/core/small_vector.hpp>

#include "core/rounding.hpp"

namespace ricci {
namespace {

/// A growing set of buffers, which lists those that are alive together with another. It is a binary
/// tree over all buffers by their first times, whose nodes know the latest end below them.
class Lifetimes {
 public:
  explicit Lifetimes(std::span<const Buffer> buffers)
      : buffers_(buffers),
        by_first_(buffers.size()),
        rank_(buffers.size()),
        width_(std::bit_ceil(buffers.size())),
        ends_(2 * width_) {
    std::iota(by_first_.begin(), by_first_.end(), 0);
    std::ranges::sort(by_first_, {}, [&](std::size_t i) { return buffers[i].first; });
    for (std::size_t rank = 0; rank < by_first_.size(); ++rank) rank_[by_first_[rank]] = rank;
  }

  void insert(std::size_t index) {
    for (std::size_t node = width_ + rank_[index]; node > 0; node /= 2) {
      ends_[node] = std::max(ends_[node], buffers_[index].last + 1);
    }
  }

  template <class Visit>
  void for_each_meeting(const Buffer& buffer, Visit visit) const {
    for (SmallVector<std::size_t, 64> nodes{1}; !nodes.empty();) {
      const std::size_t node = nodes.back();
      nodes.pop_back();
      if (ends_[node] <= buffer.first) continue;
      const std::size_t leftmost = (node * (width_ / std::bit_floor(node))) - width_;
      if (buffers_[by_first_[leftmost]].first > buffer.last) continue;
      if (node >= width_) {
        visit(by_first_[leftmost]);
      } else {
        nodes.push_back(2 * node);
        nodes.push_back((2 * node) + 1);
      }
    }
  }

 private:
  std::span<const Buffer> buffers_;
  SmallVector<std::size_t> by_first_;
  SmallVector<std::size_t> rank_;
  std::size_t width_;
  SmallVector<std::size_t, 16> ends_;
};

}  // namespace

Arena pack_arena(std::span<const Buffer> buffers) {
  Arena arena{.offsets = std::vector<std::size_t>(buffers.size())};
  if (buffers.empty()) return arena;
  SmallVector<std::size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) {
    return std::pair(buffers[b].bytes, a) < std::pair(buffers[a].bytes, b);
  });
  const auto size_of = [&](std::size_t i) {
    return round_up(buffers[i].bytes, Allocator::alignment);
  };

  Lifetimes placed(buffers);
  SmallVector<std::pair<std::size_t, std::size_t>> obstacles;
  for (const std::size_t index : order) {
    obstacles.clear();
    placed.for_each_meeting(buffers[index], [&](std::size_t other) {
      obstacles.push_back({arena.offsets[other], arena.offsets[other] + size_of(other)});
    });
    std::ranges::sort(obstacles);

    std::size_t offset = 0;
    for (const auto& [begin, end] : obstacles) {
      if (offset + size_of(index) <= begin) break;
      offset = std::max(offset, end);
    }
    placed.insert(index);
    arena.offsets[index] = offset;
    arena.bytes = std::max(arena.bytes, offset + size_of(index));
  }
  return arena;
}

}  // namespace ricci
