#pragma once

// The loops of a tiny, fully static call, worked out at compile time.

#include <cstddef>
#include <cstdint>

#include <ricci/core/operand.hpp>
#include <ricci/notation/check.hpp>

namespace ricci::detail {

/// One loop for each label whose extent is not 1: those of the result in its order, then the sums.
struct LoopNest {
  /// Up to about this many multiplications, plain loops finish before a cached plan would.
  static constexpr Index max_work = 512;
  /// Each loop at least doubles the work.
  static constexpr std::size_t max_depth = 9;
  static constexpr std::size_t max_inputs = 8;

  struct Loop {
    Index extent = 0;
    /// For each tensor, a bit for each of its axes that this loop advances.
    std::uint64_t result_axes = 0;
    std::uint64_t input_axes[max_inputs] = {};
  };

  /// Whether the call is small enough for plain loops. If not, the rest has no meaning.
  bool tiny = false;
  /// Whether the loops leave elements of the result unwritten, as in `i->ii`.
  bool has_gaps = false;
  std::size_t kept = 0;
  std::size_t depth = 0;
  Loop loops[max_depth] = {};
};

constexpr bool is_tiny(const notation::Resolved& resolved) {
  const std::size_t inputs = resolved.inputs.size();
  if (inputs > LoopNest::max_inputs) return false;
  for (const notation::ResolvedAxis& axis : resolved.axes) {
    if (axis.extent == dyn) return false;
  }
  Index work = inputs > 1 ? static_cast<Index>(inputs) - 1 : 1;
  for (const Index extent : resolved.extents) {
    // An empty loop counts as the shortest one, so that `max_depth` holds.
    const Index factor = extent == 0 ? 2 : extent;
    if (factor > LoopNest::max_work / work) return false;
    work *= factor;
  }
  return true;
}

constexpr LoopNest make_loop_nest(const notation::Resolved& resolved) {
  LoopNest nest;
  nest.tiny = is_tiny(resolved);
  if (!nest.tiny) return nest;

  const notation::ResolvedAxis* axes = resolved.axes.data();
  std::size_t labels[LoopNest::max_depth] = {};
  const auto loop_of = [&](const notation::ResolvedAxis& axis) -> LoopNest::Loop& {
    std::size_t level = 0;
    while (level < nest.depth && labels[level] != resolved.parts[axis.parts.begin]) ++level;
    if (level == nest.depth) labels[nest.depth++] = resolved.parts[axis.parts.begin];
    nest.loops[level].extent = axis.extent;
    return nest.loops[level];
  };

  const notation::Range result = resolved.result;
  for (std::size_t at = result.begin; at < result.end; ++at) {
    if (axes[at].extent == 1) continue;
    std::uint64_t& advanced = loop_of(axes[at]).result_axes;
    nest.has_gaps = nest.has_gaps || advanced != 0;
    advanced |= std::uint64_t{1} << (at - result.begin);
  }
  nest.kept = nest.depth;
  std::size_t input = 0;
  for (const notation::Range term : resolved.inputs) {
    for (std::size_t at = term.begin; at < term.end; ++at) {
      if (axes[at].extent == 1) continue;
      loop_of(axes[at]).input_axes[input] |= std::uint64_t{1} << (at - term.begin);
    }
    ++input;
  }
  return nest;
}

}  // namespace ricci::detail
