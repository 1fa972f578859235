#pragma once

// A factorised matrix, and the checks that make its solutions trustworthy.

#include <cstdint>
#include <memory>
#include <vector>

#include "core/progress.hpp"
#include "linalg/solvers/elimination.hpp"
#include "linalg/solvers/rows.hpp"
#include "linalg/solvers/scaling.hpp"

namespace ricci::linalg::solvers {

enum class Verdict : std::uint8_t {
  sound,
  bad_pivot,
  singular,    ///< Rounding its elements could make the matrix singular.
  inaccurate,  ///< The factors are those of a near matrix, but its solutions are far.
  unstable,    ///< The factors are not those of a near matrix.
  overflow,
};

/// What is done to a matrix before it is factorised.
struct Preparation {
  Balance balance;
  /// Added to the scaled diagonal, for the factors alone. Refinement makes up for it.
  double nudge = 0;
};

template <class T>
class Factored {
 public:
  /// The vectors that one solve works in.
  struct Scratch {
    explicit Scratch(Index size) : b(size), x(size), residual(size), given(size), solved(size) {}

    std::vector<T> b, x, residual, given, solved;
  };

  /// Scales the matrix, which borrows nothing, factorises it, and tries the factors out.
  /// After `Interrupted`, `elimination` belongs to another thread.
  Factored(const Rows<T>& a, Preparation how, std::shared_ptr<Elimination<T>> elimination,
           Progress& progress);

  Verdict verdict() const { return verdict_; }
  double condition() const { return condition_; }
  const Elimination<T>& elimination() const { return *elimination_; }

  /// Replaces b by x. Gives `sound`, `unstable` or `overflow`.
  Verdict solve(T* vector, Index stride, Scratch& scratch) const;

 private:
  /// How far A and b must change for x to be exact.
  struct BackwardError {
    double by_element = 0;
    double by_norm = 0;
    /// The same before any refinement.
    double unrefined = 0;
  };

  void substitute(std::vector<T>& vector, bool adjoint, Scratch& scratch) const;
  BackwardError find_residual(Scratch& scratch) const;
  BackwardError solve_scaled(Scratch& scratch) const;
  /// Leaves in `x` the vector that the matrix shrinks most, with a largest element of 1.
  Verdict estimate_condition(std::vector<T>& x, Scratch& scratch, Progress& progress);
  Verdict try_out(Progress& progress);

  Scaling scaling_;
  Rows<T> matrix_;
  std::shared_ptr<Elimination<T>> elimination_;
  double condition_ = 1;
  Verdict verdict_ = Verdict::sound;
};

}  // namespace ricci::linalg::solvers
