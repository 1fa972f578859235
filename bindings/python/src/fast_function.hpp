#pragma once

// Plain C functions, since nanobind's dispatch would pack the operands into a tuple and match every
// keyword on every call.

#include <array>
#include <cstddef>
#include <exception>

#include "arrays.hpp"
#include "errors.hpp"

namespace ricci::python {

/// The borrowed arguments of a call. Keyword `names[i]` has `values[i]`.
struct Arguments {
  Objects positional;
  Objects names;
  Objects values;
};

template <nb::object (*Function)(const Arguments&)>
PyObject* call_fast(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                    PyObject* keywords) noexcept {
  try {
    Arguments arguments{{values, static_cast<std::size_t>(count)}, {}, {}};
    if (keywords != nullptr) {
      arguments.names = {PySequence_Fast_ITEMS(keywords),
                         static_cast<std::size_t>(PyTuple_GET_SIZE(keywords))};
      arguments.values = {values + count, arguments.names.size()};
    }
    return Function(arguments).release().ptr();
  } catch (...) {
    set_python_error(std::current_exception());
    return nullptr;
  }
}

/// The first lines of `doc`, down to `--`, are the signature that `inspect` shows.
template <nb::object (*Function)(const Arguments&)>
void define_fast(nb::module_& module, const char* name, const char* doc) {
  static std::array<PyMethodDef, 2> functions = {
      {{.ml_name = name,
        .ml_meth = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call_fast<Function>)),
        .ml_flags = METH_FASTCALL | METH_KEYWORDS,
        .ml_doc = doc},
       {}}};
  if (PyModule_AddFunctions(module.ptr(), functions.data()) < 0) throw nb::python_error();
}

}  // namespace ricci::python
