#pragma once

// A formula of one operand, applied to a list of tensors that counts as stacked on a new first
// axis. These calls cast, check and allow overlap as those of assemble.hpp do.

#include <span>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>

namespace ricci {

/// The row-major layout of a new result.
Layout stacked_layout(const Formula& formula, std::span<const Operand> list,
                      const Options& options);

/// Each tensor goes straight to its place in the output. The stack is made first only if the
/// formula reduces or scales, or interleaves many tensors finely.
void run_stacked(const Formula& formula, const Output& output, std::span<const Operand> list,
                 const Options& options);

}  // namespace ricci
