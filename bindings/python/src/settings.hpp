#pragma once

#include <cstdint>
#include <string_view>

#include <ricci/core/options.hpp>

#include "dtypes.hpp"

namespace ricci::python {

/// The `order` keyword: "K", "C", "F" or "A".
enum class OrderRequest : std::uint8_t { free, row_major, column_major, as_operands };

/// The keyword arguments of a call. The arrays are borrowed, and null if absent.
struct Settings {
  Options options;
  PyObject* out = nullptr;
  PyObject* c = nullptr;
  OrderRequest order = OrderRequest::free;
  Casting casting = Casting::safe;
};

/// Reads one keyword argument of `einsum`.
void read_setting(std::string_view name, nb::handle value, Settings& settings);

std::string_view name_of(Casting casting);

/// The UTF-8 of a `str`, which lives as long as the object.
inline std::string_view text_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) throw nb::python_error();
  return {data, static_cast<std::size_t>(size)};
}

}  // namespace ricci::python
