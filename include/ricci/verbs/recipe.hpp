#pragma once

#include <span>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>

namespace ricci::erased {

/// A pattern of one operand as steps that any array library has, for work that a `Plan` cannot do,
/// such as a caller's own reduction: reshape to `split`, transpose by `order`, reduce the last
/// axes, reshape to `kept`, broadcast to `expanded`, and reshape to `result`.
struct Recipe {
  AxisValues split;
  /// The kept axes as the result orders them, then the dropped ones as the operand does.
  AxisValues order;
  /// One for each dropped axis. They apply from the last to the first.
  std::vector<Reducer> reducers;
  /// Whether the result has a label that the operand lacks, even one of extent 1.
  bool adds = false;
  /// One extent for each label of the result. In `kept`, that of an added label is 1.
  AxisValues kept;
  AxisValues expanded;
  AxisValues result;
};

/// For `rearrange`, `reduce`, `repeat` and `einops`. Throws `Error` as planning does.
Recipe recipe(const Formula& formula, std::span<const Index> shape);

}  // namespace ricci::erased
