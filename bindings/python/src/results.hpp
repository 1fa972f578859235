#pragma once

#include <ricci/core/operand.hpp>

#include "arrays.hpp"

namespace ricci::python {

/// Makes an uninitialised NumPy array for `output.layout`, which is contiguous in `order`, and sets
/// `output.data`.
nb::object new_ndarray(Output& output, Order order);

/// Likewise an object with `__dlpack__`.
nb::object new_dlpack(Output& output);

}  // namespace ricci::python
