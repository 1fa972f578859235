#pragma once

#include "numpy_api.hpp"

namespace ricci::python {

void bind_einsum(nb::module_& module);
void bind_plan(nb::module_& module);
void bind_words(nb::module_& module);
void bind_assembly(nb::module_& module);
void bind_shapes(nb::module_& module);

}  // namespace ricci::python
