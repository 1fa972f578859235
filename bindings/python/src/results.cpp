#include "results.hpp"

#include <cstddef>
#include <utility>

#include <ricci/runtime/devices.hpp>

#include "dlpack.hpp"
#include "dtypes.hpp"
#include "foreign.hpp"
#include "handles.hpp"
#include "pool.hpp"

namespace ricci::python {
namespace {

static_assert(sizeof(npy_intp) == sizeof(Index), "extents are handed to NumPy as they lie");

/// Below this, NumPy's cache of small blocks gains more than aligned stores do.
constexpr std::size_t least_pooled_bytes = 4096;

/// The planner has refused sizes that overflow.
std::size_t bytes_of(const Layout& layout) {
  auto bytes = static_cast<std::size_t>(size_of(layout.dtype));
  for (const Index extent : layout.extents) bytes *= static_cast<std::size_t>(extent);
  return bytes;
}

nb::object new_ndarray(Output& output, const ResultKind& kind) {
  const AxisValues& extents = output.layout.extents;
  int rank = static_cast<int>(extents.size());
  PyArray_Descr* descr = nullptr;
  if (kind.opaque == nullptr) {
    descr = new_descr(output.layout.dtype);
  } else {
    descr = PyArray_DESCR(as_ndarray(kind.opaque));
    Py_INCREF(descr);
    --rank;
  }
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, descr, rank, reinterpret_cast<const npy_intp*>(extents.data()), nullptr,
      nullptr, kind.order == Order::column_major ? NPY_ARRAY_F_CONTIGUOUS : 0, nullptr));
  output.data = PyArray_DATA(as_ndarray(array.ptr()));
  return array;
}

const Foreign* foreign_or_null(PyObject* object) {
  return object != nullptr && is_foreign(object) ? &as_foreign(object) : nullptr;
}

}  // namespace

PyObject* model_of(Objects arrays) {
  PyObject* on_host = nullptr;
  for (PyObject* array : arrays) {
    const Foreign* foreign = foreign_or_null(array);
    if (foreign == nullptr) continue;
    if (!foreign->operand.residence.is_plain()) return array;
    if (on_host == nullptr) on_host = array;
  }
  return on_host;
}

nb::object new_pooled_dlpack(Output& output) {
  const nb::capsule owner = pooled_block(bytes_of(output.layout));
  output.data = owner.data();
  return export_dlpack(output, owner, true);
}

nb::object new_result(Output& output, const ResultKind& kind) {
  if (const Foreign* model = foreign_or_null(kind.model)) {
    const Residence& residence = model->operand.residence;
    output.residence = {residence.storage != nullptr && kind.home ? *kind.home
                                                                  : device_of(residence)};
    return model->library->new_array(output, kind.order);
  }
  if (bytes_of(output.layout) < least_pooled_bytes) return new_ndarray(output, kind);
  const PoolScope scope;
  return new_ndarray(output, kind);
}

nb::object finisher_for(PyObject* model) {
  const Foreign* foreign = foreign_or_null(model);
  return foreign != nullptr ? foreign->library->importer(*foreign) : nb::object();
}

nb::object array_like(AnyTensor tensor, PyObject* model) {
  const Foreign* foreign = foreign_or_null(model);
  if (foreign != nullptr && foreign->operand.residence.storage != nullptr) {
    return object_of_handle(std::move(tensor));
  }
  Output output = {.layout = contiguous_layout(tensor.dtype(), tensor.extents())};
  if (foreign == nullptr && tensor.device().is_cpu()) {
    const Loan loan = lend(tensor, Device::cpu(), Intent::write);
    output.data = loan.data;
    return ndarray_over(output, loan.owner, true);
  }
  nb::object array = new_result(output, {.model = model});
  copy_elements(output, tensor.with(Copies::temporary), {&model, 1});
  return finished(std::move(array), model);
}

nb::object ndarray_over(const Output& elements, nb::handle owner, bool writeable) {
  // Given no address, NumPy would allocate.
  alignas(std::max_align_t) static std::byte nothing{};
  const Layout& layout = elements.layout;
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, new_descr(layout.dtype), static_cast<int>(layout.extents.size()),
      reinterpret_cast<const npy_intp*>(layout.extents.data()),
      reinterpret_cast<const npy_intp*>(layout.byte_strides.data()),
      elements.data != nullptr ? elements.data : &nothing, writeable ? NPY_ARRAY_WRITEABLE : 0,
      nullptr));
  if (PyArray_SetBaseObject(as_ndarray(array.ptr()), owner.inc_ref().ptr()) < 0) {
    throw nb::python_error();
  }
  return array;
}

}  // namespace ricci::python
