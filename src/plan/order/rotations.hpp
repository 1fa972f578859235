#pragma once

#include "plan/order/tree.hpp"

namespace ricci {

/// Turns `(ab)c` into `(ac)b` or `(bc)a` wherever that costs less, for a bounded number of tries.
/// This mends what a greedy search misjudges close by, and is exact for three inputs.
Tree improve_by_rotations(const Tree& tree);

}  // namespace ricci
