#include "solve.hpp"

#include <cstddef>
#include <utility>

#include <fmt/format.h>

#include <ricci/sparse/algebra.hpp>

#include "core/layout.hpp"
#include "input.hpp"
#include "output.hpp"
#include "progress_bar.hpp"

namespace ricci::cli {
namespace {

struct Solution {
  AnyTensor x;
  std::string report;
};

bool iterates(const System& system) { return system.method >= Method::cg; }

std::string_view method_name(Method method) {
  return method_names[static_cast<std::size_t>(method)];
}

void check_method(const System& system) {
  if (iterates(system) && (system.ordering || system.triangle)) {
    throw UsageError("--ordering and --triangle are for a direct method");
  }
  if (!iterates(system) && system.device && !system.device->is_cpu()) {
    throw UsageError("the direct methods run on the CPU; a GPU needs an iterative --method");
  }
  if (!iterates(system) && (system.preconditioner || system.guess || system.tolerance ||
                            system.absolute_tolerance || system.max_iterations)) {
    throw UsageError(
        "a preconditioner, a guess, tolerances and iterations need --method cg or bicgstab");
  }
}

SparseTensor read_matrix(const System& system) {
  Input file(system.matrix, system.shapes);
  const Operand matrix = file.map().operand();
  return matrix.sparse != nullptr ? *matrix.sparse : sparse::from_dense(matrix);
}

/// A right-hand side or a guess. These are as large as the solution, which is dense anyway.
AnyTensor read_columns(const std::string& path, const System& system, Index rows, bool as_vector) {
  Input file(path, system.shapes);
  if (as_vector && file.shape().size() == 2 && (file.shape()[1] == 1 || rows != 1)) {
    file.take_as_vector();
  }
  if (file.shape().empty() || file.shape().size() > 2 || file.shape()[0] != rows) {
    throw Error(fmt::format("solve: '{0}' has shape {1}, but the matrix needs ({2}) or ({2}, k)",
                            path, format_tuple(file.shape()), rows));
  }
  const Operand columns = file.map().operand();
  return columns.sparse != nullptr ? sparse::to_dense(*columns.sparse) : AnyTensor(columns);
}

Solution solve_directly(const System& system, const SparseTensor& matrix, const AnyTensor& b) {
  linalg::DirectOptions options{static_cast<linalg::Factorization>(system.method)};
  options.ordering = system.ordering.value_or(options.ordering);
  options.triangle = system.triangle.value_or(options.triangle);
  ProgressBar progress("solving");
  const Context context{.monitor = &progress};
  const linalg::DirectSolver solver(matrix, options, context);
  return {solver.solve(b, context),
          fmt::format("method          {}\nfactor entries  {}\ncondition       {:.1e}\n",
                      method_name(static_cast<Method>(solver.method())), solver.factor_entries(),
                      solver.condition())};
}

Solution iterate(const System& system, const SparseTensor& matrix, const AnyTensor& b) {
  linalg::IterativeOptions options;
  options.tolerance = system.tolerance.value_or(options.tolerance);
  options.absolute_tolerance = system.absolute_tolerance.value_or(options.absolute_tolerance);
  options.max_iterations = system.max_iterations;
  options.device = system.device;
  if (system.preconditioner) options.preconditioner = *system.preconditioner;
  AnyTensor guess;
  if (system.guess) {
    guess = read_columns(*system.guess, system, b.extent(0), b.rank() == 1);
    options.guess = std::as_const(guess);
  }
  ProgressBar progress("solving");
  options.context.monitor = &progress;
  const linalg::IterativeResult result = system.method == Method::cg
                                             ? linalg::cg(matrix, b, options)
                                             : linalg::bicgstab(matrix, b, options);
  return {result.x, fmt::format("method      {}\niterations  {}\nresidual    {:.3e}\n",
                                method_name(system.method), result.iterations, result.residual)};
}

}  // namespace

void solve(const System& system) {
  check_method(system);
  const std::string inputs[] = {system.matrix, system.right_side, system.guess.value_or("")};
  check_shapes_apply(system.shapes, inputs);
  check_outputs({&system.output, 1});

  const SparseTensor matrix = read_matrix(system);
  if (matrix.rank() != 2 || matrix.extent(0) != matrix.extent(1)) {
    throw Error(fmt::format("solve: '{}' has shape {}, but must be a square matrix", system.matrix,
                            format_tuple(matrix.extents())));
  }
  const AnyTensor b = read_columns(system.right_side, system, matrix.extent(0), true);
  const auto [x, report] =
      iterates(system) ? iterate(system, matrix, b) : solve_directly(system, matrix, b);
  StagedFile file = stage_tensor({system.output}, x);
  commit_all({&file, 1});
  fmt::print("{}", report);
}

}  // namespace ricci::cli
