#pragma once

#include <string>
#include <vector>

#include <ricci/runtime/plan.hpp>

#include "arrays.hpp"
#include "settings.hpp"

namespace ricci::python {

/// What a Python `Plan` holds.
struct Planned {
  std::string pattern;
  std::vector<Layout> layouts;
  /// The settings that every call starts from, without `optimize`: `plan` has the order.
  Settings settings;
  int threads = 0;
  Plan plan;
};

/// Computes a formula of any operands that the package accepts, in the order of `planned` if that
/// is not null. Returns `out` if there is one.
nb::object evaluate(const Formula& formula, Objects operands, Settings& settings,
                    const Planned* planned);

}  // namespace ricci::python
