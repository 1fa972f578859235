#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include <ricci/core/operand.hpp>
#include <ricci/tensor/any_tensor.hpp>

#include "arrays.hpp"

namespace ricci::python {

/// The array whose kind new results take: the first that is an `AnyTensor` or on a GPU, or else the
/// first of another library, or else null for NumPy's. These may be any objects, or null.
PyObject* model_of(Objects arrays);

/// What a new result is made as.
struct ResultKind {
  Order order = Order::row_major;
  /// The result is of its library, and on its device. Null or any but a `Foreign` means NumPy.
  PyObject* model = nullptr;
  /// The NumPy array whose dtype the result takes, if the layout is opaque.
  PyObject* opaque = nullptr;
  /// Where an `AnyTensor` is to live, if not where the model does.
  std::optional<Device> home = std::nullopt;
};

/// Makes an uninitialised array for `output.layout`, which is contiguous in `kind.order`, and sets
/// the rest of the output. Once it is written, it goes through `finished`.
nb::object new_result(Output& output, const ResultKind& kind);

/// What `finished` calls for this model, or null if it has nothing to do.
nb::object finisher_for(PyObject* model);

/// The caller's form of a new result.
inline nb::object finished(nb::object result, PyObject* model) {
  const nb::object finisher = finisher_for(model);
  return finisher ? finisher(result) : result;
}

/// A NumPy array as it is, or its element as a scalar if it has rank 0.
inline nb::object scalar_of(nb::object array) {
  return checked(PyArray_Return(as_ndarray(array.release().ptr())));
}

/// An object with `__dlpack__` in Ricci's pool on the host. It sets `output.data`.
nb::object new_pooled_dlpack(Output& output);

/// The tensor's elements as a finished result of the model's kind, wherever they lie. Another
/// library gets a copy in memory of its own, so that its rules for streams hold.
nb::object array_like(AnyTensor tensor, PyObject* model);

/// A NumPy array over memory that `owner` keeps alive.
nb::object ndarray_over(const Output& elements, nb::handle owner, bool writeable);

/// A Python object that owns a C++ one.
template <class T>
nb::capsule capsule_of(T value) {
  auto held = std::make_unique<T>(std::move(value));
  nb::capsule capsule(held.get(), [](void* object) noexcept { delete static_cast<T*>(object); });
  std::ignore = held.release();
  return capsule;
}

}  // namespace ricci::python
