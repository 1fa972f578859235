#pragma once

#include <algorithm>
#include <array>

#include "cpu/footprint.hpp"
#include "cpu/machine.hpp"
#include "cpu/rounding.hpp"
#include "cpu/schedule.hpp"

namespace ricci::cpu {

/// Work that needs both the core and the level-2 cache, in cycles of each.
struct Effort {
  /// `slowdown` is the factor by which the cache is slower than when everything fits.
  double cycles(double slowdown, double leak) const;

  double core = 0;
  double cache = 0;
};

/// The time of two activities that overlap. `leak` is the share that shows if they are equally
/// long, and a much shorter one is hidden.
inline double overlapped(double a, double b, double leak) {
  const double shorter = std::min(a, b);
  const double longer = std::max(a, b);
  return shorter > 0 ? longer + (leak * shorter * shorter / longer) : longer;
}

/// 0 while `bytes` fit in `room`, rising to 1 at twice that.
inline double spill(double bytes, double room) { return std::clamp((bytes / room) - 1, 0.0, 1.0); }

/// What one whole block of a schedule takes, with its data in the level-2 cache.
struct BlockCost {
  BlockCost(const Schedule& schedule, const Sides& sides, const Machine& machine);

  struct Tensor {
    Footprint footprint;
    /// 0 if the kernels use the tensor in place.
    double buffer_bytes = 0;
    Effort copy = {};
    /// Whether the kernels come back to its cache lines.
    bool reread = false;
    /// Axpys read an operand faster than prefetches could bring it.
    bool prefetchable = true;
    /// The runs that one tile reads side by side.
    double streams = 1;
    /// The factor by which the hardware fetches a run slower, because it is not read in order.
    double disorder = 1;
    /// How far the kernels follow one of them.
    double stream_bytes = real(footprint.run_bytes);
  };

  /// X, Y and D.
  std::array<Tensor, 3> tensors;
  Effort kernels;
  /// The vectors of sums that the kernels finish.
  double outputs = 0;
  /// The buffers for casts and streaming, and of these the bytes that only C needs.
  double temporary_bytes = 0;
  double addend_bytes = 0;
  double table_bytes = 0;
  /// Whether D really can be written past the cache, given that its sum is one block.
  bool streams = false;
  /// Whether the rows of a tile share the low bits of their addresses in D.
  bool aliased_rows = false;
  /// See `TileCall::fetches_d`.
  bool fetches_d = false;
};

}  // namespace ricci::cpu
