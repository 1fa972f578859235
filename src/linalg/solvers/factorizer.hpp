#pragma once

#include <memory>

#include <ricci/linalg/direct.hpp>

#include "linalg/solvers/elimination.hpp"
#include "linalg/solvers/factored.hpp"
#include "linalg/solvers/rows.hpp"
#include "sparse/job.hpp"

namespace ricci::linalg::solvers {

/// Chooses the method and the scaling for the matrices of one pattern, and says why one fails.
/// The matrices borrow nothing.
template <class T>
class Factorizer {
 public:
  explicit Factorizer(const DirectOptions& options) : options_(options) {}

  /// For the method that the pattern suggests. Another is analysed when it is first needed.
  void analyze(const RowPattern& pattern, sparse::Job& job);

  /// `stored` is the dtype that the matrix came in. Throws `Fault`.
  void factorize(const Rows<T>& a, DType stored, sparse::Job& job);

  /// Null unless the last `factorize` succeeded.
  const Factored<T>* factored() const { return factored_.get(); }

 private:
  std::shared_ptr<Elimination<T>>& analysis(const RowPattern& pattern, Factorization method,
                                            sparse::Job& job);
  Verdict attempt(const Rows<T>& a, Factorization method, Preparation how, sparse::Job& job);
  void factorize_hermitian(const Rows<T>& a, DType stored, sparse::Job& job);
  void factorize_general(const Rows<T>& a, sparse::Job& job);

  DirectOptions options_;
  std::shared_ptr<Elimination<T>> cholesky_;
  std::shared_ptr<Elimination<T>> lu_;
  std::unique_ptr<Factored<T>> factored_;
  /// Of the last attempt.
  double condition_ = 1;
};

}  // namespace ricci::linalg::solvers
