#pragma once

#include <vector>

#include "cpu/grid.hpp"
#include "cpu/map/stages.hpp"

namespace ricci::cpu {

/// Every choice for a general Map. Each block of the output is one chunk of work: the blocks of
/// inputs that it reduces are read, joined and folded in the cache, and it is written once.
struct MapPlan {
  /// A worker's buffers, each of which holds a block. The levels of a long reduction follow them.
  enum Buffer : std::uint8_t {
    spare0,
    spare1,
    operand0,
    joined = operand0 + max_map_operands,
    result,
    extra,
    level0
  };

  /// The results of this many blocks are joined in a row, then those of this many such groups, and
  /// so on, so that the error of a sum grows with the logarithm of its length.
  static constexpr Index radix = 32;

  /// The stages for blocks of one shape.
  struct Shape {
    std::vector<Reader> readers;
    Folder folder;
    Writer writer;
    Index elements;
    /// The elements that folding leaves.
    Index results;
  };

  MapPlan(const Step& step, const Machine& host, double scratch_limit);

  Index worker_bytes() const { return ((level0 + levels) * buffer_bytes) + temporary_bytes; }
  /// The results of the parts of split reductions, which come first in the scratch.
  Index shared_bytes() const { return parts > 1 ? parts * kept.count() * part_bytes : 0; }
  Index scratch_bytes() const { return shared_bytes() + (workers * worker_bytes()); }

  MapNest nest;
  Machine machine;
  MapKernels kernels;
  /// For the lanes, or for their parts if they are complex.
  ScaleKernel divide;
  PerLoop block;
  std::vector<Shape> shapes;
  // The roles of these two are the inputs.
  Grid kept;
  Grid summed;
  // Those of these two are D and C.
  Grid placed;
  Grid repeated;
  /// For each tensor, the distance from most blocks to the next.
  std::array<Index, max_map_operands + 2> ahead{};
  /// Each reduction is cut into this many, if there are too few to keep the threads busy.
  Index parts = 1;
  Index part_bytes = 0;
  Index levels = 0;
  Index buffer_bytes = 0;
  Index temporary_bytes = 0;
  int workers = 1;
  bool streams = false;
  double cycles = 0;

 private:
  void cut(const PerLoop& extents);
};

}  // namespace ricci::cpu
