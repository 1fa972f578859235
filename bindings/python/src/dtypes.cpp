#include "dtypes.hpp"

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include <ricci/core/error.hpp>

namespace ricci::python {
namespace {

/// In the order of `DType`. bfloat16 gets its number only when ml_dtypes is imported.
constexpr std::array<int, dtype_count> type_numbers = {
    NPY_BOOL,   NPY_INT8,    NPY_INT16,   NPY_INT32,     NPY_INT64,
    NPY_UINT8,  NPY_UINT16,  NPY_UINT32,  NPY_UINT64,    NPY_HALF,
    NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

PyArray_Descr* new_bfloat16_descr() {
  nb::object package;
  try {
    package = nb::module_::import_("ml_dtypes");
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
    throw DTypeError("a NumPy array of bfloat16 needs the package ml_dtypes");
  }
  const nb::object type = package.attr("bfloat16");
  PyArray_Descr* descr = nullptr;
  if (PyArray_DescrConverter(type.ptr(), &descr) == NPY_FAIL) throw nb::python_error();
  return descr;
}

}  // namespace

std::optional<DType> find_dtype(PyArray_Descr* descr) {
  switch (descr->type_num) {
    case NPY_BOOL: return DType::boolean;
    case NPY_BYTE: return dtype_of<npy_byte>;
    case NPY_SHORT: return dtype_of<npy_short>;
    case NPY_INT: return dtype_of<npy_int>;
    case NPY_LONG: return dtype_of<npy_long>;
    case NPY_UBYTE: return dtype_of<npy_ubyte>;
    case NPY_USHORT: return dtype_of<npy_ushort>;
    case NPY_UINT: return dtype_of<npy_uint>;
    case NPY_ULONG: return dtype_of<npy_ulong>;
    case NPY_HALF: return DType::float16;
    case NPY_LONGLONG: return dtype_of<npy_longlong>;
    case NPY_FLOAT: return DType::float32;
    case NPY_ULONGLONG: return dtype_of<npy_ulonglong>;
    case NPY_DOUBLE: return DType::float64;
    case NPY_CFLOAT: return DType::complex64;
    case NPY_CDOUBLE: return DType::complex128;
    default: break;
  }
  if (descr->typeobj != nullptr &&
      std::string_view(descr->typeobj->tp_name) == "ml_dtypes.bfloat16") {
    return DType::bfloat16;
  }
  return std::nullopt;
}

PyArray_Descr* new_descr(DType dtype) {
  if (dtype == DType::bfloat16) return new_bfloat16_descr();
  return PyArray_DescrFromType(type_numbers[static_cast<std::size_t>(dtype)]);
}

bool can_cast(DType from, DType to, Casting casting) {
  switch (casting) {
    case Casting::no:
    case Casting::equiv: return from == to;
    case Casting::safe: return from == to || promote(std::array{from, to}) == to;
    case Casting::same_kind: return kind_of(from) <= kind_of(to);
    case Casting::unsafe: break;
  }
  return true;
}

}  // namespace ricci::python
