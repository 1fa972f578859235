#pragma once

#include <optional>

#include "plan/order/budget.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

/// The best tree that beats `rival` and has no outer product, but of whole components. Dynamic
/// programming over connected subsets of the inputs reaches far in chains and other thin networks.
/// Nothing if it finds none before the meter runs out, or if there are more than 64 inputs.
std::optional<Tree> best_connected_tree(const Tree& rival, Meter& meter);

}  // namespace ricci
