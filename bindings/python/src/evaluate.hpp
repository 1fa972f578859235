#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/runtime/plan.hpp>

#include "settings.hpp"

namespace ricci::python {

using Objects = std::span<PyObject* const>;

inline Objects items_of(const nb::tuple& tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()), tuple.size()};
}

/// What a Python `Plan` holds.
struct Planned {
  std::string pattern;
  std::vector<Layout> layouts;
  /// The settings that every call starts from, without `optimize`: `plan` has the order.
  Settings settings;
  int threads = 0;
  Plan plan;
};

/// Computes an einsum of any operands that the package accepts, in the order of `planned` if that
/// is not null. Returns `out` if there is one.
nb::object evaluate(std::string_view pattern, Objects operands, Settings& settings,
                    const Planned* planned);

}  // namespace ricci::python
