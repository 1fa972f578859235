#pragma once

#include <cstddef>
#include <string>

#include "network/network.hpp"

namespace ricci::cli {

/// A line for each step of an order, or for the `most` costliest, in the order in which they run.
std::string format_steps(const LabelledNetwork& network, const FoundPath& order, std::size_t most);

/// The order's cost, its memory and its slices.
std::string format_totals(const LabelledNetwork& network, const FoundPath& order, DType dtype,
                          Precision precision);

}  // namespace ricci::cli
