// Solves -laplace(u) = f on the unit square, with u = 0 on its boundary, by linear finite elements.
// Several threads assemble the stiffness matrix at once. The exact u is known, so the program can
// check that halving the mesh width quarters the error.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <thread>
#include <vector>

#include <ricci/linalg/direct.hpp>
#include <ricci/linalg/iterative.hpp>
#include <ricci/sparse/assembly.hpp>

namespace {

using ricci::Index;
using std::numbers::pi;

double exact(double x, double y) { return std::sin(pi * x) * std::sin(2 * pi * y); }
double source(double x, double y) { return 5 * pi * pi * exact(x, y); }

struct Node {
  double x;
  double y;
  /// Its row in the system, or -1 on the boundary.
  Index unknown;
};

using Triangle = std::array<Node, 3>;

double area(const Triangle& t) {
  return (((t[1].x - t[0].x) * (t[2].y - t[0].y)) - ((t[2].x - t[0].x) * (t[1].y - t[0].y))) / 2;
}

/// Two triangles for each of n x n cells. The grid is bent, so that no two elements are alike.
std::vector<Triangle> make_mesh(Index n) {
  const auto node = [n](Index i, Index j) {
    const double x = static_cast<double>(i) / static_cast<double>(n);
    const double y = static_cast<double>(j) / static_cast<double>(n);
    const double bend = 0.05 * std::sin(2 * pi * x) * std::sin(pi * y);
    const bool inside = 0 < i && i < n && 0 < j && j < n;
    return Node{x + bend, y - bend, inside ? ((i - 1) * (n - 1)) + j - 1 : -1};
  };
  std::vector<Triangle> mesh;
  mesh.reserve(2 * n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      mesh.push_back({node(i, j), node(i + 1, j), node(i + 1, j + 1)});
      mesh.push_back({node(i, j), node(i + 1, j + 1), node(i, j + 1)});
    }
  }
  return mesh;
}

/// The integral of grad(phi_a) . grad(phi_b) is the product of the two opposite edges over 4 areas.
void add_element(ricci::sparse::Builder& builder, const Triangle& t) {
  const auto edge_opposite = [&](int a) {
    return std::array{t[(a + 2) % 3].x - t[(a + 1) % 3].x, t[(a + 2) % 3].y - t[(a + 1) % 3].y};
  };
  for (int a = 0; a < 3; ++a) {
    for (int b = 0; b < 3; ++b) {
      if (t[a].unknown < 0 || t[b].unknown < 0) continue;
      const auto [ax, ay] = edge_opposite(a);
      const auto [bx, by] = edge_opposite(b);
      builder.add(t[a].unknown, t[b].unknown, ((ax * bx) + (ay * by)) / (4 * area(t)));
    }
  }
}

/// The threads need no lock and no colouring of the mesh: the builder sums what they add.
ricci::SparseTensor stiffness(const std::vector<Triangle>& mesh, Index unknowns) {
  constexpr std::size_t threads = 4;
  ricci::sparse::Builder builder(ricci::DType::float64, {unknowns, unknowns});
  std::array<std::thread, threads> team;
  for (std::size_t first = 0; first < threads; ++first) {
    team[first] = std::thread([&, first] {
      for (std::size_t i = first; i < mesh.size(); i += threads) add_element(builder, mesh[i]);
    });
  }
  for (std::thread& thread : team) thread.join();
  return builder.build();
}

/// Calls `visit(a, b, x, y, weight)` at the middle of each edge from a to b. These points integrate
/// quadratics exactly.
template <class Visit>
void for_each_quadrature_point(const std::vector<Triangle>& mesh, const Visit& visit) {
  for (const Triangle& t : mesh) {
    for (int i = 0; i < 3; ++i) {
      const Node& a = t[i];
      const Node& b = t[(i + 1) % 3];
      visit(a.unknown, b.unknown, (a.x + b.x) / 2, (a.y + b.y) / 2, area(t) / 3);
    }
  }
}

ricci::AnyTensor load_vector(const std::vector<Triangle>& mesh, Index unknowns) {
  ricci::AnyTensor load(ricci::DType::float64, {unknowns});
  const auto values = load.write<double>();
  for_each_quadrature_point(mesh, [&](Index a, Index b, double x, double y, double weight) {
    if (a >= 0) values[a] += weight * source(x, y) / 2;
    if (b >= 0) values[b] += weight * source(x, y) / 2;
  });
  return load;
}

/// In the L2 norm.
double error_of(const ricci::AnyTensor& solution, const std::vector<Triangle>& mesh) {
  const auto u = solution.read<double>();
  double squares = 0;
  for_each_quadrature_point(mesh, [&](Index a, Index b, double x, double y, double weight) {
    const double computed = ((a < 0 ? 0 : u[a]) + (b < 0 ? 0 : u[b])) / 2;
    squares += weight * std::pow(computed - exact(x, y), 2);
  });
  return std::sqrt(squares);
}

}  // namespace

int main() {
  namespace linalg = ricci::linalg;
  std::puts("cells  unknowns  CG iterations  L2 error  order");
  bool passed = true;
  double coarser_error = 0;
  for (const int cells : {16, 32, 64, 128}) {
    const std::vector<Triangle> mesh = make_mesh(cells);
    const int unknowns = (cells - 1) * (cells - 1);
    const ricci::SparseTensor matrix = stiffness(mesh, unknowns);
    const ricci::AnyTensor load = load_vector(mesh, unknowns);

    const ricci::AnyTensor direct =
        linalg::solve(matrix, load, {.method = linalg::Factorization::llt});
    const linalg::IterativeResult iterated = linalg::cg(
        matrix, load,
        {.tolerance = 1e-10, .preconditioner = linalg::Preconditioner::incomplete_cholesky});

    const double error = error_of(direct, mesh);
    std::printf("%5d  %8d  %13d  %.2e", cells, unknowns, static_cast<int>(iterated.iterations),
                error);
    passed = passed && std::abs(error_of(iterated.x, mesh) - error) < 1e-8;
    if (coarser_error > 0) {
      const double order = std::log2(coarser_error / error);
      std::printf("  %5.2f", order);
      passed = passed && std::abs(order - 2) < 0.05;
    }
    std::puts("");
    coarser_error = error;
  }
  std::puts(passed ? "Both solvers converge at second order." : "FAILED");
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
