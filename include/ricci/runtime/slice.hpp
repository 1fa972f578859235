#pragma once

#include <optional>
#include <span>

#include <ricci/core/operand.hpp>

namespace ricci {

/// Python's `start:stop:step` along one axis: a negative bound counts from the end, and one beyond
/// the axis stops at its end.
struct Slice {
  std::optional<Index> start = std::nullopt;
  std::optional<Index> stop = std::nullopt;
  Index step = 1;

  /// The first index that it takes from an axis, if it takes any.
  constexpr Index first(Index extent) const { return bound(start, extent, step < 0); }
  /// How many indices it takes. The step is not 0.
  constexpr Index count(Index extent) const {
    const Index distance = bound(stop, extent, step > 0) - first(extent);
    if (step > 0) return distance > 0 ? ((distance - 1) / step) + 1 : 0;
    return distance < 0 ? ((distance + 1) / step) + 1 : 0;
  }

 private:
  constexpr Index bound(std::optional<Index> given, Index extent, bool high_by_default) const {
    const Index low = step < 0 ? -1 : 0;
    const Index high = low + extent;
    if (!given) return high_by_default ? high : low;
    const Index index = *given < 0 ? *given + extent : *given;
    if (index < low) return low;
    return index > high ? high : index;
  }
};

/// A view with one slice for each of the first axes. To insert or accumulate into a slice, make it
/// the output of any call. Throws `Error` for more slices than axes, and for a step of 0.
Operand slice(const Operand& tensor, std::span<const Slice> slices);
Output slice(const Output& tensor, std::span<const Slice> slices);

}  // namespace ricci
