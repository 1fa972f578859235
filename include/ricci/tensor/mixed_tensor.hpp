#pragma once

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <span>
#include <string>
#include <utility>

#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>
#include <ricci/sparse/sparse_tensor.hpp>
#include <ricci/tensor/any_tensor.hpp>
#include <ricci/tensor/print.hpp>

namespace ricci {

/// A dense or a sparse tensor, as a call with sparse operands gives it. It converts to whichever it
/// holds, and is an operand itself.
class MixedTensor {
 public:
  /// A null handle. All but `is_null` and `is_sparse` throw `Error` on it.
  MixedTensor() = default;
  MixedTensor(AnyTensor dense) : dense_(std::move(dense)) {}
  MixedTensor(SparseTensor sparse) : sparse_(std::move(sparse)) {}

  bool is_null() const { return dense_.is_null() && sparse_.is_null(); }
  bool is_sparse() const { return !sparse_.is_null(); }
  /// `dense`, `csr`, `csc` or `coo`.
  Format format() const;
  DType dtype() const { return is_sparse() ? sparse_.dtype() : dense().dtype(); }
  std::size_t rank() const { return extents().size(); }
  std::span<const Index> extents() const {
    return is_sparse() ? sparse_.extents() : dense().extents();
  }
  /// Throws `Error` for an axis past the rank.
  Index extent(std::size_t axis) const {
    return is_sparse() ? sparse_.extent(axis) : dense().extent(axis);
  }

  // These throw `Error` if it holds the other kind. Nothing is converted.

  const AnyTensor& dense() const&;
  const SparseTensor& sparse() const&;
  AnyTensor dense() && { return std::as_const(*this).dense(); }
  SparseTensor sparse() && { return std::as_const(*this).sparse(); }
  operator AnyTensor() const { return dense(); }
  operator SparseTensor() const { return sparse(); }

  /// The operand borrows this object.
  operator Operand() const { return is_sparse() ? Operand(sparse_) : Operand(dense()); }

 private:
  AnyTensor dense_;
  SparseTensor sparse_;
};

/// A template, so that no `AnyTensor` converts to its argument.
std::string to_string(const std::same_as<MixedTensor> auto& tensor) {
  return ricci::to_string(static_cast<Operand>(tensor));
}
std::ostream& operator<<(std::ostream& stream, const MixedTensor& tensor);

}  // namespace ricci
