#include "linalg/solvers/eigen/eigen.hpp"

#include <complex>

#include <Eigen/SparseCholesky>

namespace ricci::linalg::solvers {
namespace {

template <class T, template <class, int, class> class Simplicial>
class CholeskyFactors final : public Factors<T> {
 public:
  explicit CholeskyFactors(const ColumnPattern& upper) {
    assign_pattern(upper_, upper);
    solver_.analyzePattern(upper_);
  }

  T* values() override { return upper_.valuePtr(); }

  bool compute(double nudge) override { return compute_shifted(nudge, 0); }

  bool is_definite_when_shifted(double share) override {
    if (!compute_shifted(0, share)) return false;
    if constexpr (has_diagonal) return (solver_.vectorD().real().array() > 0).all();
    return true;
  }

  void solve(T* x, const T* b, bool /*adjoint*/) const override {
    Eigen::Map<EigenVector<T>> result(x, upper_.rows());
    result = solver_.solve(Eigen::Map<const EigenVector<T>>(b, upper_.rows()));
  }

  Index entries() const override {
    return solver_.matrixL().nestedExpression().nonZeros() + (has_diagonal ? upper_.rows() : 0);
  }

 private:
  using Solver = Simplicial<EigenMatrix<T>, Eigen::Upper, Eigen::NaturalOrdering<Index>>;
  static constexpr bool has_diagonal = requires(const Solver& solver) { solver.vectorD(); };

  bool compute_shifted(double nudge, double share) {
    solver_.setShift(nudge, 1 + share);
    solver_.factorize(upper_);
    return solver_.info() == Eigen::Success;
  }

  EigenMatrix<T> upper_;
  Solver solver_;
};

}  // namespace

template <class T>
std::shared_ptr<Factors<T>> make_cholesky(const ColumnPattern& upper, Factorization method) {
  if (method == Factorization::llt) {
    return std::make_shared<CholeskyFactors<T, Eigen::SimplicialLLT>>(upper);
  }
  return std::make_shared<CholeskyFactors<T, Eigen::SimplicialLDLT>>(upper);
}

template std::shared_ptr<Factors<double>> make_cholesky(const ColumnPattern&, Factorization);
template std::shared_ptr<Factors<std::complex<double>>> make_cholesky(const ColumnPattern&,
                                                                      Factorization);

}  // namespace ricci::linalg::solvers
