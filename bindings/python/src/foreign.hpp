#pragma once

#include <nanobind/ndarray.h>

#include <ricci/core/operand.hpp>

#include "numpy_api.hpp"

namespace ricci::python {

/// Another library's array, borrowed through DLPack.
struct Foreign {
  nb::ndarray<nb::ro> owner;
  Operand operand;
  bool writeable = false;
};

void bind_foreign(nb::module_& module);

/// An object with `__dlpack__` for memory that `owner` keeps alive.
nb::object export_dlpack(void* data, const Layout& layout, nb::handle owner, bool writeable);

}  // namespace ricci::python
