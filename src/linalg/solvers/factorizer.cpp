#include "linalg/solvers/factorizer.hpp"

#include <optional>
#include <utility>

#include <fmt/format.h>

#include "linalg/solvers/numbers.hpp"
#include "linalg/solvers/properties.hpp"
#include "linalg/solvers/watched.hpp"

namespace ricci::linalg::solvers {
namespace {

/// A negative eigenvalue above this share of the diagonal counts as a rounded zero.
constexpr double semidefinite_shift = 1e-11;

/// Static pivoting, after Li and Demmel: a zero pivot becomes about the root of the precision,
/// which leaves half the digits to the factors and half to the matrix.
constexpr double pivot_nudge = 0x1p-26;

Fault singularity(Verdict verdict, double condition) {
  std::string message = "the matrix is singular";
  if (verdict != Verdict::bad_pivot) message += " to working precision";
  if (verdict == Verdict::singular) {
    message += fmt::format(": its condition number is about {:.0e}", condition);
  }
  if (verdict == Verdict::overflow) message += ": its inverse overflows";
  return {Status::singular, message};
}

}  // namespace

template <class T>
std::shared_ptr<Elimination<T>>& Factorizer<T>::analysis(const RowPattern& pattern,
                                                         Factorization method, sparse::Job& job) {
  std::shared_ptr<Elimination<T>>& kept = method == Factorization::lu ? lu_ : cholesky_;
  if (!kept) kept = analyze_pattern<T>(pattern, method, options_.ordering, job.progress());
  return kept;
}

template <class T>
void Factorizer<T>::analyze(const RowPattern& pattern, sparse::Job& job) {
  Factorization method = options_.method;
  if (method == Factorization::automatic) {
    method = has_cholesky_pattern(pattern, job) ? Factorization::llt : Factorization::lu;
  }
  analysis(pattern, method, job);
}

template <class T>
Verdict Factorizer<T>::attempt(const Rows<T>& a, Factorization method, Preparation how,
                               sparse::Job& job) {
  std::shared_ptr<Elimination<T>>& kept = analysis(a, method, job);
  // An interrupt leaves the analysis to the thread that is still at work on it.
  const std::shared_ptr<Elimination<T>> taken = std::exchange(kept, nullptr);
  auto tried = std::make_unique<Factored<T>>(a, how, taken, job.progress());
  kept = taken;
  const Verdict verdict = tried->verdict();
  condition_ = tried->condition();
  if (verdict == Verdict::sound) factored_ = std::move(tried);
  return verdict;
}

template <class T>
void Factorizer<T>::factorize_hermitian(const Rows<T>& a, DType stored, sparse::Job& job) {
  const bool is_llt = options_.method == Factorization::llt;
  std::optional<Fault> fault =
      find_asymmetry(a, stored, "name it as the triangle to read, or use lu", job);
  if (!fault && is_llt) fault = find_nonpositive_diagonal(a, job);
  if (fault) throw Fault(*fault);

  const Verdict verdict = attempt(a, options_.method, {Balance::symmetric}, job);
  if (verdict == Verdict::sound) return;
  if (verdict == Verdict::singular || (is_llt && verdict != Verdict::bad_pivot)) {
    throw singularity(verdict, condition_);
  }
  if (!is_llt &&
      attempt(a, options_.method, {Balance::symmetric, pivot_nudge}, job) == Verdict::sound)
    return;
  const std::shared_ptr<Elimination<T>> taken = std::exchange(cholesky_, nullptr);
  const auto semidefinite = std::make_shared<bool>();
  run_watched(a.entries(), job.progress(), [semidefinite, taken] {
    *semidefinite = taken->factors->is_definite_when_shifted(semidefinite_shift);
  });
  cholesky_ = taken;
  if (*semidefinite) {
    throw Fault(Status::singular,
                "the matrix is singular: it is positive semidefinite to working "
                "precision, not positive definite");
  }
  throw Fault(Status::indefinite,
              is_llt ? "the matrix is indefinite, not positive definite; use ldlt or lu"
                     : "the matrix is indefinite and needs pivoting, or is singular too; use lu");
}

template <class T>
void Factorizer<T>::factorize_general(const Rows<T>& a, sparse::Job& job) {
  const Verdict verdict = attempt(a, Factorization::lu, {Balance::largest}, job);
  if (verdict == Verdict::sound) return;
  const Fault fault = verdict == Verdict::unstable
                          ? Fault(Status::breakdown,
                                  "the elements grow too much during elimination, or the matrix "
                                  "is singular; try another ordering")
                          : singularity(verdict, condition_);
  // Pivots are chosen by size, so it may be the scales that are at fault.
  if (attempt(a, Factorization::lu, {Balance::geometric}, job) != Verdict::sound)
    throw Fault(fault);
}

template <class T>
void Factorizer<T>::factorize(const Rows<T>& a, DType stored, sparse::Job& job) {
  factored_.reset();
  check_values(a, job);
  if (options_.method == Factorization::llt || options_.method == Factorization::ldlt) {
    return factorize_hermitian(a, stored, job);
  }
  if (options_.method == Factorization::automatic && !find_nonpositive_diagonal(a, job) &&
      !find_asymmetry(a, dtype_of<T>, "", job)) {
    const Verdict verdict = attempt(a, Factorization::llt, {Balance::symmetric}, job);
    if (verdict == Verdict::sound) return;
    if (verdict == Verdict::singular) throw singularity(verdict, condition_);
  }
  factorize_general(a, job);
}

template class Factorizer<double>;
template class Factorizer<Complex>;

}  // namespace ricci::linalg::solvers
