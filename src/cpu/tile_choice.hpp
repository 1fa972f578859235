#pragma once

#include "cpu/kernels/kernels.hpp"

namespace ricci::cpu {

/// A flat tile prefetches Y for the tile that comes so much later.
inline constexpr Index lead_tiles = 2;

/// The register tile for a block, and what the core needs for it with all data in level 1.
struct TileChoice {
  /// `rows` counts elements, and so does `columns`, except that it counts vectors for
  /// `Form::outer`. `parts` is 2 for complex numbers. `masked` says that loads may be partial.
  /// A `given_width` other than 0 leaves only the height to choose.
  TileChoice(const TileTable& table, Form form, Index rows, Index columns, int parts, bool masked,
             int given_width = 0);

  /// The panels are as equal as can be.
  Index row_panels = 1;
  Index column_panels = 1;
  /// For one term of one tile.
  double cycles = 0;
};

const TileTable& table_for(const TileKernels& kernels, Form form);

}  // namespace ricci::cpu
