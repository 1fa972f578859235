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
#include "sparse/calls/call.hpp"

namespace ricci::linalg {
namespace solvers {
namespace {

struct KrylovCall {
  /// The caller's own preconditioner, or null.
  const LinearOperator* given() const {
    return std::get_if<LinearOperator>(&options.preconditioner);
  }
  /// The one that the solver is to make.
  Preconditioner wanted() const {
    return given() != nullptr ? Preconditioner::none
                              : std::get<Preconditioner>(options.preconditioner);
  }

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
  if (const LinearOperator* given = call.given()) {
    if (given->size() == matrix.size()) return;
    throw Error(fmt::format("{}: the preconditioner has {} rows, but the matrix has {}", name,
                            given->size(), matrix.size()));
  }
  if (matrix.matrix() == nullptr && call.wanted() > Preconditioner::none) {
    throw Error(
        fmt::format("{}: this preconditioner is made from a stored matrix, but the "
                    "operator is matrix-free",
                    name));
  }
}

/// The solution is complex if the guess or the preconditioner is.
DType dtype_of_call(const KrylovCall& call) {
  const LinearOperator* given = call.given();
  const DType dtype = solution_dtype(call.matrix.dtype(), call.b.layout.dtype);
  const bool is_widened = (given != nullptr && is_complex(given->dtype())) ||
                          (call.options.guess && is_complex(call.options.guess->layout.dtype));
  return is_widened ? solution_dtype(dtype, DType::complex64) : dtype;
}

/// Checks a stored matrix, and makes the preconditioner that is asked for.
template <class T>
Action<T> prepare(const KrylovCall& call, sparse::Job& job) {
  const LinearOperator* given = call.given();
  const Preconditioner wanted = call.wanted();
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

/// The same on a GPU. What that finds doubtful is left to the host, which can say what is wrong.
template <class T>
GpuAction<T> prepare(const KrylovCall& call, const GpuAction<T>& a, GpuPasses<T>& passes) {
  const LinearOperator* given = call.given();
  const Preconditioner wanted = call.wanted();
  if (const SparseTensor* stored = call.matrix.matrix()) {
    const sparse::Array<T> inverse =
        wanted <= Preconditioner::jacobi
            ? inverse_diagonal_if_sound(a.matrix(), stored->dtype(), call.is_cg, passes)
            : nullptr;
    if (!inverse) return {prepare<T>(call, passes.job()), passes};
    if (wanted != Preconditioner::none) return GpuAction<T>(inverse);
  }
  return given != nullptr ? GpuAction<T>(*given, passes) : GpuAction<T>();
}

template <class T>
Krylov<Passes<T>> start(const KrylovCall& call, Passes<T>& passes) {
  Action<T> preconditioner = prepare<T>(call, passes.job());
  return {passes, {call.matrix, passes.job()}, std::move(preconditioner), call.matrix.matrix()};
}

template <class T>
Krylov<GpuPasses<T>> start(const KrylovCall& call, GpuPasses<T>& passes) {
  const GpuAction<T> a(call.matrix, passes);
  return {passes, a, prepare(call, a, passes), call.matrix.matrix()};
}

template <class Space, class AnyJob>
IterativeResult solve_columns(const KrylovCall& call, DType dtype, Device home, AnyJob& job) {
  using T = typename Space::Value;
  const IterativeOptions& options = call.options;
  const Index size = call.matrix.size();
  sparse::host_of(job).progress().enter(0, 0);
  const Vectors b({call.name, "the right-hand side"}, call.b, size, dtype, job);
  const Vectors x = options.guess
                        ? Vectors({call.name, "the guess"}, *options.guess, size, dtype, job)
                        : Vectors::zeros_like(b, job);
  Space passes(size, job);
  Krylov<Space> state = start(call, passes);
  const typename Krylov<Space>::Limits limits = {
      options.tolerance, options.absolute_tolerance,
      options.max_iterations.value_or(std::max<Index>(10 * size, 100))};

  IterativeResult result;
  std::string failure;
  const double share = 1 / static_cast<double>(std::max<Index>(b.count(), 1));
  for (Index i = 0; i < b.count(); ++i) {
    const Ending ending = state.solve(call.is_cg ? cg_cycle<Space> : bicgstab_cycle<Space>,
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
  result.x = x.to_tensor(dtype, home, options.context);
  if (!result.converged() && options.throw_on_failure) throw NotConverged(result, failure);
  return result;
}

IterativeResult run_call(const KrylovCall& call) {
  check_call(call);
  const DType dtype = dtype_of_call(call);
  const Options options = {.device = call.options.device, .context = call.options.context};
  const SparseTensor* stored = call.matrix.matrix();
  const sparse::Placement placement(
      options, Residence{stored != nullptr ? stored->device() : Device::cpu()}, call.b.residence,
      call.options.guess ? call.options.guess->residence : Residence{});
  return under_name(call.name, [&] {
    return visit_field(dtype, [&]<class T>(std::type_identity<T>) {
      if (placement.device().is_cpu()) {
        sparse::Job job(options.context);
        return solve_columns<Passes<T>>(call, dtype, placement.of_result(), job);
      }
      sparse::GpuJob job(placement.device(), options);
      return solve_columns<GpuPasses<T>>(call, dtype, placement.of_result(), job);
    });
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
