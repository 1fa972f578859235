#include "values.hpp"

#include <algorithm>
#include <complex>
#include <cstdint>
#include <optional>
#include <utility>

#include <ricci/runtime/devices.hpp>

#include "dtypes.hpp"

namespace ricci::python {
namespace {

int read_small_integer(std::string_view keyword, nb::handle value) {
  const Py_ssize_t integer = read_integer(keyword, value);
  if (!std::in_range<int>(integer)) refuse<Error>(keyword, "that of an operand", value);
  return static_cast<int>(integer);
}

}  // namespace

bool is_bool(nb::handle value) {
  return PyBool_Check(value.ptr()) || PyArray_IsScalar(value.ptr(), Bool);
}

bool is_sequence(nb::handle value) {
  return PySequence_Check(value.ptr()) != 0 && !nb::isinstance<nb::str>(value) &&
         !PyArray_IsZeroDim(value.ptr());
}

// It goes by the printed form, which PyTorch's and JAX's devices share with ours.
Device read_device(nb::handle value) {
  const nb::str text(value);
  const std::string_view name = text_of(text);
  if (name == "cpu:0") return Device::cpu();
  if (name.starts_with("<CUDA Device ") && nb::hasattr(value, "id")) {
    return Device::cuda(read_small_integer("device", value.attr("id")));
  }
  try {
    return parse_device(name);
  } catch (const Error&) {
    refuse<Error>("device", "'cpu', 'cuda' or 'cuda:N'", value);
  }
}

Py_ssize_t read_integer(std::string_view keyword, nb::handle value) {
  if (PyIndex_Check(value.ptr()) == 0) refuse<DTypeError>(keyword, "an integer", value);
  const Py_ssize_t integer = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (integer == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return integer;
}

Scalar read_factor(std::string_view keyword, nb::handle value) {
  nb::object number = nb::borrow(value);
  if (PyArray_CheckScalar(value.ptr())) number = value.attr("item")();
  if (PyFloat_Check(number.ptr())) return PyFloat_AS_DOUBLE(number.ptr());
  if (PyLong_Check(number.ptr())) {
    number = checked(PyNumber_Index(number.ptr()));
    if (std::int64_t integer = 0; nb::try_cast(number, integer)) return integer;
    if (std::uint64_t integer = 0; nb::try_cast(number, integer)) return integer;
  } else if (!PyComplex_Check(number.ptr()) &&
             !nb::isinstance(number, nb::module_::import_("numbers").attr("Number"))) {
    // Not every object with `__complex__` will do: a tensor would lose its gradient.
    refuse<DTypeError>(keyword, "a number", value);
  }
  const Py_complex parts = PyComplex_AsCComplex(number.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return std::complex<double>(parts.real, parts.imag);
}

DType read_dtype(nb::handle value) {
  if (!PyArray_DescrCheck(value.ptr()) && !PyType_Check(value.ptr())) {
    // NumPy understands neither "bfloat16" nor PyTorch's dtypes, which print as "torch.float32".
    const nb::str text(value);
    std::string_view name = text_of(text);
    constexpr std::string_view torch = "torch.";
    if (name.starts_with(torch)) name.remove_prefix(torch.size());
    for (std::size_t i = 0; i < dtype_count; ++i) {
      if (name == name_of(static_cast<DType>(i))) return static_cast<DType>(i);
    }
  }
  PyArray_Descr* descr = nullptr;
  if (PyArray_DescrConverter(value.ptr(), &descr) == NPY_FAIL) throw nb::python_error();
  const nb::object owner = checked(descr);
  const std::optional<DType> dtype = find_dtype(descr);
  if (!dtype) refuse<DTypeError>("dtype", "bool or a number of at most double precision", value);
  return *dtype;
}

AxisValues read_integers(std::string_view item, nb::handle values) {
  AxisValues integers;
  for (const nb::handle value : values) integers.push_back(read_integer(item, value));
  return integers;
}

std::vector<int> read_positions(std::string_view position, nb::handle values) {
  std::vector<int> positions;
  for (const nb::handle item : values) positions.push_back(read_small_integer(position, item));
  return positions;
}

std::vector<Cut> read_cuts(nb::handle values) {
  std::vector<Cut> cuts;
  for (const nb::handle cut : values) {
    if (!is_sequence(cut) || nb::len(cut) != 3) {
      refuse<DTypeError>("a cut", "a tuple (operand, axis, length)", cut);
    }
    cuts.push_back({.operand = read_small_integer("the position in a cut", cut[0]),
                    .axis = read_small_integer("the axis in a cut", cut[1]),
                    .length = read_integer("the length in a cut", cut[2])});
  }
  return cuts;
}

double read_real(std::string_view keyword, nb::handle value) {
  const Scalar number = read_factor(keyword, value);
  if (!number.fits(DType::float64)) refuse<DTypeError>(keyword, "a real number", value);
  return number.value().real();
}

std::size_t read_position(std::string_view keyword, nb::handle value,
                          std::span<const std::string_view> names) {
  const bool is_text = nb::isinstance<nb::str>(value);
  if (is_text) {
    const auto found = std::ranges::find(names, text_of(value));
    if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  }
  std::string wanted;
  for (const std::string_view name : names) {
    wanted += (wanted.empty() ? "one of '" : ", '") + std::string(name) + "'";
  }
  if (is_text) refuse<Error>(keyword, wanted, value);
  refuse<DTypeError>(keyword, wanted, value);
}

}  // namespace ricci::python
