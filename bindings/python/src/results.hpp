#pragma once

#include <memory>
#include <tuple>
#include <utility>

#include <ricci/core/operand.hpp>
#include <ricci/tensor/any_tensor.hpp>

#include "arrays.hpp"

namespace ricci::python {

/// What a new result is made as.
struct ResultKind {
  Order order = Order::row_major;
  /// An object with `__dlpack__`, rather than a NumPy array.
  bool foreign = false;
  /// The NumPy array whose dtype the result takes, if the layout is opaque.
  PyObject* opaque = nullptr;
};

/// Makes an uninitialised array for `output.layout`, which is contiguous in `kind.order`, and sets
/// `output.data`.
nb::object new_result(Output& output, const ResultKind& kind);

/// An array over the tensor's elements, which it keeps alive: NumPy's, or one with `__dlpack__`.
nb::object array_of(AnyTensor tensor, bool foreign);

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
