#include "cpu/grid.hpp"

#include <algorithm>
#include <utility>

#include "cpu/kernels/prefetch.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {

Index fit_extent(Index extent, Index wanted, Index element_bytes) {
  if (wanted >= extent) return extent;
  const Index even = divide_up(extent, std::max<Index>(1, (extent + (wanted / 2)) / wanted));
  const Index line = line_bytes / element_bytes;
  return std::min(extent, 4 * even >= 3 * line && wanted >= line ? round_up(even, line) : even);
}

void grow_block(PerLoop& block, const Nest& nest, const Order& order, Index count) {
  Index held = 1;
  for (const int l : order) {
    if (held >= count) return;
    const Index extent = nest.loops[l].extent;
    block[l] = std::max(block[l], fit_extent(extent, divide_up(count, held), size_of(nest.lane)));
    if (block[l] < extent) return;
    held *= extent;
  }
}

Index count_in(const PerLoop& block, const Order& loops) {
  Index count = 1;
  for (const int l : loops) count *= block[l];
  return count;
}

PerLoop restrict_block(const PerLoop& block, const Order& loops) {
  PerLoop part(block.size(), 1);
  for (const int l : loops) part[l] = block[l];
  return part;
}

Order ragged_loops(const Nest& nest, const PerLoop& block) {
  Order ragged;
  for (int l = 0; std::cmp_less(l, block.size()); ++l) {
    if (nest.loops[l].extent % block[l] != 0) ragged.push_back(l);
  }
  return ragged;
}

void limit_ragged_loops(const Nest& nest, PerLoop& block) {
  Order ragged = ragged_loops(nest, block);
  std::ranges::sort(ragged, {}, [&](int l) { return std::pair(-block[l], l); });
  for (std::size_t i = max_ragged_loops; i < ragged.size(); ++i) {
    while (nest.loops[ragged[i]].extent % block[ragged[i]] != 0) --block[ragged[i]];
  }
}

std::vector<PerLoop> block_shapes(const Nest& nest, const PerLoop& block) {
  const Order ragged = ragged_loops(nest, block);
  std::vector<PerLoop> shapes(std::size_t{1} << ragged.size(), block);
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    for (std::size_t i = 0; i < ragged.size(); ++i) {
      const int l = ragged[i];
      if (((index >> i) & 1U) != 0) shapes[index][l] = nest.loops[l].extent % block[l];
    }
  }
  return shapes;
}

Grid::Grid(const Nest& nest, const PerLoop& block, const Order& loops) {
  const Order ragged = ragged_loops(nest, block);
  for (const int l : loops) {
    const Loop& loop = nest.loops[l];
    if (block[l] == loop.extent) continue;
    Cut cut{.count = divide_up(loop.extent, block[l])};
    for (const Role role : {X, Y, D, C}) cut.step[role] = block[l] * loop.stride[role];
    if (const int* found = std::ranges::find(ragged, l); found != ragged.end()) {
      cut.last_shape = 1U << (found - ragged.begin());
    }
    count_ *= cut.count;
    cuts_.push_back(cut);
  }
}

}  // namespace ricci::cpu
