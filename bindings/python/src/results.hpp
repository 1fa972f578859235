#pragma once

#include <ricci/core/operand.hpp>

#include "arrays.hpp"

namespace ricci::python {

/// What a new result is made as.
struct ResultKind {
  Order order = Order::row_major;
  /// An object with `__dlpack__`, rather than a NumPy array.
  bool foreign = false;
  /// The NumPy array whose dtype the result takes, if the layout is opaque.
  PyObject* opaque = nullptr;
};

/// Makes an uninitialised array for `output.layout`, which is contiguous in `kind.order`, and sets
/// `output.data`.
nb::object new_result(Output& output, const ResultKind& kind);

}  // namespace ricci::python
