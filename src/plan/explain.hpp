#pragma once

#include <span>
#include <string>

#include "plan/program.hpp"

namespace ricci {

/// A table of a program's stages, then its totals. `names` is indexed by label.
std::string explain(const Program& program, std::span<const std::string> names, int threads);

}  // namespace ricci
