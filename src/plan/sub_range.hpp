#pragma once

#include <span>

#include "plan/step.hpp"

namespace ricci {

/// The values of one label from `begin` up to `end`.
struct Range {
  Index begin;
  Index end;

  friend bool operator==(const Range&, const Range&) = default;
};

/// A step restricted to a box of its labels, and the bytes to add to each of its addresses.
struct SubStep {
  Step step;
  SmallVector<Index, 2> input_offsets;
  Index output_offset = 0;
  Index addend_offset = 0;
  /// Whether the box starts partway along a sum. Then the step has no addend, and runs with
  /// `beta = 1` after the box that starts the sum, which takes the caller's beta and C.
  bool accumulates = false;
};

/// `ranges` has one range for each label. Running boxes that tile the labels gives what the whole
/// step gives, except that partial sums pass through the output's dtype.
SubStep sub_range(const Step& step, std::span<const Range> ranges);

}  // namespace ricci
