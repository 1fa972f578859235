#pragma once

// Krylov solvers. They compute in double precision, whatever the dtypes, and give the same bits for
// the same thread setting.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <ricci/core/context.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/linalg/linear_operator.hpp>
#include <ricci/linalg/solve_error.hpp>
#include <ricci/tensor/any_tensor.hpp>

namespace ricci::linalg {

/// The preconditioners that a solver can make for itself. The last three need a stored matrix.
enum class Preconditioner : std::uint8_t {
  automatic,  ///< `jacobi` for a stored matrix, else `none`.
  none,
  jacobi,
  incomplete_cholesky,
  incomplete_lu,
};

/// The goal, the limits and the start of `cg` and `bicgstab`.
struct IterativeOptions {
  /// The goal is `|b - A x| <= max(tolerance * |b|, absolute_tolerance)`, in the 2-norm.
  double tolerance = 1e-8;
  double absolute_tolerance = 0;
  /// Without a value, ten times the order of the matrix, and at least 100.
  std::optional<Index> max_iterations = std::nullopt;
  /// Where the iteration starts, in b's shape. Without a value, at zero.
  std::optional<Operand> guess = std::nullopt;
  /// An operator here approximates the inverse of the matrix.
  std::variant<Preconditioner, LinearOperator> preconditioner = Preconditioner::automatic;
  /// With false, an iteration that fails returns its result instead of throwing `NotConverged`.
  bool throw_on_failure = true;
  Context context = {};
  /// Where the vectors stay. Without it, on the first GPU that holds the matrix, b or the guess.
  /// Matrix-free operators and incomplete factors run on the host all the same.
  std::optional<Device> device = std::nullopt;
};

/// What an iteration reached.
struct IterativeResult {
  /// In b's shape and the `solution_dtype`. After a failure, the last iterate. It is on the
  /// call's device if the matrix, b or the guess is, and else on the host.
  AnyTensor x;
  /// For several columns, the first failure.
  Status status = Status::converged;
  /// For several columns, this and the next are the largest.
  Index iterations = 0;
  /// `|b - A x| / |b|`, computed anew from `x`; 0 if b is zero. Convergence is judged in double
  /// precision, so for an `x` that is rounded to single this may exceed the tolerance.
  double residual = 0;

  bool converged() const { return status == Status::converged; }
};

/// An iteration that failed, with what it reached.
class NotConverged : public SolveError {
 public:
  NotConverged(IterativeResult result, const std::string& message)
      : SolveError(result.status, message), result_(std::move(result)) {}

  const IterativeResult& result() const { return result_; }

 private:
  IterativeResult result_;
};

/// Conjugate gradients, for a Hermitian positive definite matrix and preconditioner. `b` has shape
/// (n) or (n, k), and any strides and dtype. What is seen to be wrong before the first iteration,
/// such as NaN or a stored matrix that is not Hermitian, throws `SolveError` under any options.
[[nodiscard]] IterativeResult cg(const LinearOperator& matrix, const Operand& b,
                                 const IterativeOptions& options = {});

/// The same by BiCGSTAB, for any square matrix, with two products in each iteration.
[[nodiscard]] IterativeResult bicgstab(const LinearOperator& matrix, const Operand& b,
                                       const IterativeOptions& options = {});

}  // namespace ricci::linalg
