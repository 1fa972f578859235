#pragma once

#include "sparse/steps/factor.hpp"

namespace ricci::mixed {

/// The product of two plain sparse factors, as one of matrices whose axes are groups of labels.
/// With a `mask`, which has all the labels that are kept, only where that has an entry.
Outcome multiply_grouped(const Factor& left, const Factor& right, const Roles& roles,
                         const Factor* mask, Run& run);

}  // namespace ricci::mixed
