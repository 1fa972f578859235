#pragma once

#include <vector>

#include "cpu/nest.hpp"

namespace ricci::cpu {

/// The memory that a block of a caller's tensor touches: equal runs, in which no cache line is
/// skipped.
struct Footprint {
  /// `loops` are in the tensor's memory order.
  Footprint(const Nest& nest, Role role, const Order& loops, const PerLoop& block);

  /// The cache lines, on average over the alignments of the runs.
  double lines() const;
  /// The bytes of a cache of this size that the block needs. Runs that lie a large power of two
  /// apart compete for a few of its sets.
  double cache_needed(double cache_bytes) const;

  Index run_bytes = 0;
  /// The bytes that follow each other without any gap.
  Index solid_bytes = 0;
  /// From the block's first element to the start of its run, which is not 0 if a stride is
  /// negative.
  Index run_start = 0;
  double runs = 1;
  /// The largest power of two that divides all distances between runs, or 0 for one run.
  Index period = 0;
  /// How many of the loops lie inside a run.
  std::size_t run_loops = 0;
};

/// The offset of a byte in each cache line of the block, whatever its alignment.
std::vector<Index> list_lines(const Nest& nest, Role role, const Order& loops,
                              const PerLoop& block);

/// The same for a buffer that starts on a line.
std::vector<Index> list_lines(Index bytes);

}  // namespace ricci::cpu
