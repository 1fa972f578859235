#include "sparse/tuples.hpp"

#include <fmt/format.h>

#include <bit>
#include <limits>

#include "core/layout.hpp"
#include "sparse/checks.hpp"
#include "sparse/lists.hpp"

namespace ricci::sparse {
namespace {

constexpr double range_check_cycles = 0.5;

/// All bits that any index has, and the sign bit too if one is out of range.
template <class I>
Key bits_in_use(const I* list, Index count, Index extent, Job& job) {
  using Unsigned = std::make_unsigned_t<I>;
  const auto last =
      static_cast<Unsigned>(std::min<Index>(extent - 1, std::numeric_limits<I>::max()));
  std::atomic<Key> all = 0;
  job.for_ranges(count, range_check_cycles, [&](Index begin, Index end) {
    Unsigned used = 0;
    Unsigned beyond = 0;
    for (Index i = begin; i < end; ++i) {
      used |= static_cast<Unsigned>(list[i]);
      beyond |= last - static_cast<Unsigned>(list[i]);
    }
    all |= static_cast<I>(used | beyond) < 0 ? ~Key{0} : used;
  });
  return all;
}

[[noreturn]] void refuse_index(const ArrayView& list, std::size_t axis,
                               std::span<const Index> extents) {
  Index position = 0;
  while (position + 1 < list.size && list[position] >= 0 && list[position] < extents[axis]) {
    ++position;
  }
  const Index index = list[position];
  const std::string text =
      list.dtype == DType::uint64 ? fmt::to_string(static_cast<Key>(index)) : fmt::to_string(index);
  throw Error(fmt::format("index {} at position {} is out of range for axis {} of shape {}", text,
                          position, axis, format_tuple(extents)));
}

template <class I>
void append_axis(const I* list, Index length, int bits, bool first, Key* keys) {
  using Unsigned = std::make_unsigned_t<I>;
  if (first) {
    for (Index i = 0; i < length; ++i) keys[i] = static_cast<Unsigned>(list[i]);
  } else {
    for (Index i = 0; i < length; ++i) keys[i] = (keys[i] << bits) | static_cast<Unsigned>(list[i]);
  }
}

}  // namespace

int Tuples::bits(std::size_t first) const {
  int total = 0;
  for (std::size_t axis = first; axis < axes.size(); ++axis) total += axes[axis].bits;
  return total;
}

void Tuples::pack(Index begin, Index length, std::size_t rank, Key* keys) const {
  if (rank == 0) std::fill_n(keys, length, 0);
  for (std::size_t i = 0; i < rank; ++i) {
    visit_index(axes[i].wide, [&]<class I>(std::type_identity<I>) {
      const I* list = static_cast<const I*>(axes[i].list.get()) + begin;
      append_axis(list, length, axes[i].bits, i == 0, keys);
    });
  }
}

void check_tuple_lists(std::span<const ArrayView> coordinates, Index count,
                       std::span<const Index> extents) {
  check_extents(extents);
  if (coordinates.size() != extents.size()) {
    throw Error(fmt::format("shape {} needs {} lists of indices, but there are {}",
                            format_tuple(extents), extents.size(), coordinates.size()));
  }
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const ArrayView& list = coordinates[axis];
    check_index_list(list, "indices");
    if (list.size != count) {
      throw Error(
          fmt::format("there are {} triplets, but {} indices for axis {}", count, list.size, axis));
    }
  }
}

Tuples checked_tuples(std::span<const ArrayView> coordinates, Index count,
                      std::span<const Index> extents, Job& job) {
  check_tuple_lists(coordinates, count, extents);
  Tuples tuples;
  tuples.count = count;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const ArrayView& list = coordinates[axis];
    const bool wide = is_wider_than_int32(list);
    std::shared_ptr<const void> plain = plain_list(list, wide ? DType::int64 : DType::int32, job);
    const Key used = visit_index(wide, [&]<class I>(std::type_identity<I>) {
      return bits_in_use(static_cast<const I*>(plain.get()), count, extents[axis], job);
    });
    if (static_cast<Index>(used) < 0) refuse_index(list, axis, extents);
    tuples.axes.push_back({std::move(plain), wide, static_cast<int>(std::bit_width(used))});
  }
  return tuples;
}

Tuples tuples_of(const SparsePattern& pattern, std::span<const Index> axes, Job& job) {
  Tuples tuples;
  tuples.count = pattern.entries;
  for (const Index signed_axis : axes) {
    const auto axis = static_cast<std::size_t>(signed_axis);
    tuples.axes.push_back(
        {expand_axis(pattern, axis, job), pattern.wide, bits_for(pattern.extents[axis])});
  }
  return tuples;
}

int bits_for(Index extent) {
  return static_cast<int>(std::bit_width(static_cast<Key>(std::max<Index>(extent, 1) - 1)));
}

}  // namespace ricci::sparse
