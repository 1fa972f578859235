#include <ricci/linalg.hpp>

#include "heap.hpp"
#include "sparse_samples.hpp"
#include "sweep.hpp"

namespace ricci::test {
namespace {

constexpr SweepOptions rounded{.tolerance = 1e-6};

/// The oracle's product of two factors.
Values product_of(std::string_view pattern, const AnyTensor& left, const AnyTensor& right) {
  const Respite respite;
  std::vector factors{Array(AxisValues(left.extents())), Array(AxisValues(right.extents()))};
  factors[0].values = values_of(left);
  factors[1].values = values_of(right);
  return einsum_by_loops(pattern, factors).values;
}

TEST(DecompositionShortage, Svd) {
  const Array x({2, 3, 4, 2});
  const auto call = [&] {
    const Svd factors = svd({.absorb = Absorb::both}, "n a b c -> n a c k, n k b", Operand(x));
    return product_of("nack,nkb->nabc", factors.u, factors.vh);
  };
  EXPECT_TRUE(survives_shortages(x.values, call, rounded));
}

TEST(DecompositionShortage, Qr) {
  const Array x({5, 3});
  const auto call = [&] {
    const Qr factors = qr("a b -> a k, k b", Operand(x));
    return product_of("ak,kb->ab", factors.left, factors.right);
  };
  EXPECT_TRUE(survives_shortages(x.values, call, rounded));
}

class SolverShortage : public testing::Test {
 protected:
  static constexpr Index size = 14;

  /// Symmetric, with a diagonal that makes it positive definite.
  static Array definite_array() {
    Array array = thin_array({size, size});
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < i; ++j) array.values[(j * size) + i] = array.values[(i * size) + j];
      array.values[i * (size + 1)] = 3 * size;
    }
    return array;
  }

  const Array a = definite_array();
  const Array x{{size, 2}};
  const Array b = einsum_by_loops("ij,jk->ik", {a, x});
  const SparseTensor matrix = sparse_of(a);
};

TEST_F(SolverShortage, Direct) {
  for (const auto method : {linalg::Factorization::llt, linalg::Factorization::lu}) {
    const auto call = [&] { return values_of(linalg::solve(matrix, b, {.method = method})); };
    EXPECT_TRUE(survives_shortages(x.values, call, rounded));
  }
}

TEST_F(SolverShortage, ComplexLu) {
  // The matrix is i times the real one, and so the solution is -i times that.
  const SparseTensor turned = sparse::scale(matrix, std::complex<double>(0, 1));
  const auto call = [&] {
    const AnyTensor solution = linalg::solve(turned, b, {.ordering = linalg::Ordering::amd});
    Values values;
    for (const auto& z : solution.read<std::complex<double>>()) values.push_back(-z.imag());
    return values;
  };
  EXPECT_TRUE(survives_shortages(x.values, call, rounded));
}

TEST_F(SolverShortage, ASolverThatOutlivesItsFailures) {
  for (const auto method : {linalg::Factorization::ldlt, linalg::Factorization::lu}) {
    linalg::DirectSolver solver({.method = method});
    const auto call = [&] {
      solver.factorize(matrix);
      return values_of(solver.solve(b));
    };
    EXPECT_TRUE(survives_shortages(x.values, call, rounded));
  }
}

TEST_F(SolverShortage, Iterative) {
  using enum linalg::Preconditioner;
  const auto cg = [&] {
    return values_of(linalg::cg(matrix, b, {.preconditioner = incomplete_cholesky}).x);
  };
  const auto bicgstab = [&] {
    return values_of(linalg::bicgstab(matrix, b, {.preconditioner = incomplete_lu}).x);
  };
  EXPECT_TRUE(survives_shortages(x.values, cg, rounded));
  EXPECT_TRUE(survives_shortages(x.values, bicgstab, rounded));
}

}  // namespace
}  // namespace ricci::test
