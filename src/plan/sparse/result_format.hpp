#pragma once

#include <span>

#include <ricci/core/operand.hpp>

#include "notation/binding.hpp"

namespace ricci::mixed {

/// Whether the result has rank 2 or more, and either all operands are sparse or two of its labels
/// are connected through sparse operands alone. Extents play no part.
bool is_sparse_by_rule(const Binding& binding, std::span<const Operand> inputs);

}  // namespace ricci::mixed
