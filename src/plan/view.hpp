#pragma once

#include <memory>

#include "plan/problem.hpp"

namespace ricci {

/// The layout under which the result is the very elements of the only input. Null if any value
/// changes or is placed on a diagonal, or if the labels of an axis do not continue each other.
std::unique_ptr<const Layout> view_layout(const Call& call);

}  // namespace ricci
