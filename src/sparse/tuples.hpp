#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <ricci/sparse/array_view.hpp>

#include "sparse/job.hpp"
#include "sparse/pattern.hpp"

namespace ricci::sparse {

/// The indices of a tuple side by side, the first in the highest bits. Keys sort as tuples do.
using Key = std::uint64_t;
inline constexpr int key_bits = 64;

/// Tuples of indices, as a plain list for each axis. No index is negative.
struct Tuples {
  struct Axis {
    std::shared_ptr<const void> list;
    bool wide = false;
    /// Enough for every index in the list.
    int bits = 0;

    ArrayView view(Index size) const {
      return {list.get(), wide ? DType::int64 : DType::int32, size};
    }
  };

  /// Of the axes from `first` on.
  int bits(std::size_t first = 0) const;
  /// The keys of `length` tuples, made of their first `rank` axes, whose bits must fit.
  void pack(Index begin, Index length, std::size_t rank, Key* keys) const;

  SmallVector<Axis, 4> axes;
  Index count = 0;
  /// The tuples already come in the order of so many of their last axes.
  std::size_t sorted_axes = 0;
};

/// Throws `Error` unless there is a list of `count` integers for each axis. It reads none of them.
void check_tuple_lists(std::span<const ArrayView> coordinates, Index count,
                       std::span<const Index> extents);

/// Borrows the lists that are plain. Throws `Error` also for an index outside its extent.
Tuples checked_tuples(std::span<const ArrayView> coordinates, Index count,
                      std::span<const Index> extents, Job& job);

/// The entries of a pattern, with its axes in this order.
Tuples tuples_of(const SparsePattern& pattern, std::span<const Index> axes, Job& job);

/// Enough bits for the indices below an extent.
int bits_for(Index extent);

}  // namespace ricci::sparse
