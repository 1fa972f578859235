#pragma once

#include "cpu/kernels/kernels.hpp"

namespace ricci::cpu {

/// Whether a batch's runs are so short that partial vectors weigh.
inline bool is_masked_batch(Index run, Index per_vector) { return run < max_sum_sets * per_vector; }

/// A block as its kernels count it.
struct TiledBlock {
  Form form = Form::outer;
  Index rows = 1;
  /// Vectors for `Form::outer`, and elements otherwise.
  Index columns = 1;
  Index terms = 1;
  /// 2 for complex numbers.
  int parts = 1;
  /// Whether loads may be partial.
  bool masked = false;
  /// If not 0, only the height is left to choose.
  int given_width = 0;
};

/// The register tile for a block, and what the core needs for it with all data in level 1.
struct TileChoice {
  TileChoice(const TileKernels& kernels, const TiledBlock& block);

  /// The panels are as equal as can be.
  Index row_panels = 1;
  Index column_panels = 1;
  /// Whether `TileKernels::short_sums` does the work.
  bool is_short = false;
  /// For one term of one tile.
  double cycles = 0;
};

const TileTable& table_for(const TileKernels& kernels, Form form);

}  // namespace ricci::cpu
