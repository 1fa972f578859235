#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ricci/core/operand.hpp>

#include "objects.hpp"

namespace ricci::python {

// An array, here, is an exact `numpy.ndarray` or a `Foreign`. `ricci._hosts` makes one of the rest.
// The functions below take nothing else, unless they say so.

/// What an error calls an argument: "operand 2", or "out" where the number is 0.
struct Role {
  std::string_view noun;
  std::size_t number = 0;

  std::string text() const;
};

enum class Order : std::uint8_t { row_major, column_major };

/// The class `Foreign`, once the module has been imported.
inline PyTypeObject* foreign_type = nullptr;

// The next three take any object.

inline bool is_foreign(PyObject* array) {
  return !PyArray_CheckExact(array) && Py_IS_TYPE(array, foreign_type);
}

inline bool is_array(PyObject* object) { return PyArray_CheckExact(object) || is_foreign(object); }

inline bool is_byte_swapped(PyObject* array) {
  return PyArray_CheckExact(array) && PyArray_ISBYTESWAPPED(as_ndarray(array));
}

/// Whether the arrays are to be moved as `Options::opaque`: the kernels cannot read them as
/// numbers, they hold no references, and all have one dtype. `out` may be null.
bool are_opaque(Objects arrays, PyObject* out);

/// Describes the array in `operand`, apart from its byte order. No message names the verb.
void read_operand(PyObject* array, Role role, Operand& operand, bool opaque = false);

/// The same for any object, which is refused unless it is an array in native byte order.
Operand resident_operand(nb::handle array, Role role);

/// Also refuses an array on a GPU and an `AnyTensor`, so the host may follow the address.
Operand native_operand(nb::handle array, Role role);

/// Throws `DTypeError` if the kernels cannot compute with it.
DType arithmetic_dtype(PyArray_Descr* descr, Role role);

bool is_writeable(PyObject* array);

/// As `read_operand`, and throws `Error` if the array is read-only.
void read_output(PyObject* array, Output& output, bool opaque);

/// For after the call has written to `out`: gives the caller's own object.
nb::object written_output(PyObject* array);

bool is_contiguous(const Layout& layout, Order order);

/// A copy in native byte order, with the axes in the same order in memory.
nb::object unswapped_copy(PyObject* array);

/// Whether the array's library can take a view that is as writeable as the array.
bool has_views(PyObject* array);

struct ViewOptions {
  Index byte_offset = 0;
  /// Whether the layout's last axis holds the words of an element.
  bool opaque = false;
  bool read_only = false;
};

/// The array's memory under another layout, at most as writeable as the array, and in the kind of
/// its library. That of an `AnyTensor` is copied.
nb::object make_view(PyObject* array, const Layout& layout, const ViewOptions& options);

}  // namespace ricci::python
