#pragma once

// Algebra on sparse tensors of any mix of formats and dtypes. Dtypes promote as for dense operands,
// and then to `stored_dtype`. A result's pattern depends on its operands' patterns alone, so a zero
// from cancellation stays an entry. Indices have 32 bits unless they do not fit or an operand's
// have 64.
//
// Of `Options`, these calls read `format`, `dtype`, `memory_limit`, `device`, `context` and
// `tuning`. They refuse `alpha`, `beta` and `c` unless they say otherwise. Without a format, a
// result has that of the first sparse operand; a new matrix is csr, or coo if its offsets would
// dwarf its entries. A result that is too large for memory is an `Error` that gives its size.
//
// A call runs on the device that the options name, or else on the first GPU that holds one of its
// tensors. A sparse result lies there, and a dense one on `result_device`. A GPU takes matrices of
// a floating dtype with fewer than 2^31 - 1 rows, columns and entries, and gives them 32-bit
// indices.

#include <memory>

#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>
#include <ricci/core/scalar.hpp>
#include <ricci/sparse/sparse_tensor.hpp>
#include <ricci/tensor/any_tensor.hpp>

namespace ricci::sparse {

/// The elements that are not zero.
SparseTensor from_dense(const DenseOperand& dense, const Options& options = {});
/// A new row-major tensor, with zeros for the absent entries.
AnyTensor to_dense(const SparseTensor& a, const Options& options = {});
/// Writes every element of `out`, which has the same shape and any strides.
void to_dense_into(const DenseOutput& out, const SparseTensor& a, const Options& options = {});

/// The square matrix with ones on its diagonal.
SparseTensor identity(Index extent, DType dtype = DType::float64, const Options& options = {});
/// The square matrix with this vector on its diagonal.
SparseTensor from_diagonal(const ArrayView& values, const Options& options = {});
/// The dense vector of the elements whose indices are all equal.
AnyTensor diagonal(const SparseTensor& a, const Options& options = {});

// These share with their operand whatever storage they leave unchanged.

/// The tensor on that device, whatever the options name.
SparseTensor to_device(const SparseTensor& a, Device device, const Options& options = {});
/// Throws `Error` for `dense`, and for csr or csc unless `a` is a matrix.
SparseTensor with_format(const SparseTensor& a, Format format, const Options& options = {});
/// To `stored_dtype(dtype)`, even where that loses information.
SparseTensor with_dtype(const SparseTensor& a, DType dtype, const Options& options = {});
/// To int64, or to int32, which throws `Error` if that is too narrow.
SparseTensor with_index_dtype(const SparseTensor& a, DType dtype, const Options& options = {});
/// The same pattern with a copy of other values, one for each entry.
SparseTensor with_values(const SparseTensor& a, const ArrayView& values,
                         const Options& options = {});
/// The complex conjugate of each value.
SparseTensor conjugate(const SparseTensor& a, const Options& options = {});
/// Reverses the axes. csr becomes csc over the same storage, and csc becomes csr.
SparseTensor transpose(const SparseTensor& a, const Options& options = {});
/// Axis `i` of the result is axis `axes[i]` of `a`. A negative one counts from the end.
SparseTensor permute(const SparseTensor& a, const Indices& axes, const Options& options = {});
/// Without the entries whose magnitude is at most `tolerance`. NaN stays.
SparseTensor drop_zeros(const SparseTensor& a, double tolerance = 0, const Options& options = {});
/// The dtype widens only if it cannot hold `factor`: int64 to float64, and real to complex.
SparseTensor scale(const SparseTensor& a, Scalar factor, const Options& options = {});
/// True division: int64 gives float64.
SparseTensor divide(const SparseTensor& a, Scalar divisor, const Options& options = {});

/// A copy with values of its own, which does not depend on wrapped arrays.
SparseTensor clone(const SparseTensor& a, const Options& options = {});
/// Whether both have the same format and shape, and their entries in the same places.
bool same_pattern(const SparseTensor& a, const SparseTensor& b);

/// The sum, which has the entries that either has. Throws `Error` unless the shapes are equal.
SparseTensor add(const SparseTensor& a, const SparseTensor& b, const Options& options = {});
/// The same for the difference.
SparseTensor subtract(const SparseTensor& a, const SparseTensor& b, const Options& options = {});
/// The element-wise product, which has the entries that both have.
SparseTensor multiply(const SparseTensor& a, const SparseTensor& b, const Options& options = {});
/// The element-wise product with the pattern of `a`. `b` is broadcast to it as in NumPy.
SparseTensor multiply(const SparseTensor& a, const DenseOperand& b, const Options& options = {});

/// The matrix product.
SparseTensor matmul(const SparseTensor& a, const SparseTensor& b, const Options& options = {});
/// With a dense vector or matrix on either side. These read `alpha`.
AnyTensor matmul(const SparseTensor& a, const DenseOperand& b, const Options& options = {});
AnyTensor matmul(const DenseOperand& a, const SparseTensor& b, const Options& options = {});
/// `out = alpha * a * b + beta * out`. `out` may have any strides, and may overlap the operands.
void matmul_into(const DenseOutput& out, const SparseTensor& a, const DenseOperand& b,
                 const Options& options = {});
void matmul_into(const DenseOutput& out, const DenseOperand& a, const SparseTensor& b,
                 const Options& options = {});

/// The symbolic phase of a matrix product, for operands whose values change and whose patterns do
/// not. It never changes, so copies are cheap and any number of threads may call it.
class Product {
 public:
  Product(const SparseTensor& a, const SparseTensor& b, const Options& options = {});

  /// What `matmul` gives. All results share one pattern. Throws `Error` unless each operand has
  /// the `same_pattern` as at construction.
  SparseTensor operator()(const SparseTensor& a, const SparseTensor& b,
                          const Options& options = {}) const;

  /// Of each result.
  Index entries() const;

 private:
  struct Shared;
  const Shared& shared() const;

  std::shared_ptr<const Shared> shared_;
};

}  // namespace ricci::sparse

namespace ricci {

inline SparseTensor operator+(const SparseTensor& a, const SparseTensor& b) {
  return sparse::add(a, b);
}
inline SparseTensor operator-(const SparseTensor& a, const SparseTensor& b) {
  return sparse::subtract(a, b);
}
inline SparseTensor operator-(const SparseTensor& a) { return sparse::scale(a, -1); }
inline SparseTensor operator*(const SparseTensor& a, Scalar x) { return sparse::scale(a, x); }
inline SparseTensor operator*(Scalar x, const SparseTensor& a) { return sparse::scale(a, x); }
inline SparseTensor operator/(const SparseTensor& a, Scalar x) { return sparse::divide(a, x); }

/// Between tensors, `*` is the matrix product, as in Eigen.
inline SparseTensor operator*(const SparseTensor& a, const SparseTensor& b) {
  return sparse::matmul(a, b);
}
inline AnyTensor operator*(const SparseTensor& a, const sparse::DenseOperand& b) {
  return sparse::matmul(a, b);
}
inline AnyTensor operator*(const sparse::DenseOperand& a, const SparseTensor& b) {
  return sparse::matmul(a, b);
}

inline SparseTensor& operator+=(SparseTensor& a, const SparseTensor& b) { return a = a + b; }
inline SparseTensor& operator-=(SparseTensor& a, const SparseTensor& b) { return a = a - b; }
inline SparseTensor& operator*=(SparseTensor& a, Scalar x) { return a = a * x; }
inline SparseTensor& operator/=(SparseTensor& a, Scalar x) { return a = a / x; }

}  // namespace ricci
