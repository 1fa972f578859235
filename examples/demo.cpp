// Two real contractions: each is planned, timed, and checked against a plain loop.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include <ricci/ricci.hpp>

namespace {

using ricci::dyn;
using ricci::Index;
using ricci::Tensor;

/// A plain loop over the whole result would take far longer than the contraction.
constexpr int checked_elements = 2000;
constexpr int timed_runs = 3;

template <class X>
void fill_randomly(X& tensor, std::mt19937_64& random) {
  std::uniform_real_distribution<typename X::value_type> uniform(-1, 1);
  for (auto& element : tensor) element = uniform(random);
}

/// Prints the plan, then runs it several times in one workspace and prints the best speed.
void run_and_time(const ricci::Plan& plan, const ricci::Output& output,
                  std::initializer_list<ricci::Operand> inputs) {
  std::printf("%s\n", plan.explain().c_str());
  std::vector<std::byte> workspace(plan.workspace_bytes());
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < timed_runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    plan.run(output, inputs, workspace);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  std::printf("Best of %d runs: %.1f ms, %.1f GFLOP/s\n", timed_runs, 1e3 * best,
              1e-9 * plan.flops() / best);
}

/// Compares random elements of a result of rank 4 with `plain_loop(i, j, k, l)`.
template <class X, class Loop>
bool check(const X& result, Loop plain_loop, double tolerance, std::mt19937_64& random) {
  double worst = 0;
  for (int sample = 0; sample < checked_elements; ++sample) {
    Index at[4];
    for (std::size_t axis = 0; axis < 4; ++axis) {
      at[axis] = std::uniform_int_distribution<Index>(0, result.extent(axis) - 1)(random);
    }
    const double error =
        std::abs(result(at[0], at[1], at[2], at[3]) - plain_loop(at[0], at[1], at[2], at[3]));
    if (error > worst || std::isnan(error)) worst = error;
  }
  const bool passed = worst <= tolerance;
  std::printf("Largest difference from a plain loop on %d elements: %.1e, allowed %.0e: %s\n\n",
              checked_elements, worst, tolerance, passed ? "ok" : "FAILED");
  return passed;
}

/// A ring term of the CCSD doubles equations, over occupied (i, j, k) and virtual (a, b, c)
/// orbitals.
bool coupled_cluster(std::mt19937_64& random) {
  const Index occupied = 20;
  const Index virtuals = 100;
  using Block = Tensor<double, dyn, dyn, dyn, dyn>;
  Block t2(occupied, occupied, virtuals, virtuals);
  Block w(occupied, virtuals, virtuals, occupied);
  Block residual(t2.extents());
  fill_randomly(t2, random);
  fill_randomly(w, random);

  std::printf("== Coupled cluster: a ring term of CCSD, in float64\n");
  run_and_time(ricci::plan("ikac,kbcj->ijab", t2, w), residual, {t2, w});

  const auto plain_loop = [&](Index i, Index j, Index a, Index b) {
    double sum = 0;
    for (Index k = 0; k < occupied; ++k) {
      for (Index c = 0; c < virtuals; ++c) sum += t2(i, k, a, c) * w(k, b, c, j);
    }
    return sum;
  };
  return check(residual, plain_loop, 1e-11, random);
}

/// The scaled scores of multi-head attention, from queries and keys whose heads are interleaved.
bool attention(std::mt19937_64& random) {
  constexpr Index heads = 12;
  constexpr Index depth = 64;
  const Index batch = 8;
  const Index tokens = 512;
  Tensor<float, dyn, dyn, heads, depth> queries(batch, tokens);
  Tensor<float, dyn, dyn, heads, depth> keys(batch, tokens);
  Tensor<float, dyn, heads, dyn, dyn> scores(batch, tokens, tokens);
  fill_randomly(queries, random);
  fill_randomly(keys, random);
  const double scale = 1 / std::sqrt(double{depth});

  std::printf("== Attention: the scores of 12 heads over 512 tokens, in float32\n");
  run_and_time(ricci::plan({.alpha = scale}, "bqhd,bkhd->bhqk", queries, keys), scores,
               {queries, keys});

  const auto plain_loop = [&](Index b, Index h, Index q, Index k) {
    double sum = 0;
    for (Index d = 0; d < depth; ++d) sum += double{queries(b, q, h, d)} * keys(b, k, h, d);
    return scale * sum;
  };
  return check(scores, plain_loop, 1e-5, random);
}

}  // namespace

int main() try {
  const std::string isa(ricci::name_of(ricci::cpu_info().isa));
  std::printf("Ricci with %s kernels; threads: %d\n\n", isa.c_str(), ricci::num_threads());
  std::mt19937_64 random(1);
  const bool first = coupled_cluster(random);
  const bool second = attention(random);
  return first && second ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
