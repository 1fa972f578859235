#pragma once

#include "arrays.hpp"
#include "planned.hpp"

namespace ricci::python {

/// Reads the keywords of a call. No message names the verb.
void read_run_keywords(const Planned& planned, const nb::dict& keywords, Settings& settings);

/// Throws `Error` unless a call takes so many operands.
void check_count(const Planned& planned, std::size_t given);

/// Calls a Python `Plan`. `keywords` is a dict or null.
nb::object call_plan(Planned& planned, Objects operands, PyObject* keywords);

/// The same as a `Task`.
nb::object submit_plan(Planned& planned, Objects operands, const nb::dict& keywords);

}  // namespace ricci::python
