#pragma once

// A block is a box: a range of every loop. The boxes of a nest all have one shape, except at the
// far end of a loop that they do not divide.

#include <vector>

#include "cpu/nest.hpp"

namespace ricci::cpu {

/// Each loop with a short last block doubles the shapes that a plan must prepare.
inline constexpr int max_ragged_loops = 4;

/// A block extent near `wanted` that cuts a loop evenly, and into whole cache lines if it can.
Index fit_extent(Index extent, Index wanted, Index element_bytes);

/// Grows the block along the loops of `order` until they hold at least `count` indices.
void grow_block(PerLoop& block, const Nest& nest, const Order& order, Index count);

/// The product of the block's extents along some loops.
Index count_in(const PerLoop& block, const Order& loops);

/// The block with extent 1 along every loop but those given.
PerLoop restrict_block(const PerLoop& block, const Order& loops);

/// The loops that end in a short block.
Order ragged_loops(const Nest& nest, const PerLoop& block);

/// Shrinks the block until it has no more than `max_ragged_loops`.
void limit_ragged_loops(const Nest& nest, PerLoop& block);

/// The extents of every shape. Bit i of a shape's index says that it is the last along ragged loop
/// i.
std::vector<PerLoop> block_shapes(const Nest& nest, const PerLoop& block);

/// A block's first element in each tensor, and its shape.
struct Corner {
  ByRole<Index> offset{};
  unsigned shape = 0;
};

/// Numbers the blocks along some of the loops, the first loop fastest.
class Grid {
 public:
  Grid() = default;
  Grid(const Nest& nest, const PerLoop& block, const Order& loops);

  Index count() const { return count_; }

  /// Moves a corner by block `index` of this grid.
  void advance(Corner& corner, Index index) const {
    for (const Cut& cut : cuts_) {
      const Index position = index % cut.count;
      index /= cut.count;
      for (const Role role : {X, Y, D, C}) corner.offset[role] += position * cut.step[role];
      if (position == cut.count - 1) corner.shape |= cut.last_shape;
    }
  }

 private:
  struct Cut {
    Index count = 1;
    ByRole<Index> step{};
    unsigned last_shape = 0;
  };

  SmallVector<Cut, 2> cuts_;
  Index count_ = 1;
};

}  // namespace ricci::cpu
