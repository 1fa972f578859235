#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ricci/core/operand.hpp>

#include "numpy_api.hpp"

namespace ricci::python {

// An array, here, is an exact `numpy.ndarray` or a `Foreign`. `ricci._hosts` makes one of the rest.

/// What an error calls an argument: "operand 2", or "out" where the number is 0.
struct Role {
  std::string_view noun;
  std::size_t number = 0;

  std::string text() const;
};

enum class Order : std::uint8_t { row_major, column_major };

bool is_array(PyObject* object);

inline bool is_foreign(PyObject* array) { return !PyArray_CheckExact(array); }

inline bool is_byte_swapped(PyObject* array) {
  return !is_foreign(array) && PyArray_ISBYTESWAPPED(as_ndarray(array));
}

/// Describes the array in `operand`, apart from its byte order.
void read_operand(PyObject* array, Role role, Operand& operand);

/// Likewise, and throws `Error` if the array is read-only.
void read_output(PyObject* array, Output& output);

bool is_contiguous(const Layout& layout, Order order);

/// A copy in native byte order, with the axes in the same order in memory.
nb::object unswapped_copy(PyObject* array);

/// Whether the array's library can take a view that is as writeable as the array.
bool has_views(PyObject* array);

/// The array's memory under another layout, as writeable as the array.
nb::object make_view(PyObject* array, const Layout& layout);

}  // namespace ricci::python
