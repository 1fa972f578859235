#pragma once

// Python's strings, tuples and lists, for the library's values.

#include <cstddef>
#include <span>
#include <string_view>

#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>

#include "numpy_api.hpp"

namespace ricci::python {

/// They are borrowed.
using Objects = std::span<PyObject* const>;

inline Objects items_of(const nb::tuple& tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()), tuple.size()};
}

inline nb::str str_of(std::string_view text) { return nb::str(text.data(), text.size()); }

/// The UTF-8 of a `str`, which lives as long as the object.
inline std::string_view text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) throw nb::python_error();
  return {data, static_cast<std::size_t>(size)};
}

nb::tuple tuple_of(std::span<const Index> values);
nb::tuple tuple_of(std::span<const int> positions);

nb::list list_of(Objects objects);

// Lists of tuples.
nb::list list_of(const Path& path);
nb::list list_of(std::span<const Cut> cuts);

/// The keyword `device` that the options stand for: a list of names, or None.
nb::object device_keyword(const Options& options);

}  // namespace ricci::python
