#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include <ricci/core/operand.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

namespace ricci::linalg {

/// A square matrix that is known by its product with a vector. Copies share their state.
class LinearOperator {
 public:
  /// Writes `y = A x`. Both are contiguous and aligned vectors that do not overlap: complex128 if
  /// the operator's dtype is complex, else float64. They are valid during the call only. It runs
  /// on the thread that called the solver, and what it throws passes through.
  using Product = std::function<void(const Output& y, const Operand& x)>;

  /// `dtype` takes part in the `solution_dtype`. A real operator meets the real and the imaginary
  /// part of a complex vector one after the other.
  LinearOperator(DType dtype, Index size, Product product);

  /// Throws `Error` unless the matrix is square.
  LinearOperator(const SparseTensor& matrix);

  /// From a callable `product(std::span<T> y, std::span<const T> x)`.
  template <class T, class Callable>
    requires std::same_as<T, double> || std::same_as<T, std::complex<double>>
  static LinearOperator of(Index size, Callable product) {
    return {dtype_of<T>, size,
            [size, product = std::move(product)](const Output& y, const Operand& x) mutable {
              const auto count = static_cast<std::size_t>(size);
              product(std::span(static_cast<T*>(y.data), count),
                      std::span(static_cast<const T*>(x.data), count));
            }};
  }

  DType dtype() const { return dtype_; }
  Index size() const { return size_; }
  /// Null if the operator is matrix-free.
  const SparseTensor* matrix() const { return matrix_.get(); }
  /// Null if it is not.
  const Product* product() const { return product_.get(); }

 private:
  DType dtype_;
  Index size_;
  std::shared_ptr<const SparseTensor> matrix_;
  std::shared_ptr<const Product> product_;
};

// Preconditioners: approximate inverses, which can serve many solves. They throw `SolveError`.

/// The inverse of the diagonal. Where that is zero, the row's largest magnitude stands in.
LinearOperator jacobi(const SparseTensor& matrix, const Context& context = {});

/// IC(0) of a Hermitian positive definite matrix. The diagonal is enlarged as far as is needed to
/// keep the pivots positive.
LinearOperator incomplete_cholesky(const SparseTensor& matrix, const Context& context = {});

/// ILU(0), on the matrix's pattern and the diagonal. A vanishing pivot is replaced.
LinearOperator incomplete_lu(const SparseTensor& matrix, const Context& context = {});

}  // namespace ricci::linalg
