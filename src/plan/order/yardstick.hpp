#pragma once

#include <optional>

#include "plan/order/budget.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

/// The tree that the greedy method of opt_einsum gives, ties included. Greedy searches are chaotic,
/// so only a search that has this tree among its candidates can promise to be no worse.
/// The method is quadratic in the holders of a label: nothing if the meter runs out.
std::optional<Merges> yardstick_order(const Network& network, Meter& meter);

}  // namespace ricci
