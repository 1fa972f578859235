#include "linalg/solvers/krylov.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "linalg/solvers/properties.hpp"
#include "linalg/solvers/watched.hpp"
#include "sparse/operations.hpp"

namespace ricci::linalg::solvers {
namespace {

/// So many cycles in a row may end without halving the true residual.
constexpr int max_stalls = 4;

/// An updated residual that has shrunk this far says nothing about the true one.
constexpr double deepest_cycle = epsilon / 16;

}  // namespace

template <class T>
Krylov<T>::Krylov(Index size, Action<T> a, Action<T> m, const SparseTensor* stored,
                  sparse::Job& surroundings)
    : job(surroundings),
      passes(size, job),
      matrix(std::move(a)),
      preconditioner(std::move(m)),
      size_(size),
      stored_(stored),
      residual_(job.allocate<T>(size)) {
  r = residual_.get();
}

template <class T>
T* Krylov<T>::vector(std::size_t index) {
  if (!vectors_[index]) vectors_[index] = job.allocate<T>(size_);
  return vectors_[index].get();
}

template <class T>
bool Krylov<T>::step(double residual) {
  if (iterations_ == max_iterations_) return false;
  if (job.progress().is_watched()) {
    const double by_residual =
        std::log(residual / first_residual_) / std::log(goal / first_residual_);
    const double by_count = static_cast<double>(iterations_) / static_cast<double>(max_iterations_);
    const double done = std::min(1.0, std::max(by_count, by_residual));
    job.progress().enter(task_.begin + (task_.share * done), 0);
    check_monitor(job.progress());
  }
  ++iterations_;
  return true;
}

template <class T>
std::optional<Survival> Krylov<T>::survival(const T* v) {
  if (stored_ == nullptr) return std::nullopt;
  if (!rows_)
    rows_.emplace(sparse::convert(canonical_rows(*stored_, Triangle::both, job), dtype_of<T>, job));
  const Rows<T>& a = *rows_;
  double largest_sum = 0;
  double largest_bound = 0;
  T form = {};
  double form_bound = 0;
  for (Index i = 0; i < size_; ++i) {
    T sum = {};
    double bound = 0;
    for (Index k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const T term = sparse::times(a.values[k], v[a.columns[k]]);
      sum += term;
      bound += magnitude(term);
    }
    const double scale = row_maximum(a, i);
    largest_sum = std::max(largest_sum, magnitude(sum) / scale);
    largest_bound = std::max(largest_bound, bound / scale);
    form += sparse::times(conjugated(v[i]), sum);
    form_bound += magnitude(v[i]) * bound;
  }
  return Survival{largest_bound > 0 ? largest_sum / largest_bound : 0,
                  form_bound > 0 ? magnitude(form) / form_bound : 0};
}

template <class T>
void Krylov<T>::find_residual() {
  matrix.apply(r, x, job);
  residual_norm = std::sqrt(std::real(passes.sum([&](const Tile& tile) {
    tile.combine(r, 1.0, task_.b, -1.0);
    return typename Passes<T>::Sums{tile.real_dot(r, r)};
  })[0]));
}

template <class T>
Ending Krylov<T>::iterate(Cycle cycle, double wanted) {
  find_residual();
  first_residual_ = residual_norm;
  Ending ending;
  double best = residual_norm;
  int stalls = 0;
  for (restarts = 0; !(residual_norm <= wanted); ++restarts) {
    if (!is_finite(residual_norm)) return ending.status == Status::singular ? ending : met_nan;
    if (ending.status != Status::converged && ending.status != Status::breakdown) return ending;
    if (stalls == max_stalls) {
      if (ending.status == Status::breakdown) return ending;
      return {Status::stagnated,
              "it stagnated, since the matrix is too ill-conditioned for the tolerance"};
    }
    goal = std::max(wanted, deepest_cycle * residual_norm);
    ending = cycle(*this);
    find_residual();
    stalls = 2 * residual_norm < best ? 0 : stalls + 1;
    best = std::min(best, residual_norm);
  }
  return {};
}

template <class T>
Ending Krylov<T>::solve(Cycle cycle, const Task& task, const Limits& limits) {
  task_ = task;
  x = task.x;
  iterations_ = 0;
  max_iterations_ = limits.iterations;
  relative_residual_ = 0;
  double largest = 0;
  for (Index i = 0; i < size_; ++i) largest = std::max(largest, magnitude(task.b[i]));
  if (largest == 0) {
    std::fill_n(x, size_, T{});
    return {};
  }

  // With b near 1, no sum of squares leaves the range.
  const int exponent = std::ilogb(largest);
  const double b_norm = std::sqrt(std::real(passes.sum([&](const Tile& tile) {
    for (Index i = tile.begin; i < tile.end; ++i) {
      task.b[i] = times_two_to(task.b[i], -exponent);
      x[i] = times_two_to(x[i], -exponent);
    }
    return typename Passes<T>::Sums{tile.real_dot(task.b, task.b)};
  })[0]));
  Ending ending = iterate(cycle, std::max(limits.tolerance * b_norm,
                                          times_two_to(limits.absolute_tolerance, -exponent)));
  const bool unexplained = ending.status == Status::iteration_limit ||
                           ending.status == Status::stagnated || ending.status == Status::breakdown;
  // Without a solution to find, the iterates run off along a null vector.
  if (unexplained && stored_ != nullptr &&
      std::any_of(x, x + size_, [](T v) { return v != T{}; }) &&
      survival(x)->linear <= negligible) {
    ending = met_singularity;
  }

  const auto for_each_part = [&](const auto& change) {
    auto* parts = reinterpret_cast<double*>(x);
    constexpr Index width = detail::is_complex<T> ? 2 : 1;
    return std::real(passes.sum([&](const Tile& tile) {
      double overflows = 0;
      for (Index i = width * tile.begin; i < width * tile.end; ++i) {
        parts[i] = change(parts[i]);
        overflows += is_finite(parts[i]) ? 0 : 1;
      }
      return typename Passes<T>::Sums{overflows};
    })[0]);
  };
  if (task.single) {
    for_each_part([&](double part) {
      return times_two_to(static_cast<float>(times_two_to(part, exponent)), -exponent);
    });
    find_residual();
  }
  relative_residual_ = residual_norm / b_norm;
  const double overflows = for_each_part([&](double part) { return times_two_to(part, exponent); });
  if (overflows > 0 && ending.status == Status::converged) {
    return {Status::not_finite, "the solution overflows"};
  }
  return ending;
}

template class Krylov<double>;
template class Krylov<Complex>;

}  // namespace ricci::linalg::solvers
