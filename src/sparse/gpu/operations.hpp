#pragma once

// The operations of sparse/operations.hpp on a GPU, with the same contracts. Sparse operands may
// lie anywhere, and are copied to the job's GPU. Dense ones and lists are borrowed tensors there.

#include "sparse/gpu/resident.hpp"
#include "sparse/operations.hpp"

namespace ricci::sparse {

// These two leave a tensor that is on the host there, since its dtype may be yet to change.
SparseTensor reformat(const SparseTensor& a, Format format, GpuJob& job);
SparseTensor permute_axes(const SparseTensor& a, std::span<const Index> axes, Format format,
                          GpuJob& job);

SparseTensor convert(const SparseTensor& a, DType dtype, GpuJob& job, bool conjugate = false,
                     Scalar factor = 1);
/// Nothing on a GPU is borrowed.
inline SparseTensor detached(const SparseTensor& a, GpuJob& job) { return placed(a, job); }
SparseTensor divided(const SparseTensor& a, Scalar divisor, DType dtype, GpuJob& job);
SparseTensor revalued(const SparseTensor& a, const ArrayView& values, DType dtype, GpuJob& job);
SparseTensor without_small(const SparseTensor& a, double tolerance, GpuJob& job);
SparseTensor merge(Merge how, const SparseTensor& a, const SparseTensor& b, DType dtype,
                   GpuJob& job);
SparseTensor multiply_sparse(const SparseTensor& a, const SparseTensor& b, DType dtype,
                             Format format, GpuJob& job);

/// An element's position among the entries, or -1, and its value.
std::pair<Index, Scalar> look_up(const SparseTensor& a, const Indices& element, GpuJob& job);
SparseTensor with_element(const SparseTensor& a, const Indices& element, Scalar value, GpuJob& job);

void densify(const Output& out, const SparseTensor& a, GpuJob& job);
void write_diagonal(const Output& out, const SparseTensor& a, GpuJob& job);
SparseTensor mask_dense(const SparseTensor& a, const Operand& dense, DType dtype, GpuJob& job);
/// `a * (left @ right)` at the entries of `a`, in its dtype. The summed extent is not 0.
SparseTensor mask_product(const SparseTensor& a, const Operand& left, const Operand& right,
                          GpuJob& job);
void multiply_dense(const DenseProduct& product, GpuJob& job);
void copy_matrix(const Strided<const void*>& from, const Strided<void*>& to, Index rows,
                 Index columns, bool conjugate, GpuJob& job);

/// A dense tensor that passes can read: of a given dtype, not conjugated, and with its address and
/// strides in whole elements. It is the operand itself, or else a row-major copy.
struct Fitted {
  Fitted(const Operand& operand, DType dtype, GpuJob& job, bool always_copy = false);

  const void* data;
  SmallVector<Index> strides;
  Block copy;
};

/// What sorting did to a list of triplets, so that it can be done to any values.
struct GpuOrdering {
  GpuOrdering() = default;
  /// It checks the lists' sizes and ranges.
  GpuOrdering(std::span<const ArrayView> coordinates, Index count, std::span<const Index> extents,
              Format wanted, GpuJob& job);

  /// Lets other jobs call `assemble`.
  void share(GpuJob& job) const { job.share({pattern.offsets, pattern.indices, order, firsts}); }
  void use(GpuJob& job) const { job.use({pattern.offsets, pattern.indices, order, firsts}); }
  SparseTensor assemble(const ArrayView& values, DType dtype, GpuJob& job) const;

  Format format = Format::csr;
  /// It has no values.
  Csr pattern;
  /// The triplets' positions in sorted order, and where each entry's start among those.
  Block order;
  Block firsts;
};

}  // namespace ricci::sparse
