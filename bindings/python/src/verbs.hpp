#pragma once

// Each adds the functions and classes of one file to the module.

#include "numpy_api.hpp"

namespace ricci::python {

void bind_einsum(nb::module_& module);
void bind_plan(nb::module_& module);
void bind_plan_rehearsal(nb::module_& module);
void bind_plan_state(nb::module_& module);
void bind_words(nb::module_& module);
void bind_assembly(nb::module_& module);
void bind_shapes(nb::module_& module);
void bind_tracking(nb::module_& module);
void bind_paths(nb::module_& module);
void bind_decompositions(nb::module_& module);
void bind_sparse_tensor(nb::module_& module);
void bind_sparse_algebra(nb::module_& module);
void bind_sparse_assembly(nb::module_& module);
void bind_solvers(nb::module_& module);
void bind_files(nb::module_& module);
void bind_mpi(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_tasks(nb::module_& module);

}  // namespace ricci::python
