#pragma once

#include <span>
#include <string>

#include "plan/planner.hpp"

namespace ricci {

/// A table of a plan's stages, then its totals, its slices and its constants. `names` is indexed by
/// label.
std::string explain(const Planned& planned, std::span<const std::string> names, int threads);

}  // namespace ricci
