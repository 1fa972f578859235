#include <ricci/linalg/iterative.hpp>

#include <chrono>
#include <optional>
#include <stdexcept>
#include <thread>

#include <ricci/linalg/direct.hpp>
#include <ricci/sparse/algebra.hpp>

#include "support/executors.hpp"
#include "support/impatient.hpp"
#include "systems.hpp"
#include "test_gpu.hpp"

namespace ricci::test {
namespace {

using linalg::IterativeResult;
using linalg::LinearOperator;
using linalg::Preconditioner;
using linalg::Status;

constexpr std::array krylov_methods = {linalg::cg, linalg::bicgstab};

LinearOperator matrix_free(const Matrix& a) {
  return LinearOperator::of<double>(a.size, [a](std::span<double> y, std::span<const double> x) {
    const Vector product = a * Vector(x.begin(), x.end());
    std::ranges::transform(product, y.begin(), [](Complex value) { return value.real(); });
  });
}

/// Each test runs with its matrices on the host, and on a GPU.
class Iterative : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return;
    gpu_.emplace();
    matrix_device = TestGpu::device;
  }
  void TearDown() override { matrix_device = Device::cpu(); }

 private:
  std::optional<TestGpu> gpu_;
};

INSTANTIATE_TEST_SUITE_P(On, Iterative, testing::Bool(),
                         [](const auto& info) { return info.param ? "Gpu" : "Host"; });

TEST_P(Iterative, EveryPreconditionerConvergesAndReportsTheTrueResidual) {
  Dice dice(11);
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const auto preconditioner = static_cast<Preconditioner>(trial % 5);
    const bool is_cg = trial % 2 == 0;
    const bool complex_matrix = trial % 3 == 0;
    const bool complex_b = trial % 3 < 2;
    const Matrix a = dice.dominant(1 + dice.below(trial % 7 == 0 ? 600 : 40),
                                   is_cg || preconditioner == Preconditioner::incomplete_cholesky,
                                   complex_matrix);
    const Vector b = dice.vector(a.size, complex_b);
    const IterativeResult result =
        krylov_methods[trial % 2](a.stored(complex_matrix ? DType::complex128 : DType::float64,
                                           trial % 4 < 2 ? Format::csr : Format::csc),
                                  tensor_of(b, complex_b ? DType::complex128 : DType::float64),
                                  {.preconditioner = preconditioner});
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(result.x.device(), matrix_device);
    EXPECT_LE(result.residual, 1e-8);
    EXPECT_NEAR(result.residual, distance(a * vector_of(result.x), b), 1e-14);
    EXPECT_LT(result.iterations, 60);
  }
}

TEST_P(Iterative, BetterPreconditionersNeedFewerIterations) {
  Dice dice(12);
  const SparseTensor a = dice.grid(30, 0.01).stored();
  const AnyTensor b = tensor_of(dice.vector(900));
  const linalg::DirectSolver direct(a);
  const LinearOperator inverse(DType::float64, 900,
                               [&](const Output& y, const Operand& x) { direct.solve_into(y, x); });
  for (const auto method : krylov_methods) {
    const Index plain = method(a, b, {}).iterations;
    EXPECT_NEAR(method(a, b, {.preconditioner = linalg::jacobi(a)}).iterations, plain, 2);
    EXPECT_LT(method(a, b, {.preconditioner = linalg::incomplete_cholesky(a)}).iterations,
              plain / 2);
    EXPECT_LT(method(a, b, {.preconditioner = linalg::incomplete_lu(a)}).iterations, plain / 2);
    EXPECT_EQ(method(a, b, {.preconditioner = inverse}).iterations, 1);
  }
}

TEST_P(Iterative, IncompleteFactorsSurviveBadPivots) {
  // Kershaw's matrix is positive definite, but its IC(0) has a negative pivot.
  const Matrix kershaw = {{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}};
  const Matrix saddle = {{0, 1, 2, 0}, {1, 4, 0, 1}, {2, 0, 3, 0}, {0, 1, 0, 0}};
  const Vector x = {1, -2, 3, 5};
  const auto error = [&](auto method, const Matrix& a, Preconditioner preconditioner) {
    return distance(
        vector_of(method(a.stored(), tensor_of(a * x), {.preconditioner = preconditioner}).x), x);
  };
  EXPECT_LT(error(linalg::cg, kershaw, Preconditioner::incomplete_cholesky), 1e-6);
  EXPECT_LT(error(linalg::bicgstab, saddle, Preconditioner::incomplete_lu), 1e-6);
  EXPECT_LT(error(linalg::bicgstab, saddle, Preconditioner::jacobi), 1e-6);
}

TEST_P(Iterative, IncompleteLuIsExactWhereNothingFillsIn) {
  // The first row is dense, and the others reach only the first column and their own neighbour.
  Dice dice(13);
  Matrix a(60);
  for (Index i = 0; i < a.size; ++i) {
    a.add(i, i, 40);
    a.add(0, i, dice.real());
    if (i + 1 < a.size) a.add(i, i + 1, dice.real());
  }
  for (Index j = 0; j < a.size; ++j) a.add(a.size - 1, j, dice.real());
  EXPECT_EQ(linalg::bicgstab(a.stored(), tensor_of(dice.vector(a.size)),
                             {.tolerance = 1e-14, .preconditioner = Preconditioner::incomplete_lu})
                .iterations,
            1);
}

TEST_P(Iterative, UsesTheGuessAndReportsTooFewIterations) {
  Dice dice(14);
  const Matrix a = dice.grid(12, 0.01);
  const Vector x = dice.vector(a.size);
  const Vector b = a * x;
  for (const auto method : krylov_methods) {
    const IterativeResult at_once = method(a.stored(), tensor_of(b), {.guess = tensor_of(x)});
    EXPECT_EQ(at_once.iterations, 0);
    EXPECT_EQ(vector_of(at_once.x), x);

    EXPECT_FAILURE(method(a.stored(), tensor_of(b), {.max_iterations = 3}),
                   R"(\[iteration_limit\].*after 3 iterations the relative residual is [1-9])");
    const IterativeResult first =
        method(a.stored(), tensor_of(b), {.max_iterations = 3, .throw_on_failure = false});
    EXPECT_EQ(first.status, Status::iteration_limit);
    EXPECT_EQ(first.iterations, 3);
    EXPECT_NEAR(first.residual, distance(a * vector_of(first.x), b), 1e-14);
    const IterativeResult second =
        method(a.stored(), tensor_of(b),
               {.max_iterations = 3, .guess = first.x, .throw_on_failure = false});
    EXPECT_LT(second.residual, first.residual / 1.5);

    EXPECT_FAILURE(method(a.stored(), tensor_of(b), {.tolerance = 0}), R"(\[stagnated\])");
    const IterativeResult zero =
        method(a.stored(), tensor_of(Vector(a.size)), {.guess = tensor_of(x)});
    EXPECT_EQ(vector_of(zero.x), Vector(a.size));
    EXPECT_EQ(zero.residual, 0);
  }
}

TEST_P(Iterative, TakesAnyScaleSinglePrecisionAndManyColumns) {
  Dice dice(15);
  const Matrix a = dice.dominant(20, true, false);
  const Vector x = dice.vector(a.size);
  for (const auto method : krylov_methods) {
    for (const double scale : {1e-250, 1e250}) {
      Vector b = a * x;
      for (Complex& value : b) value *= scale;
      Vector found = vector_of(method(a.stored(), tensor_of(b), {}).x);
      for (Complex& value : found) value /= scale;
      EXPECT_LT(distance(found, x), 1e-7);
    }
    const Matrix wide = {{1, 0}, {0, 1e-20}};
    const auto unscaled =
        method(wide.stored(), tensor_of({1, 1}), {.preconditioner = Preconditioner::none});
    EXPECT_LT(distance(wide * vector_of(unscaled.x), {1, 1}), 1e-8);

    const Matrix whole = {{3, 1}, {1, 7}};
    const auto single = method(whole.stored(DType::float32), tensor_of({1, 1}, DType::float32), {});
    EXPECT_EQ(single.x.dtype(), DType::float32);
    EXPECT_NEAR(single.residual, distance(whole * vector_of(single.x), {1, 1}), 1e-15);

    const double columns[] = {4, 0, 5, 8, 0, 15};
    const auto many = method(whole.stored(), {columns, {DType::float64, {2, 3}, {24, 8}}}, {});
    EXPECT_LT(distance(vector_of(many.x), {1, 0, 1, 1, 0, 2}), 1e-12);
  }
}

TEST_P(Iterative, WorksMatrixFree) {
  Dice dice(16);
  const Matrix a = dice.dominant(25, true, false);
  const Vector x = dice.vector(a.size, true);
  const AnyTensor b = tensor_of(a * x, DType::complex128);
  const auto throwing =
      LinearOperator::of<double>(25, [](auto, auto) { throw std::domain_error("mine"); });
  const auto broken = LinearOperator::of<double>(25, [](auto y, auto) { y[3] = NAN; });
  for (const auto method : krylov_methods) {
    EXPECT_LT(distance(vector_of(method(matrix_free(a), b, {}).x), x), 1e-7);
    EXPECT_THROW(method(throwing, b, {}), std::domain_error);
    EXPECT_FAILURE(method(broken, b, {}), R"(\[not_finite\])");
    EXPECT_FAILURE(method(a.stored(), b, {.preconditioner = broken}), R"(\[not_finite\])");
    EXPECT_FAILURE(method(matrix_free(a), b, {.preconditioner = Preconditioner::jacobi}),
                   "matrix-free");
  }
}

TEST_P(Iterative, NamesSingularAndIndefiniteMatrices) {
  Dice dice(17);
  const Matrix indefinite = {{1, 2}, {2, 1}};
  const AnyTensor b = tensor_of({1, 0});
  EXPECT_FAILURE(linalg::cg(indefinite.stored(), b),
                 R"(\[indefinite\] cg: the matrix is indefinite)");
  EXPECT_FAILURE(linalg::cg(matrix_free(indefinite), b),
                 R"(\[indefinite\] cg: the matrix is indefinite)");
  EXPECT_FAILURE(linalg::cg(dice.grid(10, -0.5).stored(), tensor_of(dice.vector(100))),
                 R"(\[indefinite\])");
  EXPECT_FAILURE(linalg::cg(Matrix{{1, 0}, {0, -1}}.stored(), b), R"(\[indefinite\])");
  EXPECT_FAILURE(linalg::cg(Matrix{{1, 0}, {0, 1}}.stored(), b,
                            {.preconditioner = matrix_free({{-1, 0}, {0, 1}})}),
                 "preconditioner is indefinite");
  EXPECT_FAILURE(linalg::cg(Matrix{{2, 1}, {0, 2}}.stored(), b),
                 "not symmetric.*Only its upper triangle");
  for (const auto method : krylov_methods) {
    EXPECT_FAILURE(method(Matrix{{1, 1}, {1, 1}}.stored(), b, {}), R"(\[singular\])");
    EXPECT_FAILURE(method(matrix_free({{1, 1}, {1, 1}}), b, {}), R"(\[singular\])");
    EXPECT_FAILURE(method(Matrix{{1, 0}, {0, 0}}.stored(), b, {}), R"(\[singular\])");
    for (const Index side : {3, 8, 20}) {
      const SparseTensor a = dice.grid(side, 0).stored();
      EXPECT_FAILURE(method(a, tensor_of(dice.vector(side * side)), {}), R"(\[singular\])");
      EXPECT_FAILURE(method(a, tensor_of(Vector(side * side, 1)), {}), R"(\[singular\])");
    }
  }
}

TEST_P(Iterative, CgRefusesABadPairOfRowsThatTheLoadWouldHide) {
  const Complex i(0, 1);
  const AnyTensor ones = tensor_of({1, 1, 1});
  EXPECT_FAILURE(linalg::cg(Matrix{{1, 0, 2}, {0, 3, 0}, {2, 0, 1}}.stored(), ones),
                 R"(\[indefinite\].*rows and columns 0 and 2)");
  EXPECT_FAILURE(
      linalg::cg(Matrix{{1, 0, 0}, {0, .1, .3}, {0, .3, .9}}.stored(), tensor_of({1, 1, 3})),
      R"(\[singular\].*rows and columns 1 and 2)");
  EXPECT_FAILURE(linalg::cg(Matrix{{1, .8 + .8 * i, 0}, {.8 - .8 * i, 1, 0}, {0, 0, 1}}.stored(
                                DType::complex128),
                            tensor_of({0, 0, 1})),
                 R"(\[indefinite\])");
  const Matrix close = {{1e-200, 1 - 1e-9, 0}, {1 - 1e-9, 1e200, 0}, {0, 0, 4}};
  EXPECT_EQ(vector_of(linalg::cg(close.stored(), tensor_of({0, 0, 1})).x), (Vector{0, 0, 0.25}));
}

TEST_P(Iterative, BicgstabRecoversFromBreakdowns) {
  for (const Matrix& a :
       {Matrix{{0, 1}, {1, 0}}, Matrix{{0, 1}, {-1, 0}}, Matrix{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}}) {
    Vector b(a.size);
    b[0] = 1;
    EXPECT_LT(distance(a * vector_of(linalg::bicgstab(a.stored(), tensor_of(b)).x), b), 1e-8);
  }
}

TEST_P(Iterative, RefusesWrongArguments) {
  const SparseTensor a = Matrix{{2, 1}, {1, 2}}.stored();
  const AnyTensor b = tensor_of({1, 2});
  EXPECT_FAILURE(linalg::cg(SparseTensor(DType::float64, {2, 3}), b), "must be square");
  EXPECT_FAILURE(linalg::cg(a, tensor_of({1})), R"(cg: the right-hand side has shape \(1\))");
  EXPECT_FAILURE(linalg::cg(a, b, {.guess = tensor_of({1})}), R"(the guess has shape \(1\))");
  EXPECT_FAILURE(linalg::cg(a, b, {.guess = tensor_of({1, NAN})}), "the guess is not finite");
  EXPECT_FAILURE(linalg::cg(a, b, {.tolerance = NAN}), "tolerances must be finite");
  EXPECT_FAILURE(linalg::cg(a, b, {.max_iterations = -1}), "negative");
  EXPECT_FAILURE(linalg::cg(a, b, {.preconditioner = matrix_free({{1}})}),
                 "preconditioner has 1 rows");
}

TEST_P(Iterative, GivesTheSameBitsWhateverThreadsAreGranted) {
  Dice dice(18);
  const SparseTensor a = dice.grid(GetParam() && !TestGpu::is_real() ? 70 : 250, 1).stored();
  const AnyTensor b = tensor_of(dice.vector(a.extent(0)));
  for (const auto method : krylov_methods) {
    EXPECT_TRUE(
        vector_of(method(a, b, {.context = {.threads = 3}}).x) ==
        vector_of(method(a, b, {.context = {.executor = &first_only_executor, .threads = 3}}).x));
  }
}

TEST(IterativeGpu, MovesNoVectorAndNoMatrix) {
  const TestGpu gpu;
  Dice dice(20);
  const Matrix a = dice.grid(TestGpu::is_real() ? 400 : 30, 1);
  const Vector b = dice.vector(a.size);
  const SparseTensor there = sparse::to_device(a.stored(), TestGpu::device);
  const AnyTensor right(tensor_of(b), TestGpu::device);
  const DeviceStatistics before = statistics(TestGpu::device);
  const IterativeResult result = linalg::cg(there, right);
  EXPECT_FALSE(
      linalg::cg(there, right, {.max_iterations = 1, .throw_on_failure = false}).converged());
  const DeviceStatistics after = statistics(TestGpu::device);
  EXPECT_EQ(after.bytes_in, before.bytes_in);
  // Only partial sums come back: at most 128 of each of an iteration's three.
  EXPECT_LT(after.bytes_out - before.bytes_out,
            (result.iterations + 10) * 3 * 16 * (TestGpu::is_real() ? 128 : 32));
  EXPECT_NEAR(result.residual, distance(a * vector_of(result.x), b), 1e-14);
  EXPECT_NEAR(result.iterations, linalg::cg(there, right, {.device = Device::cpu()}).iterations, 1);

  const IterativeResult named = linalg::cg(matrix_free(dice.grid(3, 1)), tensor_of(Vector(9, 1)),
                                           {.device = TestGpu::device});
  EXPECT_EQ(named.x.device(), Device::cpu());
  EXPECT_LT(distance(vector_of(named.x), Vector(9, 1)), 1e-8);
}

TEST(IterativeGpu, DirectSolversFetchWhatIsThere) {
  const TestGpu gpu;
  Dice dice(21);
  const Matrix a = dice.dominant(20, false, false);
  const Vector x = dice.vector(a.size);
  const AnyTensor b(tensor_of(a * x), TestGpu::device);
  const AnyTensor found = linalg::solve(sparse::to_device(a.stored(), TestGpu::device), b);
  EXPECT_EQ(found.device(), TestGpu::device);
  EXPECT_LT(distance(vector_of(found), x), 1e-12);
}

TEST_P(Iterative, AnswersTheMonitor) {
  Dice dice(19);
  const Matrix a = dice.grid(100, 1e-6);
  Impatient impatient;
  const auto slow = LinearOperator::of<double>(a.size, [](auto y, auto x) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::ranges::copy(x, y.begin());
  });
  for (const auto method : krylov_methods) {
    EXPECT_THROW(method(a.stored(), tensor_of(dice.vector(a.size)),
                        {.preconditioner = slow, .context = {.monitor = &impatient}}),
                 Interrupted);
  }
}

}  // namespace
}  // namespace ricci::test
