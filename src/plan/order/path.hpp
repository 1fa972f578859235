#pragma once

#include <ricci/core/options.hpp>

#include "plan/order/tree.hpp"

namespace ricci {

/// The tree of a path in NumPy's format. An entry of one position moves that operand to the end,
/// and `search` orders the operands of an entry of three or more. Throws `Error` for a bad path.
Tree follow_path(const Network& network, const Path& path, Search search,
                 const Context& context = {});

/// A finished tree in NumPy's format: pairs, or one entry of one position for a single input.
Path path_of(const Tree& tree);

}  // namespace ricci
