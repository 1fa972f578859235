#include "errors.hpp"

#include <exception>
#include <new>

#include <ricci/core/error.hpp>

namespace ricci::python {
namespace {

PyObject* error_class = nullptr;

}  // namespace

void bind_errors(nb::module_& module) {
  const nb::tuple bases =
      nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_RuntimeError));
  error_class = checked(PyErr_NewExceptionWithDoc(
                            "ricci.Error",
                            "A call refused for its pattern, shapes or settings. Its outputs are "
                            "untouched.",
                            bases.ptr(), nullptr))
                    .release()
                    .ptr();
  module.attr("Error") = nb::handle(error_class);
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
    PyErr_SetString(PyExc_TypeError, refusal.what());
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
