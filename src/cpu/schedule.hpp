#pragma once

// How a contraction runs. The blocks are visited in this order, outermost first:
//
//   task:   part of the sum, batch block, span of column blocks, sweep of row blocks
//   in it:  sum blocks, then the span's column blocks, then the sweep's row blocks
//
// Tasks write disjoint memory and go to any thread. Inside a block, each panel of rows meets every
// panel of columns. So Y's block is packed once for a sweep and stays in level 2, a panel of X
// stays in level 1, and an operand that is a single block is packed once for each thread.

#include <cstdint>

#include "cpu/kernels/kernels.hpp"
#include "cpu/nest.hpp"

namespace ricci::cpu {

/// Where the kernels put D's block.
enum class Stage : std::uint8_t {
  none,    ///< In D.
  tiled,   ///< In a buffer laid out for the kernels, from which it is permuted into D.
  mirror,  ///< In a buffer in D's own order, from which it is cast or streamed into D.
};

/// A nest with its loops sorted into the four sides of a batched matrix product.
struct Sides {
  /// The loops that run along the vectors follow the memory order of `lead`.
  Sides(const Nest& source, Form kernel_form, Role lead);

  /// The side that runs along the vectors.
  const Order& lanes() const {
    if (form == Form::outer) return columns;
    return form == Form::batched ? batch : sum;
  }
  double all_bytes() const { return bytes[X] + bytes[Y] + bytes[D]; }
  /// Whether the kernels load or store whole vectors of a tensor.
  bool has_lanes(Role role) const {
    return role == Y || (role == X ? form != Form::outer : form != Form::dot);
  }

  const Nest& nest;
  Form form;
  Order batch;
  Order rows;
  Order columns;
  Order sum;
  /// For X, Y and D: the loops of its block, in its memory order.
  std::array<Order, 3> loops_of;
  std::array<double, 3> bytes{};
};

struct Schedule {
  Form form = Form::outer;
  /// X is the step's second input.
  bool swapped = false;
  Role lead = Y;
  /// For X and Y.
  std::array<bool, 2> packs{};
  Stage stage = Stage::none;
  PerLoop block;

  // The cost model sets the rest.

  /// D is written past the cache when beta is 0.
  bool streams = false;
  /// For X, Y and D: the next block is fetched while the kernels run.
  std::array<bool, 3> prefetches{};
  /// Row blocks in a task.
  Index sweep = 1;
  /// Column blocks in a task. With more than one, the sweep's packs of X are kept for them all.
  Index span = 1;
  /// With more than one part, each sums into a result of its own, and these are added in order.
  Index parts = 1;
  int workers = 1;
  double cycles = 0;
  /// For one block, with its data in level 1.
  double kernel_cycles = 1;
  double scratch_bytes = 0;
};

Strategy strategy_of(const Schedule& schedule);

}  // namespace ricci::cpu
