#include "linalg/solvers/eigen/eigen.hpp"

#include <complex>
#include <new>

#include <Eigen/SparseLU>

namespace ricci::linalg::solvers {
namespace {

/// Grows one of the arrays of the factors, and keeps its contents. Returns -1 if a first allocation
/// fails, upon which `SparseLU` asks for less. A later failure throws, and leaves the array intact.
template <class Vector>
int grow(Vector& array, Eigen::Index& length, bool is_given, Eigen::Index& expansions) {
  if (expansions == 0) {
    try {
      array.resize(0);
      array.resize(length);
    } catch (const std::bad_alloc&) {
      return -1;
    }
    return 0;
  }
  const Eigen::Index longer = is_given ? length : length + (length / 2) + 1;
  array.conservativeResize(longer);
  length = longer;
  ++expansions;
  return 0;
}

}  // namespace
}  // namespace ricci::linalg::solvers

// Eigen's own `expand` frees an array twice when memory runs out, which aborts the process.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
template <>
template <class Vector>
Eigen::Index Eigen::internal::SparseLUImpl<double, ricci::Index>::expand(
    Vector& array, Index& length, Index /*used*/, Index is_given, Index& expansions) {
  return ricci::linalg::solvers::grow(array, length, is_given != 0, expansions);
}

template <>
template <class Vector>
Eigen::Index Eigen::internal::SparseLUImpl<std::complex<double>, ricci::Index>::expand(
    Vector& array, Index& length, Index /*used*/, Index is_given, Index& expansions) {
  return ricci::linalg::solvers::grow(array, length, is_given != 0, expansions);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace ricci::linalg::solvers {
namespace {

/// Given `NaturalOrdering`'s empty permutation, `SparseLU` would renumber its elimination tree but
/// not the columns.
struct IdentityOrdering {
  template <class Matrix, class Permutation>
  void operator()(const Matrix& matrix, Permutation& permutation) const {
    permutation.setIdentity(matrix.cols());
  }
};

template <class T>
class LuFactors final : public Factors<T> {
 public:
  LuFactors(const ColumnPattern& pattern, double threshold) {
    assign_pattern(matrix_, pattern);
    solver_.setPivotThreshold(threshold);
    solver_.analyzePattern(matrix_);
  }

  T* values() override { return matrix_.valuePtr(); }

  bool compute(double /*nudge*/) override { return solver_.try_to_factorize(matrix_); }

  void solve(T* x, const T* b, bool adjoint) const override {
    Eigen::Map<EigenVector<T>> result(x, matrix_.rows());
    const Eigen::Map<const EigenVector<T>> given(b, matrix_.rows());
    if (adjoint) {
      result = solver_.adjoint().solve(given);
    } else {
      result = solver_.solve(given);
    }
  }

  /// Both of Eigen's counts include the diagonal.
  Index entries() const override { return solver_.nnzL() + solver_.nnzU() - matrix_.rows(); }

 private:
  struct Solver : Eigen::SparseLU<EigenMatrix<T>, IdentityOrdering> {
    /// `info()` calls a lack of memory a numerical issue or, at the start, is not even set.
    bool try_to_factorize(const EigenMatrix<T>& matrix) {
      this->m_lastError.clear();
      this->factorize(matrix);
      if (this->m_lastError.starts_with("UNABLE")) throw std::bad_alloc();
      return this->m_factorizationIsOk;
    }
  };

  EigenMatrix<T> matrix_;
  /// `adjoint()` changes nothing, but is not const.
  mutable Solver solver_;
};

}  // namespace

template <class T>
std::shared_ptr<Factors<T>> make_lu(const ColumnPattern& pattern, double threshold) {
  return std::make_shared<LuFactors<T>>(pattern, threshold);
}

template std::shared_ptr<Factors<double>> make_lu(const ColumnPattern&, double);
template std::shared_ptr<Factors<std::complex<double>>> make_lu(const ColumnPattern&, double);

}  // namespace ricci::linalg::solvers
