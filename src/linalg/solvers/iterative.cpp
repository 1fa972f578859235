#include <ricci/linalg/iterative.hpp>

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include <ricci/linalg/direct.hpp>

#include "core/layout.hpp"
#include "linalg/solvers/krylov.hpp"
#include "linalg/solvers/naming.hpp"
#include "linalg/solvers/preconditioners.hpp"
#include "linalg/solvers/properties.hpp"
#include "linalg/solvers/vectors.hpp"

namespace ricci::linalg {
namespace solvers {
namespace {

struct KrylovCall {
  std::string_view name;
  bool is_cg;
  const LinearOperator& matrix;
  const Operand& b;
  const IterativeOptions& options;
};

void check_call(const KrylovCall& call) {
  const auto& [name, is_cg, matrix, b, options] = call;
  if (!(options.tolerance >= 0 && options.absolute_tolerance >= 0) ||
      !is_finite(options.tolerance + options.absolute_tolerance)) {
    throw Error(fmt::format("{}: the tolerances must be finite and not negative, but are {} and {}",
                            name, options.tolerance, options.absolute_tolerance));
  }
  if (options.max_iterations.value_or(0) < 0) {
    throw Error(fmt::format("{}: max_iterations is negative: {}", name, *options.max_iterations));
  }
  if (options.guess && options.guess->layout.extents != b.layout.extents) {
    throw Error(fmt::format("{}: the guess has shape {}, but the right-hand side has {}", name,
                            format_tuple(options.guess->layout.extents),
                            format_tuple(b.layout.extents)));
  }
  if (const auto* given = std::get_if<LinearOperator>(&options.preconditioner)) {
    if (given->size() == matrix.size()) return;
    throw Error(fmt::format("{}: the preconditioner has {} rows, but the matrix has {}", name,
                            given->size(), matrix.size()));
  }
  if (matrix.matrix() == nullptr &&
      std::get<Preconditioner>(options.preconditioner) > Preconditioner::none) {
    throw Error(
        fmt::format("{}: this preconditioner is made from a stored matrix, but the "
                    "operator is matrix-free",
                    name));
  }
}

/// The solution is complex if the guess or the preconditioner is.
DType dtype_of_call(const KrylovCall& call) {
  const auto* given = std::get_if<LinearOperator>(&call.options.preconditioner);
  const DType dtype = solution_dtype(call.matrix.dtype(), call.b.layout.dtype);
  const bool is_widened = (given != nullptr && is_complex(given->dtype())) ||
                          (call.options.guess && is_complex(call.options.guess->layout.dtype));
  return is_widened ? solution_dtype(dtype, DType::complex64) : dtype;
}

/// Checks a stored matrix, and makes the preconditioner that is asked for.
template <class T>
Action<T> prepare(const KrylovCall& call, sparse::Job& job) {
  const auto* given = std::get_if<LinearOperator>(&call.options.preconditioner);
  const Preconditioner wanted = given != nullptr
                                    ? Preconditioner::none
                                    : std::get<Preconditioner>(call.options.preconditioner);
  if (const SparseTensor* stored = call.matrix.matrix()) {
    const Rows<T> a(
        sparse::convert(canonical_rows(*stored, Triangle::both, job), dtype_of<T>, job));
    check_values(a, job);
    const bool cholesky = wanted == Preconditioner::incomplete_cholesky;
    if (call.is_cg || cholesky) check_cholesky_input(a, stored->dtype(), job);
    if (cholesky || wanted == Preconditioner::incomplete_lu) {
      return {incomplete_factors(a, dtype_of<T>, cholesky, job), job};
    }
    if (wanted != Preconditioner::none) return Action<T>(inverse_diagonal(a, job));
  }
  return given != nullptr ? Action<T>(*given, job) : Action<T>();
}

template <class T>
IterativeResult solve_columns(const KrylovCall& call, DType dtype) {
  const IterativeOptions& options = call.options;
  const Index size = call.matrix.size();
  sparse::Job job(options.context);
  job.progress().enter(0, 0);
  const Vectors b({call.name, "the right-hand side"}, call.b, size, dtype, options.context);
  const Vectors x = options.guess ? Vectors({call.name, "the guess"}, *options.guess, size, dtype,
                                            options.context)
                                  : Vectors::zeros_like(b);
  Action<T> preconditioner = prepare<T>(call, job);
  Krylov<T> state(size, {call.matrix, job}, std::move(preconditioner), call.matrix.matrix(), job);
  const typename Krylov<T>::Limits limits = {
      options.tolerance, options.absolute_tolerance,
      options.max_iterations.value_or(std::max<Index>(10 * size, 100))};

  IterativeResult result;
  std::string failure;
  const double share = 1 / static_cast<double>(std::max<Index>(b.count(), 1));
  for (Index i = 0; i < b.count(); ++i) {
    const Ending ending = state.solve(call.is_cg ? cg_cycle<T> : bicgstab_cycle<T>,
                                      {x.column<T>(i), b.column<T>(i), dtype != dtype_of<T>,
                                       share * static_cast<double>(i), share},
                                      limits);
    result.iterations = std::max(result.iterations, state.iterations());
    if (!(state.relative_residual() <= result.residual) && !std::isnan(result.residual)) {
      result.residual = state.relative_residual();
    }
    if (ending.status == Status::converged || !result.converged()) continue;
    result.status = ending.status;
    failure = fmt::format(
        "{}: {}{}: after {} iteration{} the relative residual is {:.2e}, and the tolerance is {}",
        call.name, b.count() > 1 ? fmt::format("in column {}, ", i) : "", ending.reason,
        state.iterations(), state.iterations() == 1 ? "" : "s", state.relative_residual(),
        options.tolerance);
  }
  result.x = x.to_tensor(dtype, options.context);
  if (!result.converged() && options.throw_on_failure) throw NotConverged(result, failure);
  return result;
}

IterativeResult run_call(const KrylovCall& call) {
  check_call(call);
  const DType dtype = dtype_of_call(call);
  return under_name(call.name, [&] {
    return visit_field(
        dtype, [&]<class T>(std::type_identity<T>) { return solve_columns<T>(call, dtype); });
  });
}

}  // namespace
}  // namespace solvers

IterativeResult cg(const LinearOperator& matrix, const Operand& b,
                   const IterativeOptions& options) {
  return solvers::run_call({"cg", true, matrix, b, options});
}

IterativeResult bicgstab(const LinearOperator& matrix, const Operand& b,
                         const IterativeOptions& options) {
  return solvers::run_call({"bicgstab", false, matrix, b, options});
}

}  // namespace ricci::linalg
