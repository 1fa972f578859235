// A sheet of masses and springs swings down from two pinned corners. The springs are too stiff for
// explicit steps of a frame's length, so each step is implicit Euler's, after Baraff and Witkin:
//
//   (M + h^2 K) v' = M v + h f
//
// The stiffness K changes with every step, but its pattern does not. So the triplets are sorted
// once and the pattern is analysed once. Each step is checked against dense Gaussian elimination.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include <ricci/linalg/direct.hpp>
#include <ricci/linalg/iterative.hpp>
#include <ricci/sparse/assembly.hpp>

namespace {

using ricci::Index;
using Point = std::array<double, 3>;

constexpr int across = 7;
constexpr int along = 5;
constexpr int particles = across * along;
constexpr int unknowns = 3 * particles;
constexpr double spacing = 0.1;     // m
constexpr double mass = 0.01;       // kg
constexpr double stiffness = 500;   // N/m
constexpr double gravity = 9.81;    // m/s^2
constexpr double frame = 1.0 / 60;  // s

bool is_pinned(int particle) { return particle == 0 || particle == across - 1; }

struct Spring {
  int from;
  int to;
  double rest_length;
};

struct Cloth {
  /// Flat and at rest, with springs along the edges and the diagonals of each cell.
  Cloth() {
    for (int i = 0; i < particles; ++i) {
      const int row = i / across;
      const int column = i % across;
      positions[i] = {spacing * column, spacing * row, 0};
      for (const auto& [down, right] : {std::pair{0, 1}, {1, -1}, {1, 0}, {1, 1}}) {
        if (row + down == along || column + right < 0 || column + right == across) continue;
        springs.push_back({i, i + (down * across) + right, spacing * std::hypot(down, right)});
      }
    }
  }

  std::array<Point, particles> positions = {};
  ricci::AnyTensor velocities{ricci::DType::float64, {unknowns}};
  std::vector<Spring> springs;
};

/// The spring's unit direction, and its length.
std::pair<Point, double> measure(const Cloth& cloth, const Spring& spring) {
  Point d = {};
  for (int a = 0; a < 3; ++a)
    d[a] = cloth.positions[spring.to][a] - cloth.positions[spring.from][a];
  const double length = std::hypot(d[0], d[1], d[2]);
  return {{d[0] / length, d[1] / length, d[2] / length}, length};
}

/// Calls `add(row, column, value)` for each term of M + h^2 K, always in the same order. A pinned
/// particle has only its mass and no force, so it stays at rest.
template <class Add>
void for_each_term(const Cloth& cloth, const Add& add) {
  for (int i = 0; i < unknowns; ++i) add(i, i, mass);
  for (const Spring& spring : cloth.springs) {
    const auto [d, length] = measure(cloth, spring);
    // A compressed spring would buckle. Leaving that out keeps the matrix positive definite.
    const double sideways = std::max(0.0, 1 - (spring.rest_length / length));
    for (const int i : {spring.from, spring.to}) {
      for (const int j : {spring.from, spring.to}) {
        if (is_pinned(i) || is_pinned(j)) continue;
        for (int a = 0; a < 3; ++a) {
          for (int b = 0; b < 3; ++b) {
            const double k = stiffness * (((1 - sideways) * d[a] * d[b]) + (a == b ? sideways : 0));
            add((3 * i) + a, (3 * j) + b, frame * frame * (i == j ? k : -k));
          }
        }
      }
    }
  }
}

/// M v + h f.
ricci::AnyTensor momenta(const Cloth& cloth) {
  ricci::AnyTensor result = cloth.velocities.clone();
  const auto p = result.write<double>();
  for (double& component : p) component *= mass;
  const auto push = [&](int particle, int axis, double force) {
    if (!is_pinned(particle)) p[(3 * particle) + axis] += frame * force;
  };
  for (int i = 0; i < particles; ++i) push(i, 2, -mass * gravity);
  for (const Spring& spring : cloth.springs) {
    const auto [d, length] = measure(cloth, spring);
    for (int a = 0; a < 3; ++a) {
      push(spring.from, a, stiffness * (length - spring.rest_length) * d[a]);
      push(spring.to, a, -stiffness * (length - spring.rest_length) * d[a]);
    }
  }
  return result;
}

/// The check, which uses none of Ricci's algebra.
std::vector<double> solve_densely(const Cloth& cloth, const ricci::AnyTensor& momentum) {
  std::vector<std::array<double, unknowns>> a(unknowns);
  for_each_term(cloth, [&](int i, int j, double value) { a[i][j] += value; });
  const auto given = momentum.read<double>();
  std::vector<double> x(given.begin(), given.end());
  for (int k = 0; k < unknowns; ++k) {
    for (int i = k + 1; i < unknowns; ++i) {
      const double factor = a[i][k] / a[k][k];
      for (int j = k; j < unknowns; ++j) a[i][j] -= factor * a[k][j];
      x[i] -= factor * x[k];
    }
  }
  for (int i = unknowns - 1; i >= 0; --i) {
    for (int j = i + 1; j < unknowns; ++j) x[i] -= a[i][j] * x[j];
    x[i] /= a[i][i];
  }
  return x;
}

bool agrees(const ricci::AnyTensor& velocities, const std::vector<double>& expected,
            double tolerance) {
  const auto found = velocities.read<double>();
  return std::equal(found.begin(), found.end(), expected.begin(),
                    [=](double x, double y) { return std::abs(x - y) < tolerance; });
}

}  // namespace

int main() {
  namespace linalg = ricci::linalg;
  Cloth cloth;

  std::vector<Index> rows;
  std::vector<Index> columns;
  for_each_term(cloth, [&](int i, int j, double /*value*/) {
    rows.push_back(i);
    columns.push_back(j);
  });
  const ricci::sparse::Assembly assembly(rows, columns, {unknowns, unknowns});
  std::vector<double> values(rows.size());
  linalg::DirectSolver solver({.method = linalg::Factorization::llt});
  solver.analyze(assembly(values));

  std::puts("step  height of the hem  CG iterations");
  bool passed = true;
  double hem = 0;
  for (int step = 1; step <= 24; ++step) {
    values.clear();
    for_each_term(cloth, [&](int /*i*/, int /*j*/, double value) { values.push_back(value); });
    const ricci::SparseTensor matrix = assembly(values);
    const ricci::AnyTensor momentum = momenta(cloth);

    // A large cloth would take this way, from the last step's velocities.
    const auto iterated =
        linalg::cg(matrix, momentum, {.tolerance = 1e-10, .guess = cloth.velocities});
    solver.factorize(matrix);
    solver.solve_into(cloth.velocities, momentum);

    const std::vector<double> expected = solve_densely(cloth, momentum);
    passed =
        passed && agrees(cloth.velocities, expected, 1e-11) && agrees(iterated.x, expected, 1e-7);

    const auto v = cloth.velocities.read<double>();
    for (int i = 0; i < unknowns; ++i) cloth.positions[i / 3][i % 3] += frame * v[i];
    hem = cloth.positions[particles - 1][2];
    if (step % 4 == 0)
      std::printf("%4d  %17.3f  %13d\n", step, hem, static_cast<int>(iterated.iterations));
  }
  // By now the cloth hangs about straight down, hardly stretched.
  passed = passed && std::abs(hem + (spacing * (along - 1))) < spacing;
  std::puts(passed ? "Every step agrees with the dense solution." : "FAILED");
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
