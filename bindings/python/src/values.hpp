#pragma once

// Reads one argument of a call. A message calls it `keyword`, and does not name the verb.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/core/formula.hpp>
#include <ricci/core/options.hpp>

#include "objects.hpp"

namespace ricci::python {

/// Throws `Refusal`: `Error` for a wrong value, `DTypeError` (Python's TypeError) for a wrong type.
template <class Refusal>
[[noreturn]] void refuse(std::string_view keyword, std::string_view wanted, nb::handle value) {
  throw Refusal(std::string(keyword) + " must be " + std::string(wanted) + ", not " +
                nb::repr(value).c_str());
}

/// Python's or NumPy's.
bool is_bool(nb::handle value);

/// Neither a `str` nor an array of rank 0 counts as one.
bool is_sequence(nb::handle value);

/// Saturates at the ends of `Py_ssize_t`.
Py_ssize_t read_integer(std::string_view keyword, nb::handle value);

/// Any number. An integer of 64 bits stays exact.
Scalar read_factor(std::string_view keyword, nb::handle value);

double read_real(std::string_view keyword, nb::handle value);

/// A name, or a dtype of NumPy or PyTorch.
DType read_dtype(nb::handle value);

/// A name, or a device of another library.
Device read_device(nb::handle value);

/// Any iterable of integers, each of which errors call `item`.
AxisValues read_integers(std::string_view item, nb::handle values);

/// The same for positions of operands.
std::vector<int> read_positions(std::string_view position, nb::handle values);

/// Tuples (operand, axis, length).
std::vector<Cut> read_cuts(nb::handle values);

/// The position of a `str` among `names`.
std::size_t read_position(std::string_view keyword, nb::handle value,
                          std::span<const std::string_view> names);

/// `names` are in the order of the enumerators.
template <class Enum>
Enum read_named(std::string_view keyword, nb::handle value,
                std::span<const std::string_view> names = names_of<Enum>) {
  return static_cast<Enum>(read_position(keyword, value, names));
}

}  // namespace ricci::python
