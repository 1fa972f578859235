#pragma once

#include <array>

#include "core/rounding.hpp"
#include "plan/pieces.hpp"

namespace ricci {

/// How slices are dealt to threads. Each lane is an arena and scratch, in which one thread at a
/// time runs whole slices. With one lane, the threads share each step instead.
struct Lanes {
  int count = 1;
  /// Whether the lanes take fixed parts of each sum, rather than any pieces of the output.
  bool split_sums = false;
};

/// The loops over the slices of a schedule, whose tasks fall into numbered sections:
///
/// - Section `l`, up to `depth()`, lies inside `l` loops. The last of these adds a term to the
///   first accumulator, or to the result if there is none.
/// - `carry(i)` adds accumulator `i` to the next, or the last one to the result.
/// - `blank()` stands in for all slices of a piece of the output, where a run has none of them.
/// - `gather()` adds a lane's last accumulator to that of the first lane.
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
  Lanes lanes;

  int depth() const { return static_cast<int>(pieces.cuts().size()); }
  int carry(int accumulator) const { return depth() + 1 + accumulator; }
  int blank() const { return carry(accumulators); }
  int gather() const { return blank() + 1; }
  int epilogue() const { return depth() == 0 ? 0 : gather() + 1; }
  bool is_in_lanes(int section) const {
    return lanes.count > 1 && section != 0 && section != epilogue();
  }

  /// The slices that add into one piece of the output.
  Index terms() const { return slices_within(output_cuts); }
  /// The pieces of the output that a range meets. No range here may be empty.
  Range pieces_of(Range slices) const {
    return {slices.begin / terms(), divide_up(slices.end, terms())};
  }
  /// How often a section runs for a range. Blanks count as none.
  double runs(int section, Range slices) const;
  /// The first section to run again, in going from one slice to another.
  int level_between(Index from, Index to) const;

  /// Runs the blanks around a range. Like `walk`, it allocates nothing, and returns whether to go
  /// on.
  bool run_blanks(Range slices, Body& body) const;
  /// Runs the slices of a range, the first one from a section on. Where lanes split the sums, it
  /// leaves out the last carry.
  bool walk(Range slices, int level, Body& body) const;

 private:
  /// The slices in one round of the loop around a level.
  Index slices_within(int level) const;
};

}  // namespace ricci
