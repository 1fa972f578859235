#pragma once

#include <array>

#include "plan/pieces.hpp"

namespace ricci {

/// The loops over the slices of a schedule, whose tasks fall into numbered sections:
///
/// - Section `l`, up to `depth()`, lies inside `l` loops. The last of these adds a term to the
/// first
///   accumulator, or to the result if there is none.
/// - `carry(i)` adds accumulator `i` to the next, or the last one to the result.
/// - `blank()` stands in for all slices of a piece of the output, where a run has none of them.
/// - `epilogue()` runs once, at the end.
///
/// Without cuts there is only section 0.
struct SliceLoop {
  /// Slices are counted in an `Index`, and each cut at least doubles them.
  static constexpr int max_depth = 62;

  /// Where a run is.
  struct Position {
    /// For each cut.
    std::array<Index, max_depth> pieces;
    /// Whether the sum that the section adds to has been started.
    bool continues;
  };

  /// What the loops drive.
  class Body {
   public:
    virtual ~Body() = default;
    /// Returns whether to go on.
    virtual bool run(int section, const Position& position) = 0;
  };

  Pieces pieces;
  /// The first so many cuts are of output labels.
  int output_cuts = 0;
  int accumulators = 0;
  /// The terms after which an accumulator is carried.
  Index block = 1;

  int depth() const { return static_cast<int>(pieces.cuts().size()); }
  int carry(int accumulator) const { return depth() + 1 + accumulator; }
  int blank() const { return carry(accumulators); }
  int epilogue() const { return depth() == 0 ? 0 : blank() + 1; }

  /// How often a section runs for the slices in a range, which is not empty. Blanks count as none.
  double runs(int section, Range slices) const;
  /// Allocates nothing. Without `blanks`, the rest of the output is left as it is.
  void walk(Range slices, bool blanks, Body& body) const;

 private:
  /// The slices in one round of the loop around a level.
  Index slices_within(int level) const;
  bool run_blanks(Range slices, Body& body) const;
};

}  // namespace ricci
