#include "linalg/solvers/factored.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "linalg/solvers/numbers.hpp"
#include "linalg/solvers/watched.hpp"
#include "sparse/pattern.hpp"

namespace ricci::linalg::solvers {
namespace {

/// A backward error that a stable solve reaches by itself, and that is not worth another.
constexpr double refined_enough = 16 * epsilon;
/// Far above what rounding leaves in the residual of a long row, and far below a failure's.
constexpr double tolerable_error = 1e-11;
/// Refinement mends rougher factors of LDLT for one right-hand side, but not for the next.
constexpr double tolerable_roughness = 1e-4;
constexpr int max_refinements = 10;

/// The factors of a singular matrix are those of one that is a few roundings away.
constexpr double singular_condition = 1 / (8 * epsilon);
/// Where one element grows this much more than the mean, wild scales may be hiding a singular part.
/// Each further round of the estimate lets that part gain some 15 digits on the rest.
constexpr double suspicious_growth = 1e4;
constexpr int max_estimate_rounds = 20;
/// The share of a known solution that may be lost.
constexpr double tolerable_loss = 0.25;

template <class T>
double largest_of(const std::vector<T>& vector) {
  double largest = 0;
  for (const T& x : vector) largest = std::max(largest, magnitude(x));
  return largest;
}

/// `|A| |x|`, or the same with the transpose.
template <class T>
std::vector<double> absolute_product(const Rows<T>& a, const std::vector<T>& x, bool transposed) {
  std::vector<double> y(x.size());
  for (Index i = 0; i < a.size; ++i) {
    for (Index k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const Index j = a.columns[k];
      y[transposed ? j : i] += magnitude(a.values[k]) * magnitude(x[transposed ? i : j]);
    }
  }
  return y;
}

struct Growth {
  /// Under the weights.
  double mean;
  /// Of any one element.
  double largest;
};

template <class T>
Growth growth_of(const std::vector<double>& before, const std::vector<double>& after,
                 const std::vector<T>& weights) {
  double given = std::numeric_limits<double>::min();
  double grown = 0;
  double largest = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    given += magnitude(weights[i]) * before[i];
    grown += magnitude(weights[i]) * after[i];
    if (before[i] > 0) largest = std::max(largest, after[i] / before[i]);
  }
  return {grown / given, largest};
}

/// Divides a vector by its largest magnitude. Returns false if that is 0 or not finite.
template <class T>
bool normalize(std::vector<T>& vector) {
  const double largest = largest_of(vector);
  for (T& x : vector) x /= largest;
  return std::ranges::all_of(vector, [](T x) { return is_finite(x); });
}

}  // namespace

template <class T>
Factored<T>::Factored(const Rows<T>& a, Preparation how,
                      std::shared_ptr<Elimination<T>> elimination, Progress& progress)
    : scaling_(balance(a, how.balance)),
      matrix_(scaled(a, scaling_)),
      elimination_(std::move(elimination)) {
  if (a.size == 0) return;
  T* values = elimination_->factors->values();
  for (const Index source : elimination_->sources) *values++ = matrix_.values[source];
  const auto computed = std::make_shared<bool>();
  run_watched(a.entries(), progress, [computed, how, factors = elimination_->factors] {
    *computed = factors->compute(how.nudge);
  });
  verdict_ = *computed ? try_out(progress) : Verdict::bad_pivot;
}

template <class T>
void Factored<T>::substitute(std::vector<T>& vector, bool adjoint, Scratch& scratch) const {
  const std::vector<Index>& order = elimination_->order;
  for (Index i = 0; i < matrix_.size; ++i) scratch.given[i] = vector[order[i]];
  elimination_->factors->solve(scratch.solved.data(), scratch.given.data(), adjoint);
  for (Index i = 0; i < matrix_.size; ++i) vector[order[i]] = scratch.solved[i];
}

// By element, it is Oettli and Prager's measure, which no scaling changes.
template <class T>
auto Factored<T>::find_residual(Scratch& scratch) const -> BackwardError {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  BackwardError error;
  double largest_bound = std::numeric_limits<double>::min();
  for (Index i = 0; i < matrix_.size; ++i) {
    T residual = scratch.b[i];
    double bound = magnitude(residual) + (std::numeric_limits<double>::min() / epsilon);
    for (Index k = matrix_.offsets[i]; k < matrix_.offsets[i + 1]; ++k) {
      const T term = sparse::times(matrix_.values[k], scratch.x[matrix_.columns[k]]);
      residual -= term;
      bound += magnitude(term);
    }
    if (!is_finite(residual)) return {infinity, infinity};
    scratch.residual[i] = residual;
    error.by_element = std::max(error.by_element, magnitude(residual) / bound);
    error.by_norm = std::max(error.by_norm, magnitude(residual));
    largest_bound = std::max(largest_bound, bound);
  }
  error.by_norm /= largest_bound;
  return error;
}

template <class T>
auto Factored<T>::solve_scaled(Scratch& scratch) const -> BackwardError {
  scratch.x = scratch.b;
  substitute(scratch.x, false, scratch);
  BackwardError error = find_residual(scratch);
  const double unrefined = error.by_norm;
  for (int step = 0; step < max_refinements; ++step) {
    if (error.by_element <= refined_enough || !is_finite(error.by_norm)) break;
    substitute(scratch.residual, false, scratch);
    for (Index i = 0; i < matrix_.size; ++i) scratch.x[i] += scratch.residual[i];
    const BackwardError before = std::exchange(error, find_residual(scratch));
    const bool gains_in_norm = error.by_norm > refined_enough && 2 * error.by_norm < before.by_norm;
    if (2 * error.by_element > before.by_element && !gains_in_norm) break;
  }
  error.unrefined = unrefined;
  return error;
}

// No pivot need be small in a singular matrix, and a small one may be due to scale alone. What
// counts is the spectral radius of |inverse(A)| |A|: it is the condition number under the best
// scaling (Bauer), and its inverse is about the relative change of the elements that makes A
// singular (Rump). One step of inverse iteration from each side gives the vectors x and y that A
// shrinks most, and one more step measures the radius along them.
template <class T>
Verdict Factored<T>::estimate_condition(std::vector<T>& x, Scratch& scratch, Progress& progress) {
  const Index size = matrix_.size;
  std::vector<T> y(size);
  std::vector<double> weights(size, 1);
  for (Index i = 0; i < size; ++i) x[i] = noise(i);
  substitute(x, false, scratch);
  for (int round = 1;; ++round) {
    if (!normalize(x)) return Verdict::overflow;
    for (Index i = 0; i < size; ++i) y[i] = phase(x[i]) * weights[i];
    substitute(y, true, scratch);
    if (!normalize(y)) return Verdict::overflow;
    check_monitor(progress);

    const std::vector<double> before = absolute_product(matrix_, x, false);
    for (Index i = 0; i < size; ++i) scratch.b[i] = phase(y[i]) * before[i];
    const BackwardError error = solve_scaled(scratch);
    if (!is_finite(error.by_norm)) return Verdict::overflow;
    const bool is_rough =
        elimination_->method == Factorization::ldlt && error.unrefined > tolerable_roughness;
    if (is_rough || error.by_norm > tolerable_error) return Verdict::unstable;
    const Growth growth = growth_of(before, absolute_product(matrix_, scratch.x, false), y);
    condition_ = std::max(1.0, growth.mean);
    if (condition_ >= singular_condition) return Verdict::singular;
    if (growth.largest <= suspicious_growth * condition_ || round == max_estimate_rounds) {
      return error.by_element > tolerable_error ? Verdict::inaccurate : Verdict::sound;
    }
    x = scratch.x;
    weights = absolute_product(matrix_, y, true);
  }
}

template <class T>
Verdict Factored<T>::try_out(Progress& progress) {
  const Index size = matrix_.size;
  Scratch scratch(size);
  std::vector<T> x(size);
  const Verdict verdict = estimate_condition(x, scratch, progress);
  if (verdict != Verdict::sound) return verdict;
  check_monitor(progress);

  // Rounding errors in the fill can hide a singularity that lies in the pattern. But then A x has
  // forgotten x, so no solve can give it back.
  for (Index i = 0; i < size; ++i) {
    scratch.b[i] = 0;
    for (Index k = matrix_.offsets[i]; k < matrix_.offsets[i + 1]; ++k) {
      scratch.b[i] += sparse::times(matrix_.values[k], x[matrix_.columns[k]]);
    }
  }
  solve_scaled(scratch);
  for (Index i = 0; i < size; ++i) {
    if (!(magnitude(scratch.x[i] - x[i]) < tolerable_loss)) return Verdict::inaccurate;
  }
  return Verdict::sound;
}

template <class T>
Verdict Factored<T>::solve(T* vector, Index stride, Scratch& scratch) const {
  const Index size = matrix_.size;
  // The scaled b is brought near 1 too, so that only a solution that is out of range overflows.
  int top = std::numeric_limits<int>::min();
  for (Index i = 0; i < size; ++i) {
    const double given = magnitude(vector[i * stride]);
    if (given > 0) top = std::max(top, std::ilogb(given) + scaling_.rows[i]);
  }
  if (top == std::numeric_limits<int>::min()) return Verdict::sound;
  for (Index i = 0; i < size; ++i) {
    scratch.b[i] = times_two_to(vector[i * stride], scaling_.rows[i] - top);
  }
  // Where x has zeros, the error by element may stay large though x is accurate.
  const double error = solve_scaled(scratch).by_norm;
  if (is_finite(error) && error > tolerable_error) return Verdict::unstable;
  for (Index i = 0; i < size; ++i) {
    vector[i * stride] = times_two_to(scratch.x[i], scaling_.columns[i] + top);
    if (!is_finite(vector[i * stride])) return Verdict::overflow;
  }
  return is_finite(error) ? Verdict::sound : Verdict::overflow;
}

template class Factored<double>;
template class Factored<Complex>;

}  // namespace ricci::linalg::solvers
