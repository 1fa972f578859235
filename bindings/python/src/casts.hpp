#pragma once

#include <span>

#include <ricci/core/operand.hpp>

#include "settings.hpp"

namespace ricci::python {

/// Throws `DTypeError` if the call needs a cast that `settings.casting` forbids. Where the library
/// would not allow a cast by itself, names the compute dtype in the options, which does.
void check_casts(std::span<const Operand> inputs, const Layout* output, Settings& settings);

/// Turns `settings.most_elements` into a limit on the workspace, in bytes of the compute dtype.
void limit_elements(std::span<const Operand> inputs, const Layout* output, Settings& settings);

}  // namespace ricci::python
