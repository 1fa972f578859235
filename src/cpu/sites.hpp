#pragma once

#include <span>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "cpu/nest.hpp"

namespace ricci::cpu {

/// The offsets in X, Y and D of every index of some loops, the first loop fastest.
inline std::vector<Site> list_sites(std::span<const int> loops, const PerLoop& extents,
                                    const PerLoop& x, const PerLoop& y, const PerLoop& d) {
  Index count = 1;
  for (const int l : loops) count *= extents[l];
  std::vector<Site> sites(static_cast<std::size_t>(count));
  Index filled = 1;
  for (const int l : loops) {
    for (Index i = filled; i < filled * extents[l]; ++i) {
      const Site& before = sites[i - filled];
      sites[i] = {.x = before.x + x[l], .y = before.y + y[l], .d = before.d + d[l]};
    }
    filled *= extents[l];
  }
  return sites;
}

}  // namespace ricci::cpu
