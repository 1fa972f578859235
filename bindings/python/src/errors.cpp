#include "errors.hpp"

#include <exception>
#include <new>

#include <ricci/core/error.hpp>

namespace ricci::python {
namespace {

PyObject* error_class = nullptr;
PyObject* dtype_error_class = nullptr;

PyObject* new_exception(const char* name, const char* doc, nb::handle base, nb::handle other_base) {
  const nb::tuple bases = nb::make_tuple(base, other_base);
  return checked(PyErr_NewExceptionWithDoc(name, doc, bases.ptr(), nullptr)).release().ptr();
}

}  // namespace

void bind_errors(nb::module_& module) {
  // The first base of each is what NumPy raises, and the second what einops does.
  error_class = new_exception(
      "ricci.Error",
      "A call refused for its pattern, shapes or settings. Its outputs are untouched.",
      PyExc_ValueError, PyExc_RuntimeError);
  dtype_error_class = new_exception(
      "ricci.DTypeError",
      "A call refused for its dtypes, or for the type of an argument. Its outputs are untouched.",
      PyExc_TypeError, PyExc_NotImplementedError);
  module.attr("Error") = nb::handle(error_class);
  module.attr("DTypeError") = nb::handle(dtype_error_class);
  // Translators are shared with other extensions, whose exceptions must pass through.
  nb::register_exception_translator([](const std::exception_ptr& error, void*) {
    try {
      std::rethrow_exception(error);
    } catch (const Error&) {
      set_python_error(error);
    }
  });
}

void set_python_error(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (nb::python_error& raised) {
    raised.restore();
  } catch (const DTypeError& refusal) {
    PyErr_SetString(dtype_error_class, refusal.what());
  } catch (const Error& refusal) {
    PyErr_SetString(error_class, refusal.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& failure) {
    PyErr_SetString(PyExc_RuntimeError, failure.what());
  } catch (...) {
    PyErr_SetString(PyExc_SystemError, "unknown C++ exception");
  }
}

}  // namespace ricci::python
