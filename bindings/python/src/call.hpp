#pragma once

#include <cstddef>

#include <ricci/core/formula.hpp>

#include "arrays.hpp"
#include "planned.hpp"
#include "settings.hpp"

namespace ricci::python {

inline bool is_contraction(const Formula& formula) { return formula.verb <= Verb::contract; }

/// What errors call the first input. The destination of an assignment comes before it.
std::size_t first_number(const Formula& formula);

/// `evaluate`, once the operands, `out` and `c` are arrays, or sparse inputs of a contraction. It
/// chooses between a view, a new result and `out`, and finds the plan.
nb::object run_call(const Formula& formula, Objects operands, Settings& settings,
                    const Planned* planned);

}  // namespace ricci::python
