// Times products of static 3 x 3 and 4 x 4 matrices against a plain loop and Eigen's fixed-size
// types. Each engine multiplies the same list of pairs, which stays in the level-1 cache.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <limits>
#include <random>
#include <stdexcept>

#include <fmt/format.h>
#include <Eigen/Core>

#include <ricci/ricci.hpp>

namespace {

constexpr std::size_t pairs = 64;
constexpr int sweeps = 500;
constexpr int rounds = 200;

template <class T, int N>
struct Plain {
  using Matrix = std::array<T, std::size_t{N} * N>;

  static Matrix multiply(const Matrix& a, const Matrix& b) {
    Matrix c;
    for (int i = 0; i < N; ++i) {
      for (int k = 0; k < N; ++k) {
        T sum = 0;
        for (int j = 0; j < N; ++j) sum += a[(i * N) + j] * b[(j * N) + k];
        c[(i * N) + k] = sum;
      }
    }
    return c;
  }
};

template <class T, int N>
struct WithEigen {
  using Matrix = Eigen::Matrix<T, N, N, Eigen::RowMajor>;

  static Matrix multiply(const Matrix& a, const Matrix& b) { return a * b; }
};

template <class T, int N>
struct WithRicci {
  using Matrix = ricci::Tensor<T, N, N>;

  static Matrix multiply(const Matrix& a, const Matrix& b) {
    return ricci::einsum<"ij,jk->ik">(a, b);
  }
};

template <class Engine>
class Trial {
 public:
  explicit Trial(int elements) {
    std::mt19937 generator(1);
    for (auto* list : {&left_, &right_}) {
      for (auto& matrix : *list) {
        std::generate_n(matrix.data(), elements, [&] { return generator() % 16; });
      }
    }
  }

  void time() {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < sweeps; ++i) sweep();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    best_ = std::min(best_, time.count() / (double{sweeps} * pairs));
  }

  /// The fastest round, for one product.
  double nanoseconds() const { return best_; }
  auto element(std::size_t pair, int position) const { return products_[pair].data()[position]; }

 private:
  [[gnu::noinline]] void sweep() {
    for (std::size_t i = 0; i < pairs; ++i) {
      products_[i] = Engine::multiply(left_[i], right_[i]);
      // Each product is stored before the next begins, so none is dropped or merged with another.
      asm volatile("" ::: "memory");
    }
  }

  using List = std::array<typename Engine::Matrix, pairs>;
  alignas(64) List left_;
  alignas(64) List right_;
  alignas(64) List products_;
  double best_ = std::numeric_limits<double>::infinity();
};

template <class T, int N>
void compare() {
  Trial<Plain<T, N>> plain(N * N);
  Trial<WithEigen<T, N>> eigen(N * N);
  Trial<WithRicci<T, N>> ours(N * N);
  for (int round = 0; round < rounds; ++round) {
    plain.time();
    eigen.time();
    ours.time();
  }
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    for (int i = 0; i < N * N; ++i) {
      const T expected = plain.element(pair, i);
      if (ours.element(pair, i) != expected || eigen.element(pair, i) != expected) {
        throw std::runtime_error("the products differ");
      }
    }
  }
  const double time = ours.nanoseconds();
  fmt::print("{0} x {0} {1:8}{2:8.2f}{3:8.2f}{4:8.2f}{5:10.2f}{6:10.2f}\n", N,
             name_of(ricci::dtype_of<T>), plain.nanoseconds(), eigen.nanoseconds(), time,
             time / plain.nanoseconds(), time / eigen.nanoseconds());
}

}  // namespace

int main() {
  fmt::print("{:14}{:>8}{:>8}{:>8}{:>10}{:>10}\n", "ns a product", "loop", "Eigen", "Ricci",
             "/ loop", "/ Eigen");
  compare<float, 3>();
  compare<float, 4>();
  compare<double, 3>();
  compare<double, 4>();
}
