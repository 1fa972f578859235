#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <ricci/core/refusal.hpp>
#include <ricci/linalg/direct.hpp>
#include <ricci/linalg/iterative.hpp>

#include "results.hpp"
#include "sparse_tensor.hpp"
#include "turns.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

// In the order of their enumerations.
constexpr auto factorizations = std::to_array<std::string_view>({"auto", "llt", "ldlt", "lu"});
constexpr auto orderings = std::to_array<std::string_view>({"auto", "amd", "colamd", "natural"});
constexpr auto triangles = std::to_array<std::string_view>({"both", "lower", "upper"});
constexpr auto preconditioners = std::to_array<std::string_view>(
    {"auto", "none", "jacobi", "incomplete_cholesky", "incomplete_lu"});

/// A direct solver that Python threads may use in any way at once.
class SharedSolver {
 public:
  SharedSolver(nb::handle method, nb::handle ordering, nb::handle triangle)
      : solver_(linalg::DirectOptions{
            read_named<linalg::Factorization>("method", method, factorizations),
            read_named<linalg::Ordering>("ordering", ordering, orderings),
            read_named<linalg::Triangle>("triangle", triangle, triangles)}) {}

  void analyze(const SparseTensor& matrix) {
    const Turns::Turn turn = turns_.alone();
    run_work(unknown_work,
             [this, a = matrix](const Context& context) { solver_.analyze(a, context); });
  }

  void factorize(const SparseTensor& matrix) {
    const Turns::Turn turn = turns_.alone();
    run_work(unknown_work,
             [this, a = matrix](const Context& context) { solver_.factorize(a, context); });
  }

  nb::object solve(nb::handle b) {
    const Operand right = resident_operand(b, {.noun = "solve: b"});
    const Turns::Turn turn = turns_.shared();
    AnyTensor x;
    run_in_stream(std::array{b.ptr()}, Device::cpu(), unknown_work,
                  [&](const Context& context) { x = solver_.solve(right, context); });
    return array_like(std::move(x), model_of(std::array{b.ptr()}));
  }

  nb::tuple factors() {
    const Turns::Turn turn = turns_.shared();
    return nb::make_tuple(str_of(factorizations[static_cast<std::size_t>(solver_.method())]),
                          solver_.factor_entries());
  }

  double condition() {
    const Turns::Turn turn = turns_.shared();
    return run_work(unknown_work, [&](const Context&) { return solver_.condition(); });
  }

 private:
  linalg::DirectSolver solver_;
  Turns turns_;
};

/// The callable gets a vector of its own, which it may keep or write to.
void apply_callable(nb::handle product, const Output& y, const Operand& x) {
  const GilHold hold;
  Output copy = {.layout = x.layout};
  const nb::object given = new_result(copy, {});
  if (x.layout.extents[0] > 0) {
    std::memcpy(copy.data, x.data,
                static_cast<std::size_t>(PyArray_NBYTES(as_ndarray(given.ptr()))));
  }
  const nb::object result = product(given);
  const nb::object target = ndarray_over(y, nb::none(), true);
  if (PyArray_CopyObject(as_ndarray(target.ptr()), result.ptr()) < 0) throw nb::python_error();
}

/// From a sparse tensor, one of our own operators, or a tuple of a dtype, a size and a callable,
/// which the result borrows.
linalg::LinearOperator read_operator(nb::handle given) {
  if (is_sparse(given.ptr())) return as_sparse(given.ptr());
  if (!nb::isinstance<nb::tuple>(given)) return nb::cast<linalg::LinearOperator>(given);
  const nb::handle product = nb::borrow<nb::tuple>(given)[2];
  return {read_dtype(given[0]), read_integer("a size", given[1]),
          [product](const Output& y, const Operand& x) { apply_callable(product, y, x); }};
}

linalg::IterativeOptions read_iterative_options(const nb::dict& keywords) {
  linalg::IterativeOptions options;
  options.tolerance = read_real("tolerance", keywords["tolerance"]);
  options.absolute_tolerance = read_real("absolute_tolerance", keywords["absolute_tolerance"]);
  if (const nb::object most = keywords["max_iterations"]; !most.is_none()) {
    options.max_iterations = read_integer("max_iterations", most);
  }
  if (const nb::object guess = keywords["guess"]; !guess.is_none()) {
    options.guess = resident_operand(guess, {.noun = "guess"});
  }
  if (const nb::object device = keywords["device"]; !device.is_none()) {
    options.device = read_device(device);
  }
  if (const nb::object given = keywords["preconditioner"]; nb::isinstance<nb::str>(given)) {
    options.preconditioner =
        read_named<linalg::Preconditioner>("preconditioner", given, preconditioners);
  } else {
    options.preconditioner = read_operator(given);
  }
  return options;
}

/// Gives the fields of the result, and then the message of a failure or None.
nb::tuple iterate(const nb::str& verb, nb::handle matrix, nb::handle b, const nb::dict& keywords) {
  const std::string_view name = text_of(verb);
  const auto method = name == "cg" ? linalg::cg : linalg::bicgstab;
  std::optional<linalg::LinearOperator> a;
  linalg::IterativeOptions options;
  Operand right;
  PyObject* progress = nullptr;
  on_behalf_of(name, [&] {
    a = read_operator(matrix);
    options = read_iterative_options(keywords);
    right = resident_operand(b, {.noun = "b"});
    if (!options.device && a->matrix() != nullptr) options.device = beside(*a->matrix()).device;
    progress = read_progress(keywords["progress"]);
  });
  std::optional<std::string> failure;
  linalg::IterativeResult result;
  const auto run = [&](const Context& context) {
    options.context = context;
    try {
      result = method(*a, right, options);
    } catch (const linalg::NotConverged& error) {
      failure = error.what();
      result = error.result();
    }
  };
  const nb::object guess = keywords["guess"];
  run_in_stream(std::array{b.ptr(), guess.ptr()}, options.device, unknown_work, run, progress);
  return nb::make_tuple(array_like(std::move(result.x), model_of(std::array{b.ptr()})),
                        str_of(linalg::name_of(result.status)), result.iterations, result.residual,
                        failure ? nb::object(str_of(*failure)) : nb::none());
}

template <linalg::LinearOperator (*Make)(const SparseTensor&, const Context&)>
linalg::LinearOperator make_preconditioner(const SparseTensor& matrix) {
  return run_work(unknown_work, [a = matrix](const Context& context) { return Make(a, context); });
}

}  // namespace

void bind_solvers(nb::module_& module) {
  using nb::arg;
  nb::class_<SharedSolver>(module, "DirectSolver", "The state of a `ricci.linalg.DirectSolver`.",
                           nb::is_final())
      .def(nb::init<nb::handle, nb::handle, nb::handle>(), arg("method").none(),
           arg("ordering").none(), arg("triangle").none())
      .def("analyze", &SharedSolver::analyze, arg("matrix"))
      .def("factorize", &SharedSolver::factorize, arg("matrix"))
      .def("solve", &SharedSolver::solve, arg("b"))
      .def("factors", &SharedSolver::factors)
      .def("condition", &SharedSolver::condition);
  const nb::class_<linalg::LinearOperator> preconditioner(
      module, "Preconditioner", "An approximate inverse, which can serve many solves.",
      nb::is_final());
  module.def("jacobi", make_preconditioner<linalg::jacobi>, arg("matrix"));
  module.def("incomplete_cholesky", make_preconditioner<linalg::incomplete_cholesky>,
             arg("matrix"));
  module.def("incomplete_lu", make_preconditioner<linalg::incomplete_lu>, arg("matrix"));
  module.def("iterate", iterate, arg("verb"), arg("matrix"), arg("b"), arg("settings"));
}

}  // namespace ricci::python
