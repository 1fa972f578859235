#pragma once

#include <cstddef>
#include <optional>

#include "plan/order/slicing.hpp"
#include "plan/problem.hpp"

namespace ricci {

/// What a tree would need, where it could not be fitted.
struct Shortfall {
  /// The least workspace of those attempts that do not depend on the room.
  std::size_t workspace = unlimited;
  /// As in `Folding` and `Problem`.
  std::size_t constant_bytes = 0;
  std::size_t temporary_bytes = 0;
  /// What the intermediates take without further cuts, and at the least with them.
  double log2_unsliced_bytes = log2_of_zero;
  double log2_sliced_bytes = log2_of_zero;
  /// One that fits, but would take too long.
  std::optional<Slicing> hopeless;
};

/// Throws the `Error` that names the bytes which a call needs, and the limit that they break.
/// `memory_bytes` is all the memory of its device.
[[noreturn]] void refuse_plan(const Shortfall& shortfall, const Call& call,
                              std::size_t memory_bytes);

}  // namespace ricci
