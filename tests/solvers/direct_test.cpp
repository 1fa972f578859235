#include <ricci/linalg/direct.hpp>

#include <limits>
#include <thread>

#include <ricci/sparse/algebra.hpp>
#include <ricci/sparse/wrap.hpp>

#include "support/impatient.hpp"
#include "support/metered_allocator.hpp"
#include "systems.hpp"

namespace ricci::test {
namespace {

using linalg::DirectSolver;
using linalg::Factorization;
using linalg::Ordering;
using linalg::Triangle;

constexpr Factorization all_methods[] = {Factorization::automatic, Factorization::llt,
                                         Factorization::ldlt, Factorization::lu};

TEST(Direct, EveryMethodOrderingAndFormatFindsTheSolution) {
  Dice dice(1);
  for (int trial = 0; trial < 96; ++trial) {
    SCOPED_TRACE(trial);
    const Factorization method = all_methods[trial % 4];
    const auto ordering = static_cast<Ordering>(trial / 4 % 4);
    const bool complex = trial / 16 % 2 == 1;
    const bool hermitian =
        method == Factorization::llt || method == Factorization::ldlt || trial >= 64;
    const DType dtype = complex ? DType::complex128 : DType::float64;
    const Matrix a = dice.dominant(1 + dice.below(trial % 3 == 0 ? 4 : 70), hermitian, complex);
    const Vector x = dice.vector(a.size, complex);
    const AnyTensor b = tensor_of(a * x, dtype);

    const DirectSolver solver(a.stored(dtype), {method, ordering});
    const Vector found = vector_of(solver.solve(b));
    EXPECT_LT(distance(found, x), 1e-13);
    if (method == Factorization::automatic && a.size > 4) {
      EXPECT_EQ(solver.method(), hermitian ? Factorization::llt : Factorization::lu);
    }
    for (const Format format : {Format::csc, Format::coo}) {
      EXPECT_EQ(vector_of(linalg::solve(a.stored(dtype, format), b, {method, ordering})), found);
    }
  }
}

TEST(Direct, OrderingsReduceTheFill) {
  Matrix arrow(200);
  for (Index i = 0; i < arrow.size; ++i) {
    arrow.add(i, i, 300);
    arrow.add(0, i, 1);
    arrow.add(i, 0, 1);
  }
  const SparseTensor grid = Dice(2).grid(40, 1).stored();
  for (const Factorization method : {Factorization::llt, Factorization::ldlt, Factorization::lu}) {
    const Index least = method == Factorization::lu ? 598 : 399;
    EXPECT_EQ(DirectSolver(arrow.stored(), {method, Ordering::amd}).factor_entries(), least);
    const Index banded = DirectSolver(grid, {method, Ordering::natural}).factor_entries();
    EXPECT_LT(DirectSolver(grid, {method, Ordering::amd}).factor_entries(), banded / 2);
    EXPECT_LT(DirectSolver(grid, {method, Ordering::colamd}).factor_entries(), banded * 2 / 3);
  }
}

TEST(Direct, TakesManyComplexColumnsAtAnyStridesInPlace) {
  Dice dice(3);
  const Matrix a = dice.dominant(300, false, false);
  constexpr Index columns = 40;
  std::vector<Vector> xs(columns);
  Vector buffer(a.size * columns * 2, 7.0);
  const auto at = [&](Index i, Index j) -> Complex& {
    return buffer[2 * (((a.size - 1 - i) * columns) + j)];
  };
  for (Index j = 0; j < columns; ++j) {
    xs[j] = dice.vector(a.size, true);
    const Vector b = a * xs[j];
    for (Index i = 0; i < a.size; ++i) at(i, j) = std::conj(b[i]);
  }
  const Layout layout = {DType::complex128, {a.size, columns}, {-32 * columns, 32}};
  DirectSolver(a.stored())
      .solve_into({&at(0, 0), layout}, {&at(0, 0), layout, true}, {.threads = 3});
  double worst = 0;
  for (Index k = 0; k < a.size * columns; ++k) {
    worst = std::max(worst, std::abs(at(k % a.size, k / a.size) - xs[k / a.size][k % a.size]));
  }
  EXPECT_LT(worst, 1e-13);
  EXPECT_EQ(std::ranges::count(buffer, 7.0), a.size * columns);
}

TEST(Direct, PromotesDtypesAndTakesEmptySystems) {
  const Matrix a = {{2, 1}, {0, 4}};
  const auto solved = [&](DType matrix, DType b) {
    return linalg::solve(a.stored(matrix), tensor_of({2, 2}, b));
  };
  EXPECT_EQ(solved(DType::float32, DType::float32).dtype(), DType::float32);
  EXPECT_EQ(solved(DType::float32, DType::float64).dtype(), DType::float64);
  EXPECT_EQ(solved(DType::complex128, DType::float32).dtype(), DType::complex128);
  EXPECT_EQ(vector_of(solved(DType::int64, DType::int64)), (Vector{0.75, 0.5}));
  EXPECT_EQ(linalg::solve(a.stored(), AnyTensor(DType::float64, {2, 0})).extent(1), 0);
  for (const Factorization method : all_methods) {
    EXPECT_EQ(linalg::solve(Matrix(0).stored(), tensor_of({}), {method}).size(), 0);
  }
}

TEST(Direct, RefactorizesOnTheAnalysedPatternOnly) {
  Dice dice(4);
  Matrix a = dice.dominant(30, true, false);
  const Vector x = dice.vector(a.size);
  const Vector definite = std::exchange(a.values, Vector(a.values.size()));
  DirectSolver solver;
  solver.analyze(a.stored());
  EXPECT_FAILURE(solver.solve(tensor_of(x)), "no factors");
  for (const Complex factor : Vector{1, -2, 3, {1, 1}}) {
    for (std::size_t k = 0; k < definite.size(); ++k) a.values[k] = factor * definite[k];
    const DType dtype = factor.imag() == 0 ? DType::float64 : DType::complex128;
    solver.factorize(a.stored(dtype, Format::csc));
    EXPECT_LT(distance(vector_of(solver.solve(tensor_of(a * x, dtype))), x), 1e-13);
  }
  EXPECT_FAILURE(solver.factorize(dice.dominant(30, true, false).stored()), "pattern differs");
  EXPECT_FAILURE(solver.solve(tensor_of(x)), "no factors");
  EXPECT_FAILURE(solver.factorize(dice.dominant(31, true, false).stored()), "31 rows.*30");
  solver.factorize(a.stored());
  EXPECT_TRUE(solver.is_factorized());
}

TEST(Direct, KeepsItsOwnCopyAndSolvesFromManyThreads) {
  std::vector<Index> offsets = {0, 2, 3};
  std::vector<Index> columns = {0, 1, 1};
  std::vector<double> values = {2, 1, 4};
  const DirectSolver solver(sparse::wrap({Format::csr, 2, 2, offsets, columns, values}));
  EXPECT_EQ(values, (std::vector<double>{2, 1, 4}));
  offsets = columns = {9, 9, 9};
  values = {0, 0, 0};
  const auto check = [&] {
    EXPECT_EQ(vector_of(solver.solve(tensor_of({2, 2}))), (Vector{0.75, 0.5}));
  };
  std::thread other(check);
  check();
  other.join();
}

TEST(Direct, KeepsNothingOfTheMatrixsAllocator) {
  MeteredAllocator counting;
  DirectSolver solver;
  {
    const Context context = {.allocator = &counting};
    const SparseTensor a = sparse::with_index_dtype(Matrix{{2, 1}, {0, 4}}.stored(), DType::int64,
                                                    {.context = context});
    ASSERT_GT(counting.blocks, 0);
    solver.factorize(a, context);
  }
  EXPECT_EQ(counting.blocks, 0);
  EXPECT_EQ(vector_of(solver.solve(tensor_of({2, 2}))), (Vector{0.75, 0.5}));
}

TEST(Direct, ReadsOneTriangleOnlyWhenAsked) {
  const Complex i(0, 1);
  const Matrix whole = {{4, 1. + i}, {1. - i, 3}};
  const Vector x = {1, 2. * i};
  const AnyTensor b = tensor_of(whole * x, DType::complex128);
  const SparseTensor lower = Matrix{{4, 0}, {1. - i, 3}}.stored(DType::complex128);
  const SparseTensor upper = Matrix{{4, 1. + i}, {99, 3}}.stored(DType::complex128);
  for (const Factorization method : all_methods) {
    EXPECT_LT(
        distance(
            vector_of(linalg::solve(lower, b, {.method = method, .triangle = Triangle::lower})), x),
        1e-15);
    EXPECT_LT(
        distance(
            vector_of(linalg::solve(upper, b, {.method = method, .triangle = Triangle::upper})), x),
        1e-15);
  }
  EXPECT_FAILURE(DirectSolver(lower, {Factorization::llt}),
                 "not_hermitian.*Only its lower triangle");
  EXPECT_FAILURE(DirectSolver(upper, {Factorization::ldlt}),
                 R"(not Hermitian: element \(0, 1\) is 1\+1i)");
  EXPECT_FAILURE(DirectSolver(Matrix{{1. + i}}.stored(DType::complex128), {Factorization::llt}),
                 "not Hermitian");
  EXPECT_EQ(DirectSolver(lower).method(), Factorization::lu);
}

TEST(Direct, RefusesSingularMatrices) {
  Dice dice(5);
  const std::vector<Matrix> semidefinite = {{{1, 1}, {1, 1}}, {{0.1, 0.3}, {0.3, 0.9}},
                                            {{1, 0}, {0, 0}}, dice.grid(3, 0),
                                            dice.grid(10, 0), dice.grid(40, 0)};
  for (const Matrix& a : semidefinite) {
    for (const Factorization method : all_methods) {
      EXPECT_FAILURE(DirectSolver(a.stored(), {method}),
                     R"(\[singular\] factorize: the matrix is singular)");
    }
  }
  EXPECT_FAILURE(DirectSolver(Matrix{{.1, .2, .3}, {.4, .5, .6}, {.7, .8, .9}}.stored()),
                 R"(\[singular)");
  // Beside a sound block whose inverse is far larger still.
  Matrix hidden = dice.grid(3, 0);
  for (; hidden.size < 200; ++hidden.size) {
    hidden.add(hidden.size, hidden.size, 1);
    if (hidden.size > 9) hidden.add(hidden.size - 1, hidden.size, -1.9);
  }
  EXPECT_FAILURE(DirectSolver(hidden.stored()), R"(\[singular)");
  EXPECT_FAILURE(DirectSolver(Matrix{{1, 0}, {1, 0}}.stored()), "singular: column 1 has no entry");
  EXPECT_FAILURE(DirectSolver(Matrix(50).stored()), "singular: row 0 has no entry");
  EXPECT_FAILURE(DirectSolver(SparseTensor(DType::float64, {Index{1} << 50, Index{1} << 50})),
                 "singular.*only 0 entries");

  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    // The last row is a mixture of two others, or the last three have only two columns.
    const bool complex = trial % 4 < 2;
    const Matrix sound = dice.dominant(5 + dice.below(40), false, complex);
    const Index last = sound.size - 1;
    const Vector weights = dice.vector(2, complex);
    Matrix a(sound.size);
    for (std::size_t k = 0; k < sound.values.size(); ++k) {
      const Index row = sound.rows[k];
      if (row < (trial % 2 == 0 ? last : last - 2)) a.add(row, sound.columns[k], sound.values[k]);
      if (trial % 2 == 0 && row < 2) a.add(last, sound.columns[k], weights[row] * sound.values[k]);
    }
    for (Index k = 0; trial % 2 == 1 && k < 6; ++k)
      a.add(last - (k / 2), k % 2, dice.number(complex));
    for (Index j = last - 2; trial % 2 == 1 && j <= last; ++j) a.add(dice.below(last - 2), j, 3);
    const SparseTensor stored = a.stored(complex ? DType::complex128 : DType::float64);
    EXPECT_FAILURE(DirectSolver(stored, {.ordering = static_cast<Ordering>(trial % 3 + 1)}),
                   R"(\[singular)");
  }
}

TEST(Direct, SolvesBadlyScaledAndIllConditionedSystems) {
  Dice dice(6);
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const Factorization method = all_methods[trial % 4];
    const bool hermitian = method == Factorization::llt || method == Factorization::ldlt;
    Matrix a = dice.dominant(2 + dice.below(50), hermitian, false);
    const Vector x = dice.vector(a.size);
    Vector b = a * x;
    std::vector<double> left(a.size);
    std::vector<double> right(a.size);
    for (Index i = 0; i < a.size; ++i) {
      left[i] = trial % 3 == 0 && !hermitian ? 1 : std::pow(10, 100 * dice.real());
      right[i] = hermitian ? left[i] : (trial % 3 == 1 ? 1 : std::pow(10, 100 * dice.real()));
      b[i] *= left[i];
    }
    for (std::size_t k = 0; k < a.values.size(); ++k)
      a.values[k] *= left[a.rows[k]] * right[a.columns[k]];
    Vector found = vector_of(linalg::solve(a.stored(), tensor_of(b), {method}));
    for (Index i = 0; i < a.size; ++i) found[i] *= right[i];
    EXPECT_LT(distance(found, x), 1e-10);
  }
  // The spectral radius of |inverse(A)| |A| is 4 / gap.
  for (const Factorization method : all_methods) {
    const DirectSolver solver(Matrix{{1, 1}, {1, 1 + 0x1p-40}}.stored(), {method});
    EXPECT_NEAR(solver.condition(), 0x1p42, 0x1p38);
    EXPECT_LT(distance(vector_of(solver.solve(tensor_of({3, 3 + 0x1p-39}))), {1, 2}), 1e-3);
  }
}

TEST(Direct, IndefiniteMatricesAreSolvedOrRefused) {
  const SparseTensor indefinite = Matrix{{1, 2}, {2, 1}}.stored();
  EXPECT_FAILURE(DirectSolver(indefinite, {Factorization::llt}),
                 R"(\[indefinite\].*is indefinite)");
  EXPECT_FAILURE(DirectSolver(Matrix{{1, 0}, {0, -1}}.stored(), {Factorization::llt}),
                 R"(indefinite.*\(1, 1\) is -1)");
  const Matrix singular_too = {{0, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 1}, {0, 0, 1, 1}};
  EXPECT_FAILURE(DirectSolver(singular_too.stored(), {Factorization::ldlt}),
                 R"(\[indefinite\].*singular too)");
  for (const Factorization method : {Factorization::automatic, Factorization::ldlt}) {
    EXPECT_LT(distance(vector_of(linalg::solve(indefinite, tensor_of({5, 4}), {method})), {1, 2}),
              1e-15);
  }
}

TEST(Direct, LdltGetsPastZeroAndTinyPivots) {
  Dice dice(7);
  const auto error = [&](const Matrix& a, Ordering ordering) {
    const Vector x = dice.vector(a.size, true);
    return distance(
        vector_of(linalg::solve(a.stored(DType::complex128), tensor_of(a * x, DType::complex128),
                                {Factorization::ldlt, ordering})),
        x);
  };
  EXPECT_LT(error({{0, 1}, {1, 0}}, Ordering::amd), 1e-14);
  for (int digits = 1; digits <= 40; ++digits) {
    const Matrix a = {
        {std::pow(10, -digits), .7, .3, .9}, {.7, 2, .1, .4}, {.3, .1, -3, .6}, {.9, .4, .6, 5}};
    EXPECT_LT(error(a, Ordering::natural), 1e-9) << digits;
  }
  for (const Ordering ordering : {Ordering::amd, Ordering::colamd, Ordering::natural}) {
    // Constraints, each on three unknowns, with zeros stored on their diagonal.
    Matrix saddle = dice.grid(10, 0.1);
    for (Index j = 0; j < 90; j += 3, ++saddle.size) {
      saddle.add(saddle.size, saddle.size, 0);
      for (const Index unknown : {j, j + 1, j + 10}) {
        const Complex weight = dice.number(true);
        saddle.add(saddle.size, unknown, weight);
        saddle.add(unknown, saddle.size, std::conj(weight));
      }
    }
    EXPECT_LT(error(saddle, ordering), 1e-12);
  }
}

TEST(Direct, RefusesWrongShapesAndValues) {
  const SparseTensor a = Matrix{{1e-200, 0}, {0, 1}}.stored();
  const double nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_FAILURE(DirectSolver(SparseTensor(DType::float64, {2, 3})),
                 R"(square, but has shape \(2, 3\))");
  EXPECT_FAILURE(DirectSolver(Matrix{{1, 0}, {nan, 1}}.stored()), R"(not_finite.*\(1, 0\) is nan)");
  EXPECT_FAILURE(linalg::solve(a, tensor_of({1, 2, 3})), R"(shape \(3\).*\(2, 2\))");
  EXPECT_FAILURE(linalg::solve(a, a), "must be dense");
  EXPECT_FAILURE(linalg::solve(a, tensor_of({1, nan})),
                 R"(right-hand side is not finite: element \(1\))");
  AnyTensor x = tensor_of({8, 9});
  EXPECT_FAILURE(DirectSolver(a).solve_into(x, tensor_of({1e200, 1})),
                 "not_finite.*solution overflows");
  EXPECT_THROW(DirectSolver(a).solve_into(x, tensor_of({1, 1}, DType::complex128)), DTypeError);
  EXPECT_EQ(vector_of(x), (Vector{8, 9}));
}

TEST(Direct, AnInterruptLeavesTheSolverUsable) {
  // Its factors are nearly dense, so the monitor is asked long before they are done.
  Matrix a = Dice(8).dominant(3000, true, false);
  Impatient impatient;
  DirectSolver solver({Factorization::llt, Ordering::natural});
  solver.analyze(a.stored());
  EXPECT_THROW(solver.factorize(a.stored(), {.monitor = &impatient}), Interrupted);
  EXPECT_FALSE(solver.is_factorized());
  solver.analyze(Matrix{{4}}.stored());
  solver.factorize(Matrix{{4}}.stored());
  EXPECT_EQ(vector_of(solver.solve(tensor_of({2}))), Vector{0.5});
}

}  // namespace
}  // namespace ricci::test
