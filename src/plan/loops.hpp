#pragma once

// What the back ends do alike with the loops of a step. A `Loop` has an `extent`, an array with a
// `stride` for each tensor, and whether it is `summed`.

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include <ricci/core/operand.hpp>

namespace ricci {

/// Whether two loops could be one, with an extent that fits an `Index`.
template <class Loop>
bool can_merge(const Loop& inner, const Loop& outer) {
  Index product = 0;
  return inner.summed == outer.summed &&
         !__builtin_mul_overflow(inner.extent, outer.extent, &product) &&
         std::ranges::equal(inner.stride, outer.stride, [&](Index in, Index out) {
           return !__builtin_mul_overflow(in, inner.extent, &product) && product == out;
         });
}

/// Sorts loops by a key under which each comes after any that it continues, and merges it into the
/// first of those. Loops of extent 1 are dropped.
template <class Loop, std::size_t N, class Key>
void sort_and_merge(SmallVector<Loop, N>& loops, Key key) {
  std::ranges::sort(loops, {}, key);
  std::size_t kept = 0;
  for (const Loop& loop : loops) {
    if (loop.extent == 1) continue;
    Loop* const end = loops.begin() + kept;
    Loop* inner = std::find_if(loops.begin(), end, [&](Loop& l) { return can_merge(l, loop); });
    if (inner != end) {
      inner->extent *= loop.extent;
    } else {
      loops[kept++] = loop;
    }
  }
  loops.resize(kept);
}

/// The indices of the loops along which a tensor moves, by the size of its strides.
template <class Loop, std::size_t N>
SmallVector<int, N> loops_by_stride(const SmallVector<Loop, N>& loops, std::size_t tensor) {
  SmallVector<int, N> order;
  for (int l = 0; std::cmp_less(l, loops.size()); ++l) {
    if (loops[l].stride[tensor] != 0) order.push_back(l);
  }
  std::ranges::sort(order, {},
                    [&](int l) { return std::pair(std::abs(loops[l].stride[tensor]), l); });
  return order;
}

/// The product of the extents along which a tensor moves.
template <class Loop, std::size_t N>
double distinct_elements(const SmallVector<Loop, N>& loops, std::size_t tensor) {
  double count = 1;
  for (const Loop& loop : loops) {
    if (loop.stride[tensor] != 0) count *= static_cast<double>(loop.extent);
  }
  return count;
}

/// The product of all extents.
template <class Loop, std::size_t N>
double loop_volume(const SmallVector<Loop, N>& loops) {
  double count = 1;
  for (const Loop& loop : loops) count *= static_cast<double>(loop.extent);
  return count;
}

}  // namespace ricci
