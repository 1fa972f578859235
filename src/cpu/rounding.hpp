#pragma once

#include <ricci/core/operand.hpp>

namespace ricci::cpu {

/// For `count >= 0` and `size > 0`.
constexpr Index divide_up(Index count, Index size) {
  return count == 0 ? 0 : ((count - 1) / size) + 1;
}
constexpr Index round_up(Index count, Index size) { return divide_up(count, size) * size; }

/// A count as the cost model takes it.
constexpr double real(Index count) { return static_cast<double>(count); }

}  // namespace ricci::cpu
