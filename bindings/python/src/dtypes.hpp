#pragma once

#include <cstdint>
#include <optional>

#include <ricci/core/dtype.hpp>

#include "numpy_api.hpp"

namespace ricci::python {

/// The dtype that a NumPy dtype names in either byte order, if Ricci has it.
std::optional<DType> find_dtype(PyArray_Descr* descr);

/// A new reference to NumPy's form of the dtype. bfloat16 needs the ml_dtypes package.
PyArray_Descr* new_descr(DType dtype);

/// NumPy's rules for casts, from the strictest on.
enum class Casting : std::uint8_t { no, equiv, safe, same_kind, unsafe };

/// `numpy.can_cast` for native byte order, with bfloat16 as `promote` treats it.
bool can_cast(DType from, DType to, Casting casting);

}  // namespace ricci::python
