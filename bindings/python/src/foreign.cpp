#include "foreign.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/runtime/devices.hpp>

#include "dlpack.hpp"
#include "dtypes.hpp"
#include "handles.hpp"
#include "values.hpp"

namespace ricci::python {
namespace {

struct Recognised {
  const char* module;
  const char* type;
  const Library* (*make)(nb::handle module);
};

constexpr auto recognised = std::to_array<Recognised>(
    {{"torch", "Tensor", make_torch_library}, {"cupy", "ndarray", make_cupy_library}});

bool is_instance(PyObject* object, nb::handle type) {
  return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

}  // namespace

const Library* known_library(PyObject* object) {
  // It keeps a reference to each type. The GIL guards it.
  static auto& met = *new std::vector<std::pair<nb::handle, const Library*>>();
  for (const auto& [type, library] : met) {
    if (is_instance(object, type)) return library;
  }
  if (is_handle(object)) return &handle_library();
  // Whoever holds an array has imported its library already.
  for (const Recognised& each : recognised) {
    const nb::object module =
        nb::borrow(PyDict_GetItemString(PyImport_GetModuleDict(), each.module));
    if (!module) continue;
    nb::object type = nb::getattr(module, each.type, nb::none());
    if (!type.is_type() || !is_instance(object, type)) continue;
    const Library* library = each.make(module);
    met.emplace_back(type.release(), library);
    return library;
  }
  return nullptr;
}

nb::object borrow_foreign(const Library& library, PyObject* array, Role role, bool written) {
  Foreign foreign = {.library = &library, .source = nb::borrow(array)};
  library.borrow(foreign, role, written);
  const Operand& operand = foreign.operand;
  if (operand.data == nullptr && operand.residence.storage == nullptr &&
      std::ranges::count(operand.layout.extents, 0) == 0) {
    throw DTypeError(role.text() + " has a shape but no elements in memory");
  }
  return nb::cast(std::move(foreign));
}

void bind_foreign(nb::module_& module) {
  nb::class_<Foreign>(module, "Foreign", "A borrowed array of another library than NumPy.",
                      nb::is_final())
      .def_prop_ro("shape",
                   [](const Foreign& self) { return tuple_of(self.operand.layout.extents); })
      .def_prop_ro(
          "dtype",
          [](const Foreign& self) { return checked(new_descr(self.operand.layout.dtype)); })
      .def_prop_ro("dtype_name",
                   [](const Foreign& self) { return str_of(name_of(self.operand.layout.dtype)); })
      .def_prop_ro("device", [](const Foreign& self) {
        return str_of(name_of(device_of(self.operand.residence)));
      });
  foreign_type = reinterpret_cast<PyTypeObject*>(nb::type<Foreign>().ptr());
  module.def(
      "borrow",
      [](nb::handle array, const nb::str& role, bool written) {
        const Library* library = known_library(array.ptr());
        return borrow_foreign(library != nullptr ? *library : dlpack_library(), array.ptr(),
                              {.noun = text_of(role)}, written);
      },
      nb::arg("array"), nb::arg("role"), nb::arg("written") = false);
}

}  // namespace ricci::python
