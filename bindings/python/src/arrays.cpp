#include "arrays.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>

#include <ricci/core/error.hpp>
#include <ricci/runtime/devices.hpp>

#include "dtypes.hpp"
#include "foreign.hpp"

namespace ricci::python {
namespace {

void read_layout(PyArrayObject* array, Role role, bool opaque, Layout& layout) {
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(array));
  if (opaque) {
    layout = opaque_layout(PyArray_ITEMSIZE(array),
                           {reinterpret_cast<const Index*>(PyArray_DIMS(array)), rank},
                           {reinterpret_cast<const Index*>(PyArray_STRIDES(array)), rank});
    return;
  }
  layout.dtype = arithmetic_dtype(PyArray_DESCR(array), role);
  layout.extents.assign(PyArray_DIMS(array), PyArray_DIMS(array) + rank);
  layout.byte_strides.assign(PyArray_STRIDES(array), PyArray_STRIDES(array) + rank);
}

[[noreturn]] void refuse_dtype(PyArray_Descr* descr, Role role) {
  const nb::str name(nb::handle(reinterpret_cast<PyObject*>(descr)));
  throw DTypeError(role.text() + " has dtype " + name.c_str() +
                   ", but only bool, integers, float16, bfloat16, float32, float64, complex64 and "
                   "complex128 have arithmetic");
}

}  // namespace

DType arithmetic_dtype(PyArray_Descr* descr, Role role) {
  const std::optional<DType> dtype = find_dtype(descr);
  if (!dtype) refuse_dtype(descr, role);
  return *dtype;
}

bool is_writeable(PyObject* array) {
  return is_foreign(array) ? as_foreign(array).writeable : PyArray_ISWRITEABLE(as_ndarray(array));
}

std::string Role::text() const {
  return number == 0 ? std::string(noun) : std::string(noun) + ' ' + std::to_string(number);
}

bool are_opaque(Objects arrays, PyObject* out) {
  if (arrays.empty() || is_foreign(arrays[0])) return false;
  PyArray_Descr* descr = PyArray_DESCR(as_ndarray(arrays[0]));
  if (!is_byte_swapped(arrays[0]) && find_dtype(descr)) return false;
  // NumPy would give a new array of strings of length 0 a length of 1.
  if (PyDataType_ISSTRING(descr) && PyDataType_ELSIZE(descr) == 0) return false;
  if (PyDataType_REFCHK(descr)) return false;
  const auto alike = [descr](PyObject* array) {
    return !is_foreign(array) && PyArray_EquivTypes(descr, PyArray_DESCR(as_ndarray(array))) != 0;
  };
  return std::ranges::all_of(arrays, alike) && (out == nullptr || alike(out));
}

void read_operand(PyObject* array, Role role, Operand& operand, bool opaque) {
  if (is_foreign(array)) {
    operand = as_foreign(array).operand;
    return;
  }
  operand.data = PyArray_DATA(as_ndarray(array));
  read_layout(as_ndarray(array), role, opaque, operand.layout);
}

Operand resident_operand(nb::handle array, Role role) {
  if (!is_array(array.ptr()) || is_byte_swapped(array.ptr())) {
    throw DTypeError(role.text() + " must be an array in native byte order");
  }
  Operand operand;
  read_operand(array.ptr(), role, operand);
  return operand;
}

Operand native_operand(nb::handle array, Role role) {
  Operand operand = resident_operand(array, role);
  if (operand.residence.storage != nullptr) {
    throw DTypeError(role.text() + " is an AnyTensor, but must be an array here; use its numpy()");
  }
  if (!operand.residence.is_plain()) {
    throw Error(role.text() + " is on " + name_of(operand.residence.device) +
                ", but must be on the CPU here");
  }
  return operand;
}

void read_output(PyObject* array, Output& output, bool opaque) {
  if (!is_writeable(array)) throw Error("out is read-only");
  if (is_foreign(array)) {
    output.data = const_cast<void*>(as_foreign(array).operand.data);
    output.layout = as_foreign(array).operand.layout;
    output.residence = as_foreign(array).operand.residence;
    return;
  }
  output.data = PyArray_DATA(as_ndarray(array));
  read_layout(as_ndarray(array), {.noun = "out"}, opaque, output.layout);
}

nb::object written_output(PyObject* array) {
  if (!is_foreign(array)) return nb::borrow(array);
  const Foreign& foreign = as_foreign(array);
  foreign.library->note_write(foreign);
  return foreign.source;
}

bool is_contiguous(const Layout& layout, Order order) {
  if (std::ranges::count(layout.extents, 0) > 0) return true;
  const std::size_t rank = layout.extents.size();
  Index expected = size_of(layout.dtype);
  for (std::size_t i = 0; i < rank; ++i) {
    const std::size_t axis = order == Order::column_major ? i : rank - 1 - i;
    if (layout.extents[axis] != 1 && layout.byte_strides[axis] != expected) return false;
    expected *= layout.extents[axis];
  }
  return true;
}

nb::object unswapped_copy(PyObject* array) {
  nb::object native =
      checked(PyArray_DescrNewByteorder(PyArray_DESCR(as_ndarray(array)), NPY_NATIVE));
  nb::object copy =
      checked(PyArray_NewLikeArray(as_ndarray(array), NPY_KEEPORDER,
                                   reinterpret_cast<PyArray_Descr*>(native.release().ptr()), 0));
  if (PyArray_CopyInto(as_ndarray(copy.ptr()), as_ndarray(array)) < 0) throw nb::python_error();
  return copy;
}

bool has_views(PyObject* array) {
  return !is_foreign(array) || as_foreign(array).library->has_views(as_foreign(array));
}

nb::object make_view(PyObject* array, const Layout& layout, const ViewOptions& options) {
  if (is_foreign(array)) return as_foreign(array).library->part(array, layout, options);
  const bool writeable = is_writeable(array) && !options.read_only;
  PyArrayObject* base = as_ndarray(array);
  Py_INCREF(PyArray_DESCR(base));
  const int rank = static_cast<int>(layout.extents.size()) - (options.opaque ? 1 : 0);
  nb::object view = checked(PyArray_NewFromDescr(
      &PyArray_Type, PyArray_DESCR(base), rank,
      reinterpret_cast<const npy_intp*>(layout.extents.data()),
      reinterpret_cast<const npy_intp*>(layout.byte_strides.data()),
      PyArray_BYTES(base) + options.byte_offset, writeable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(as_ndarray(view.ptr()), Py_NewRef(array)) < 0) throw nb::python_error();
  return view;
}

}  // namespace ricci::python
