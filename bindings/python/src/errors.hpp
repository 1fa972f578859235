#pragma once

#include <exception>

#include "numpy_api.hpp"

namespace ricci::python {

/// Adds the exception classes to the module, and has nanobind's functions report through
/// `set_python_error`.
void bind_errors(nb::module_& module);

/// Sets the Python exception that stands for a C++ one.
void set_python_error(const std::exception_ptr& error) noexcept;

}  // namespace ricci::python
