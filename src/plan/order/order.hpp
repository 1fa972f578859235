#pragma once

#include <ricci/core/options.hpp>

#include "plan/order/tree.hpp"

namespace ricci {

/// A finished tree, the same on every call.
Tree search_order(const Network& network, Search search);

}  // namespace ricci
