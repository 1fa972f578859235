#pragma once

// Sparse direct solvers. They compute in double precision, whatever the dtypes.

#include <cstdint>
#include <memory>

#include <ricci/core/context.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/linalg/solve_error.hpp>
#include <ricci/sparse/sparse_tensor.hpp>
#include <ricci/tensor/any_tensor.hpp>

namespace ricci::linalg {

enum class Factorization : std::uint8_t {
  automatic,  ///< `llt` if the matrix turns out to be Hermitian positive definite, else `lu`.
  llt,        ///< Cholesky, for Hermitian positive definite matrices.
  ldlt,       ///< For Hermitian matrices, definite or not. It exchanges no rows.
  lu,         ///< With partial pivoting, for any square matrix.
};

/// The order of elimination, which decides how much the factors fill in.
enum class Ordering : std::uint8_t {
  automatic,  ///< `colamd` for LU, else `amd`.
  amd,
  colamd,
  natural,
};

/// The part of a matrix that is read.
enum class Triangle : std::uint8_t {
  both,
  lower,  ///< The matrix is Hermitian, and whatever is stored above the diagonal is ignored.
  upper,  ///< Likewise below.
};

/// How a `DirectSolver` factorises.
struct DirectOptions {
  Factorization method = Factorization::automatic;
  Ordering ordering = Ordering::automatic;
  Triangle triangle = Triangle::both;
};

/// Solves `A x = b` in three phases, of which the later ones can be repeated. It keeps its own copy
/// of the matrix, and gives the same bits for every storage format. Many threads may solve at once,
/// but none may use the solver while another analyses or factorises.
class DirectSolver {
 public:
  explicit DirectSolver(const DirectOptions& options = {});
  /// Analyses and factorises.
  explicit DirectSolver(const SparseTensor& matrix, const DirectOptions& options = {},
                        const Context& context = {});
  DirectSolver(DirectSolver&& other) noexcept;
  DirectSolver& operator=(DirectSolver&& other) noexcept;
  ~DirectSolver();

  /// Finds the ordering from the pattern alone, and drops any earlier analysis and factors. Throws
  /// `Error` unless the matrix is square, and `SolveError` if a row or a column has no entry.
  void analyze(const SparseTensor& matrix, const Context& context = {});

  /// Computes the factors, after `analyze` if that has not been called. Throws `Error` if the
  /// pattern is not the analysed one, and `SolveError` if the matrix is singular, is not finite, or
  /// is not what the method needs. After a failure there are no factors, but the analysis remains.
  void factorize(const SparseTensor& matrix, const Context& context = {});

  /// `b` has shape (n) or (n, k), and any strides and dtype. The result has its shape, and the
  /// `solution_dtype`. Each column is checked by its residual, and refined if need be. Throws
  /// `SolveError` if `b` is not finite, or if no accurate solution was found.
  AnyTensor solve(const Operand& b, const Context& context = {}) const;

  /// The same into `x`, which has b's shape and may overlap it. Throws `DTypeError` if `x` is of
  /// integers, or is real for a complex solution.
  void solve_into(const Output& x, const Operand& b, const Context& context = {}) const;

  bool is_factorized() const;
  /// The order of the matrix. This and the next four throw `Error` unless there are factors.
  Index size() const;
  /// The matrix's.
  DType dtype() const;
  /// The method that was used, which is never `automatic`.
  Factorization method() const;
  /// The entries in the factors.
  Index factor_entries() const;
  /// An estimate of the condition number under the best scaling of rows and columns.
  double condition() const;

 private:
  struct State;

  const State& factorized() const;

  DirectOptions options_;
  std::unique_ptr<State> state_;
};

/// Analyses, factorises and solves.
AnyTensor solve(const SparseTensor& matrix, const Operand& b, const DirectOptions& options = {},
                const Context& context = {});

/// The promotion of the two dtypes, but float64 for integers and float32 for halves.
DType solution_dtype(DType matrix, DType b);

}  // namespace ricci::linalg
