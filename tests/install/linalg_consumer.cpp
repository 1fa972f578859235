#include <cstdio>

#include <ricci/linalg/decompositions.hpp>

int main() {
  const auto x = ricci::Tensor<double, 2, 2>::of({3, 6, 4, 8});
  const ricci::Svd parts = ricci::svd({.cutoff = 1e-12}, "a b -> a k, k b", x);
  const double largest = parts.s.read<double>()[0];
  std::printf("rank %d: %g\n", static_cast<int>(parts.info.rank), largest * largest);
}
