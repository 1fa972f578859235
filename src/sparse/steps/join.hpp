#pragma once

#include "sparse/steps/terms.hpp"

namespace ricci::mixed {

/// Each term paired with each entry of `factor` that agrees with it in the sparse labels of both.
/// There may be none.
Terms join(const Terms& terms, const Factor& factor, Run& run);

}  // namespace ricci::mixed
