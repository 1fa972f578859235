#pragma once

// Between a tensor's dtype and the widest of its kind, which is what text holds.

#include <optional>

#include <ricci/core/context.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/any_tensor.hpp>

namespace ricci::io {

/// The dtype in which elements are written and parsed: float64, complex128, int64 or uint64.
constexpr DType text_dtype(DType dtype) {
  if (kind_of(dtype) == Kind::complex) return DType::complex128;
  if (kind_of(dtype) == Kind::real) return DType::float64;
  return dtype == DType::uint64 ? dtype : DType::int64;
}

/// A row-major copy.
AnyTensor converted(const Operand& source, DType dtype, const Context& context);

/// A copy of contiguous elements in the dtype that was noted, if that is narrower and holds them
/// all. An edited file may have outgrown its note.
std::optional<AnyTensor> narrowed(const Operand& wide, DType noted, const Context& context);

}  // namespace ricci::io
