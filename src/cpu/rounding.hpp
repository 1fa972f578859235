#pragma once

#include "core/rounding.hpp"

namespace ricci::cpu {

/// A count as the cost model takes it.
constexpr double real(Index count) { return static_cast<double>(count); }

}  // namespace ricci::cpu
