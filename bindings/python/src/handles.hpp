#pragma once

// The class `AnyTensor`.

#include <ricci/tensor/any_tensor.hpp>

#include "foreign.hpp"

namespace ricci::python {

/// What an object of the class holds. It never changes, so calls may use it without the GIL.
using Handle = WithCopies<AnyTensor>;

inline bool is_handle(PyObject* object) { return nb::isinstance<Handle>(object); }

inline nb::object object_of_handle(AnyTensor tensor) {
  return nb::cast(Handle{std::move(tensor), Copies::keep});
}

/// How handles take part in calls.
const Library& handle_library();

/// One copy of a tensor, which stays for as long as `owner` lives.
struct Loan {
  void* data;
  nb::object owner;
};

/// `AnyTensor::lend`. On a GPU the end of the loan waits for the whole device, as `cudaFree` does:
/// DLPack does not tell in which streams the borrower still has work on the memory.
Loan lend(const AnyTensor& tensor, Device device, Intent intent, void* stream = nullptr);

/// Writes a copy of `source` to `output`, wherever they lie. `arrays` are the objects behind them.
void copy_elements(const Output& output, const Operand& source, Objects arrays);

void bind_handles(nb::module_& module);

}  // namespace ricci::python
