#pragma once

#include <memory>

#include "plan/problem.hpp"

namespace ricci {

/// The layout under which the result is the very elements of the only input. Null if anything is
/// summed, conjugated, cast or placed on a diagonal, or if an axis of the result is a group.
std::unique_ptr<const Layout> view_layout(const Einsum& einsum);

}  // namespace ricci
