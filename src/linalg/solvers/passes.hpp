#pragma once

// Threaded passes over vectors. A pass does all its operations on one tile before it goes on to the
// next, so it reads each vector from memory once.

#include <algorithm>
#include <array>
#include <vector>

#include "core/rounding.hpp"
#include "linalg/solvers/numbers.hpp"
#include "sparse/job.hpp"
#include "sparse/pattern.hpp"

namespace ricci::linalg::solvers {

/// A stretch of every vector, short enough for several to stay in the first cache.
struct Tile {
  static constexpr Index longest = 256;

  template <class T>
  void clear(T* y) const {
    std::fill(y + begin, y + end, T{});
  }

  template <class T>
  void copy(T* y, const T* x) const {
    std::copy(x + begin, x + end, y + begin);
  }

  /// `y *= 2^exponent`.
  template <class T>
  void scale(T* y, int exponent) const {
    for (Index i = begin; i < end; ++i) y[i] = times_two_to(y[i], exponent);
  }

  void round_to_single(double* y) const {
    for (Index i = begin; i < end; ++i) y[i] = static_cast<float>(y[i]);
  }
  void round_to_single(Complex* y) const {
    Tile{2 * begin, 2 * end}.round_to_single(reinterpret_cast<double*>(y));
  }

  /// `y = a x + b y`.
  template <class T, class Factor>
  void combine(T* y, Factor a, const T* x, Factor b) const {
    for (Index i = begin; i < end; ++i) y[i] = product(a, x[i]) + product(b, y[i]);
  }

  /// `y += a x`.
  template <class T, class Factor>
  void add(T* y, Factor a, const T* x) const {
    for (Index i = begin; i < end; ++i) y[i] += product(a, x[i]);
  }

  /// `y = d x`, element by element.
  template <class T>
  void multiply(T* y, const T* d, const T* x) const {
    for (Index i = begin; i < end; ++i) y[i] = sparse::times(d[i], x[i]);
  }

  /// The sum of `conj(x) y`, in several partial sums that do not wait for each other.
  template <class T>
  T dot(const T* x, const T* y) const {
    constexpr Index lanes = 64 / sizeof(T);
    std::array<T, lanes> sums = {};
    Index i = begin;
    for (; i + lanes <= end; i += lanes) {
#pragma GCC unroll 8
      for (Index k = 0; k < lanes; ++k) sums[k] += sparse::times(conjugated(x[i + k]), y[i + k]);
    }
    T total = {};
    for (; i < end; ++i) total += sparse::times(conjugated(x[i]), y[i]);
    for (const T& sum : sums) total += sum;
    return total;
  }

  /// Its real part, for half the work.
  double real_dot(const double* x, const double* y) const { return dot(x, y); }
  double real_dot(const Complex* x, const Complex* y) const {
    return Tile{2 * begin, 2 * end}.dot(reinterpret_cast<const double*>(x),
                                        reinterpret_cast<const double*>(y));
  }

  template <class T>
  static T product(double a, T x) {
    return a * x;
  }
  static Complex product(Complex a, Complex x) { return sparse::times(a, x); }

  Index begin;
  Index end;
};

template <class T>
class Action;

/// The vectors of an iteration on the host. `GpuPasses` has these members too.
template <class T>
class Passes {
 public:
  using Value = T;
  using Operator = Action<T>;
  using Sums = std::array<T, 3>;
  /// What a body gives for one tile.
  using Terms = Sums;

  Passes(Index size, sparse::Job& job)
      : job_(job),
        size_(size),
        tiles_(divide_up(size, Tile::longest)),
        workers_(job.workers(cycles())),
        sums_(std::clamp<Index>(tiles_, 1, job.chunks(cycles()))) {}

  Index size() const { return size_; }
  sparse::Job& job() const { return job_; }
  sparse::Array<T> allocate() const { return job_.allocate<T>(size_); }

  /// Adds up `body(tile)`, in an order that depends on the size and the thread count alone.
  template <class Body>
  Sums sum(const Body& body) {
    const Index chunks = std::ssize(sums_);
    job_.run(chunks, workers_, [&](Index chunk, int /*worker*/) {
      Sums sums = {};
      const Index end = sparse::Job::share(tiles_, chunk + 1, chunks);
      for (Index t = sparse::Job::share(tiles_, chunk, chunks); t < end; ++t) {
        accumulate(sums, body(Tile{t * Tile::longest, std::min(size_, (t + 1) * Tile::longest)}));
      }
      sums_[chunk] = sums;
    });
    Sums total = {};
    for (const Sums& sums : sums_) accumulate(total, sums);
    return total;
  }

  template <class Body>
  void run(const Body& body) {
    sum([&](const Tile& tile) {
      body(tile);
      return Sums{};
    });
  }

  /// The largest `magnitude`, which is infinite if an element is NaN.
  double largest(const T* v) const {
    double found = 0;
    for (Index i = 0; i < size_; ++i) {
      found = std::max(found, is_finite(v[i]) ? magnitude(v[i]) : HUGE_VAL);
    }
    return found;
  }

  void assign_from_host(T* y, const T* x) const { std::copy_n(x, size_, y); }

 private:
  static void accumulate(Sums& total, const Sums& part) {
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += part[i];
  }

  /// A pass moves some four vectors, at about 16 bytes in a cycle.
  double cycles() const { return static_cast<double>(size_) * sizeof(T) / 4; }

  sparse::Job& job_;
  Index size_;
  Index tiles_;
  int workers_;
  std::vector<Sums> sums_;
};

}  // namespace ricci::linalg::solvers
