#pragma once

// Elements of no dtype, which lie as words along one more axis: see `Options::opaque`.

#include <span>

#include <ricci/core/options.hpp>

#include "notation/binding.hpp"

namespace ricci::detail {

/// Throws `DTypeError` unless the inputs and the output, which may be null, hold the same words,
/// and the options ask for no arithmetic.
void check_opaque(std::span<const Operand> inputs, const Layout* output, const Options& options);

/// Binds a formula to the axes before the words, and gives those a label of their own. Throws
/// `DTypeError` for a formula that does more than move elements.
Binding bind_opaque(const Formula& formula, std::span<const Operand> inputs, const Layout* output);

}  // namespace ricci::detail
