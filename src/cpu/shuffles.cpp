#include "cpu/shuffles.hpp"

#include <algorithm>
#include <limits>
#include <optional>

namespace ricci::cpu {
namespace {

Index unit_of(Index element_bytes) { return element_bytes < 4 ? 1 : 4; }

using Starts = SmallVector<Index, Shuffle::max_windows + 1>;

bool lies_in(const Move& lane, Index start, Index element_bytes, Index vector_bytes) {
  const Index offset = lane.from - start;
  return offset >= 0 && offset + element_bytes <= vector_bytes;
}

/// The last start of a whole vector between the outermost elements, or nothing if none fits there.
/// Words that lie pages apart keep their partial loads. Bytes have none, and rely on a tensor's
/// gaps being part of its allocation.
std::optional<Index> last_whole_start(std::span<const Move> lanes, Index element_bytes,
                                      Index vector_bytes) {
  const auto [lowest, highest] = std::ranges::minmax(lanes, {}, &Move::from);
  const Index start = highest.from + element_bytes - vector_bytes;
  if (start < lowest.from ||
      (element_bytes >= 4 && start - lowest.from > page_bytes - vector_bytes))
    return std::nullopt;
  return start;
}

/// Where the windows of one vector start, lowest first. Empty if too many are needed, or if the
/// elements are no whole number of units apart.
Starts cover(std::span<const Move> lanes, Index element_bytes, Index vector_bytes) {
  constexpr Index none = std::numeric_limits<Index>::max();
  const Index unit = unit_of(element_bytes);
  const Index last_start = last_whole_start(lanes, element_bytes, vector_bytes).value_or(none);
  // Bytes have no partial loads or stores.
  if (unit == 1 && (last_start == none || std::ssize(lanes) * element_bytes < vector_bytes))
    return {};
  Starts starts;
  for (Index covered = std::numeric_limits<Index>::min(); starts.size() <= Shuffle::max_windows;) {
    Index start = none;
    for (const Move& lane : lanes) {
      if ((lane.from - lanes[0].from) % unit != 0) return {};
      if (lane.from > covered) start = std::min(start, lane.from);
    }
    if (start == none) return starts;
    start = std::min(start, last_start);
    starts.push_back(start);
    covered = start + vector_bytes - element_bytes;
  }
  return {};
}

template <class Visitor>
void for_each_vector(std::span<const Move> lanes, Index per_vector, Visitor visitor) {
  for (Index first = 0; first < std::ssize(lanes); first += per_vector) {
    visitor(lanes.subspan(first, std::min(per_vector, std::ssize(lanes) - first)));
  }
}

}  // namespace

Index count_windows(std::span<const Move> lanes, Index element_bytes, Index vector_bytes) {
  Index windows = 0;
  bool possible = true;
  for_each_vector(lanes, vector_bytes / element_bytes, [&](std::span<const Move> vector) {
    const Index count = possible ? std::ssize(cover(vector, element_bytes, vector_bytes)) : 0;
    possible = count > 0;
    windows += count;
  });
  return possible ? windows : 0;
}

std::vector<Shuffle> list_shuffles(std::span<const Move> lanes, Index element_bytes,
                                   Index vector_bytes) {
  const Index unit = unit_of(element_bytes);
  const Index units = element_bytes / unit;
  std::vector<Shuffle> shuffles;
  for_each_vector(lanes, vector_bytes / element_bytes, [&](std::span<const Move> vector) {
    Shuffle& shuffle = shuffles.emplace_back();
    shuffle.to = vector[0].to;
    shuffle.units = std::ssize(vector) * units;
    for (const Index start : cover(vector, element_bytes, vector_bytes)) {
      Window& window = shuffle.windows[shuffle.window_count++];
      window.from = start;
      window.source.fill(-1);
      if (last_whole_start(vector, element_bytes, vector_bytes)) window.units = vector_bytes / unit;
      for (Index i = 0; i < shuffle.units; ++i) {
        const Move& lane = vector[i / units];
        if (!lies_in(lane, start, element_bytes, vector_bytes)) continue;
        window.source[i] = static_cast<std::int8_t>(((lane.from - start) / unit) + (i % units));
        window.units = std::max<Index>(window.units, window.source[i] + 1);
      }
    }
  });
  return shuffles;
}

}  // namespace ricci::cpu
