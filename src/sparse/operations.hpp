#pragma once

// The operations behind algebra.hpp and assembly.hpp, for callers that have a `Job` and have
// checked the shapes. Operands may have any format, dtype and index type, unless stated. A `Format`
// is read as by `choose_format`, except that `automatic` follows the first operand.

#include <span>

#include <ricci/core/scalar.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

#include "sparse/job.hpp"
#include "sparse/pattern.hpp"

namespace ricci::sparse {

// Each of these returns its operand's storage as far as that need not change.

SparseTensor reformat(const SparseTensor& a, Format format, Job& job);
SparseTensor reindex(const SparseTensor& a, bool wide, Job& job);
/// `factor * a` or `factor * conj(a)` in a stored dtype.
SparseTensor convert(const SparseTensor& a, DType dtype, Job& job, bool conjugate = false,
                     Scalar factor = 1);
/// Axis `i` of the result is axis `axes[i]` of `a`. `automatic` lets csr and csc change places.
SparseTensor permute_axes(const SparseTensor& a, std::span<const Index> axes, Format format,
                          Job& job);
/// Of a matrix: csr as csc and csc as csr over the same storage, and coo sorted anew.
SparseTensor transposed(const SparseTensor& a, Job& job);

/// Copies whatever is borrowed, so that a result outlasts any change to wrapped arrays.
SparseTensor detached(const SparseTensor& a, Job& job);

/// `a / divisor` in a stored dtype that is not int64.
SparseTensor divided(const SparseTensor& a, Scalar divisor, DType dtype, Job& job);
/// The pattern of `a` with a copy of other values, in a stored dtype.
SparseTensor revalued(const SparseTensor& a, const ArrayView& values, DType dtype, Job& job);

/// The entries for which `keep` is 1 rather than 0.
SparseTensor filter(const SparseTensor& a, const std::uint8_t* keep, Job& job);
/// The entries whose magnitude is above `tolerance`, or is NaN.
SparseTensor without_small(const SparseTensor& a, double tolerance, Job& job);

enum class Merge : std::uint8_t { add, subtract, multiply };

/// Element-wise, in a stored dtype, on tensors of one shape. The result has the format of `a`.
SparseTensor merge(Merge how, const SparseTensor& a, const SparseTensor& b, DType dtype, Job& job);

/// The elements of a dense operand that are not zero.
SparseTensor sparsify(const Operand& dense, Format format, Job& job);
/// `out = a`, cast to the dtype of `out`, which overlaps neither itself nor `a`.
void densify(const Output& out, const SparseTensor& a, Job& job);

/// The csr matrix with these values on its diagonal, in a stored dtype.
SparseTensor diagonal_matrix(const ArrayView& values, DType dtype, Job& job);
/// The elements whose indices are all equal, into a contiguous vector.
void write_diagonal(const Output& out, const SparseTensor& a, Job& job);

/// The element-wise product in a stored dtype, with a dense operand of the same shape.
SparseTensor mask_dense(const SparseTensor& a, const Operand& dense, DType dtype, Job& job);

/// Sorts triplets and sums duplicates in the order given. It checks the lists' sizes and ranges.
/// The values are converted to their stored dtype.
SparseTensor assemble(std::span<const ArrayView> coordinates, const ArrayView& values,
                      std::span<const Index> extents, Format format, Job& job);

/// Tuples of indices, numbered in sorted order.
struct Numbering {
  /// The distinct tuples.
  SharedPattern pattern;
  /// For each given tuple, its position in `pattern`.
  Array<Index> positions;
};

/// Numbers `count` tuples, given as a list for each axis. This turns a group of axes with huge
/// extents into one axis with at most `count` values. It checks as `assemble` does.
Numbering number_tuples(std::span<const ArrayView> coordinates, Index count,
                        std::span<const Index> extents, Format format, Job& job);

/// The product of two matrices in a stored dtype. Time and memory follow the entries and the
/// multiplications, whatever the extents.
SparseTensor multiply_sparse(const SparseTensor& a, const SparseTensor& b, DType dtype,
                             Format format, Job& job);

/// A dense matrix at any alignment, with any strides in bytes. A vector has one column.
template <class Pointer>
struct Strided {
  Pointer data = nullptr;
  DType dtype = DType::float64;
  Index row_stride = 0;
  Index column_stride = 0;
};

/// `y = alpha * op(a) * op(x) + beta * y`, computed in the dtype of `y`, which is a stored one.
/// `y` overlaps neither itself nor an operand, and with `beta = 0` is not read.
struct DenseProduct {
  const SparseTensor* a = nullptr;
  Strided<const void*> x;
  Strided<void*> y;
  /// Of `x` and of `y`.
  Index columns = 1;
  bool transpose_a = false;
  bool conjugate_a = false;
  bool conjugate_x = false;
  Scalar alpha = 1;
  Scalar beta = 0;
};

/// With a vector it allocates nothing if `op(a)` is compressed by rows, all three dtypes agree, `x`
/// is aligned and contiguous, and neither operand is conjugated. `op(a)` compressed by columns
/// takes a copy of `y` for each thread.
void multiply_dense(const DenseProduct& product, Job& job);

}  // namespace ricci::sparse
