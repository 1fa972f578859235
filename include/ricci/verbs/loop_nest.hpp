#pragma once

// The loops of a tiny, fully static call, worked out at compile time.

#include <cstddef>
#include <cstdint>
#include <span>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/notation/resolved.hpp>

namespace ricci::detail {

/// One loop for each label whose extent is not 1: those of the result in its order, then the
/// others.
struct LoopNest {
  /// Up to about this many multiplications, plain loops finish before a cached plan would.
  static constexpr Index max_work = 512;
  /// Each loop at least doubles the work.
  static constexpr std::size_t max_depth = 9;
  static constexpr std::size_t max_inputs = 8;

  /// What one turn of a loop does to a tensor: `factor` steps along each axis whose bit is set.
  struct Move {
    std::uint64_t axes = 0;
    Index factor = 0;
  };

  struct Loop {
    Index extent = 0;
    Move result = {};
    Move inputs[max_inputs] = {};
  };

  /// A run of dropped labels with one reducer, whose loops end at the level `end`.
  struct Stage {
    Reducer reducer = Reducer::sum;
    std::size_t end = 0;
  };

  /// Whether the call is small enough for plain loops. If not, the rest has no meaning.
  bool tiny = false;
  /// Whether the loops leave elements of the result unwritten, as in `i->ii`.
  bool has_gaps = false;
  /// How often the innermost body runs.
  Index turns = 1;
  std::size_t kept = 0;
  std::size_t depth = 0;
  Loop loops[max_depth] = {};
  /// Outermost first, and so in the reverse of the order in which they apply.
  std::size_t stage_count = 0;
  Stage stages[max_depth] = {};
};

/// Whether a call is fully static, and small enough for a `LoopNest`.
constexpr bool is_tiny(const notation::Resolved& resolved) {
  const std::size_t inputs = resolved.inputs.size();
  if (inputs > LoopNest::max_inputs) return false;
  Index work = inputs > 1 ? static_cast<Index>(inputs) - 1 : 1;
  for (const Index extent : resolved.extents) {
    // An empty loop counts as the shortest one, so that `max_depth` holds.
    const Index factor = extent == 0 ? 2 : extent;
    if (extent == dyn || factor > LoopNest::max_work / work) return false;
    work *= factor;
  }
  for (const notation::ResolvedAxis& axis : resolved.axes) {
    if (axis.extent == dyn) return false;
  }
  return true;
}

/// Fills the `LoopNest` of a call that `is_tiny`.
class NestBuilder {
 public:
  constexpr NestBuilder(const notation::Resolved& resolved, LoopNest& nest)
      : resolved_(&resolved), nest_(&nest) {}

  constexpr void run(std::span<const Reducer> reducers) {
    nest_->tiny = true;
    SmallVector<bool> kept(reducers.size());
    for (std::size_t at = resolved_->result.begin; at < resolved_->result.end; ++at) {
      for (const std::size_t label : resolved_->labels_of(resolved_->axes[at])) {
        if (!kept[label]) add_loop(label);
        nest_->has_gaps = nest_->has_gaps || (kept[label] && resolved_->extents[label] != 1);
        kept[label] = true;
      }
    }
    nest_->kept = nest_->depth;
    for (std::size_t label = 0; label < reducers.size(); ++label) {
      if (!kept[label]) add_dropped(label, reducers[label]);
    }
    add_moves(resolved_->result, nullptr);
    for (std::size_t i = 0; i < resolved_->inputs.size(); ++i) add_moves(resolved_->inputs[i], &i);
  }

 private:
  constexpr void add_loop(std::size_t label) {
    const Index extent = resolved_->extents[label];
    if (extent == 1) return;
    labels_[nest_->depth] = label;
    nest_->loops[nest_->depth++].extent = extent;
    nest_->turns *= extent;
  }

  constexpr void add_dropped(std::size_t label, Reducer reducer) {
    add_loop(label);
    std::size_t& count = nest_->stage_count;
    if (count == 0 || nest_->stages[count - 1].reducer != reducer) {
      if (count < LoopNest::max_depth) {
        ++count;
      } else {
        nest_->tiny = false;
      }
    }
    nest_->stages[count - 1] = {reducer, nest_->depth};
    // Nothing has no minimum, which a plan says.
    const bool picks = reducer == Reducer::min || reducer == Reducer::max;
    if (picks && resolved_->extents[label] == 0) nest_->tiny = false;
  }

  /// For the input at `input`, or for the result if that is null.
  constexpr void add_moves(notation::Range term, const std::size_t* input) {
    for (std::size_t axis = 0; axis < term.size(); ++axis) {
      const notation::ResolvedAxis& found = resolved_->axes[term.begin + axis];
      if (found.extent == 1) continue;
      Index factor = 1;
      for (std::size_t part = found.parts.end; part-- > found.parts.begin;) {
        const std::size_t label = resolved_->parts[part];
        if (resolved_->extents[label] == 1) continue;
        std::size_t level = 0;
        while (labels_[level] != label) ++level;
        LoopNest::Loop& loop = nest_->loops[level];
        LoopNest::Move& move = input != nullptr ? loop.inputs[*input] : loop.result;
        // A diagonal that runs through groups at different rates is left to a plan.
        if (move.axes != 0 && move.factor != factor) nest_->tiny = false;
        move = {move.axes | (std::uint64_t{1} << axis), factor};
        factor *= loop.extent;
      }
    }
  }

  const notation::Resolved* resolved_;
  LoopNest* nest_;
  std::size_t labels_[LoopNest::max_depth] = {};
};

}  // namespace ricci::detail
