#include "errors.hpp"

#include <exception>
#include <new>
#include <string_view>

#include <ricci/core/error.hpp>
#include <ricci/linalg/solve_error.hpp>

namespace ricci::python {
namespace {

PyObject* error_class = nullptr;
PyObject* dtype_error_class = nullptr;
PyObject* solve_error_class = nullptr;

PyObject* new_exception(const char* name, const char* doc, nb::handle base, nb::handle other_base) {
  const nb::tuple bases = nb::make_tuple(base, other_base);
  return checked(PyErr_NewExceptionWithDoc(name, doc, bases.ptr(), nullptr)).release().ptr();
}

/// A message may quote a path or a file, which need not be UTF-8. Null if Python has failed.
nb::object message_of(const std::exception& error) {
  const std::string_view text = error.what();
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

void set_error(PyObject* type, const std::exception& error) {
  if (const nb::object message = message_of(error)) PyErr_SetObject(type, message.ptr());
}

void set_solve_error(const linalg::SolveError& failure) {
  const nb::object message = message_of(failure);
  if (!message) return;
  const nb::object error = nb::steal(PyObject_CallOneArg(solve_error_class, message.ptr()));
  if (!error) return;
  const std::string_view name = linalg::name_of(failure.status());
  const nb::object status =
      nb::steal(PyUnicode_FromStringAndSize(name.data(), static_cast<Py_ssize_t>(name.size())));
  if (status && PyObject_SetAttrString(error.ptr(), "status", status.ptr()) == 0) {
    PyErr_SetObject(solve_error_class, error.ptr());
  }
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
  solve_error_class = new_exception(
      "ricci.linalg.SolveError",
      "A system that cannot be solved because of its values. `status` names the reason.",
      error_class, nb::module_::import_("numpy.linalg").attr("LinAlgError"));
  module.attr("SolveError") = nb::handle(solve_error_class);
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
    set_error(dtype_error_class, refusal);
  } catch (const linalg::SolveError& failure) {
    set_solve_error(failure);
  } catch (const Error& refusal) {
    set_error(error_class, refusal);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& failure) {
    set_error(PyExc_RuntimeError, failure);
  } catch (...) {
    PyErr_SetString(PyExc_SystemError, "unknown C++ exception");
  }
}

}  // namespace ricci::python
