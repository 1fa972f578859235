#pragma once

#include <string_view>

#include <ricci/core/context.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/any_tensor.hpp>

#include "sparse/gpu/job.hpp"

namespace ricci::linalg::solvers {

/// A copy of the columns of an operand of shape (n) or (n, k), each one contiguous.
class Vectors {
 public:
  /// What the operand is, for messages.
  struct Role {
    std::string_view call;
    std::string_view noun;
  };

  /// Throws `Error` unless the operand is dense and has `size` rows.
  static void check(Role role, const Operand& source, Index size);

  /// The copy is complex128 if `dtype` is complex, and else float64. Throws as `check` does, and
  /// `Fault` unless the operand is finite.
  Vectors(Role role, const Operand& source, Index size, DType dtype, sparse::Job& job);
  /// The same on the job's GPU.
  Vectors(Role role, const Operand& source, Index size, DType dtype, sparse::GpuJob& job);

  /// Zeros in the shape and the dtype of another.
  static Vectors zeros_like(const Vectors& other, sparse::Job& job);
  static Vectors zeros_like(const Vectors& other, sparse::GpuJob& job);

  DType dtype() const { return view_.layout.dtype; }
  Index size() const { return view_.layout.extents[0]; }
  Index count() const { return view_.layout.extents.size() == 2 ? view_.layout.extents[1] : 1; }
  template <class T>
  T* column(Index index) const {
    return static_cast<T*>(view_.data) + (index * size());
  }

  void copy_into(const Output& output, const Context& context) const;
  /// In the operand's shape.
  AnyTensor to_tensor(DType dtype, Device device, const Context& context) const;

 private:
  template <class AnyJob>
  void take(Role role, const Operand& source, Index size, DType dtype, AnyJob& job);
  Index bytes() const { return contiguous_bytes(dtype(), view_.layout.extents); }
  Operand operand() const {
    return {.data = view_.data, .layout = view_.layout, .residence = view_.residence};
  }

  sparse::Storage storage_;
  /// Of the storage, in the operand's shape.
  Output view_;
};

}  // namespace ricci::linalg::solvers
