#pragma once

#include <span>

#include <ricci/core/formula.hpp>
#include <ricci/runtime/plan.hpp>

#include "arrays.hpp"
#include "planned.hpp"
#include "settings.hpp"

namespace ricci::python {

/// Runs the slices that the settings name, as `run_work` does.
void run_plan(const Plan& plan, const Output& output, std::span<const Operand> inputs,
              const Settings& settings);

/// Computes a formula of any operands that the package accepts, in the order of `planned` if that
/// is not null; they are then as many as its inputs. Returns `out` if there is one.
nb::object evaluate(const Formula& formula, Objects operands, Settings& settings,
                    const Planned* planned);

}  // namespace ricci::python
