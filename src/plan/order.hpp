#pragma once

#include <ricci/core/options.hpp>

#include "plan/tree.hpp"

namespace ricci {

/// A finished tree, the same on every call.
Tree search_order(const Network& network, Search search);

}  // namespace ricci
