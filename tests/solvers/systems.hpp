#pragma once

// Linear systems as plain lists, with a product that shares no code with the library.

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <ricci/linalg/solve_error.hpp>
#include <ricci/sparse/assembly.hpp>
#include <ricci/tensor/any_tensor.hpp>

namespace ricci::test {

using Complex = std::complex<double>;
using Vector = std::vector<Complex>;

inline AnyTensor tensor_of(const Vector& vector, DType dtype = DType::float64) {
  AnyTensor tensor(dtype, {std::ssize(vector)});
  const auto fill = [&]<class T>(T /*type*/) {
    std::ranges::transform(vector, tensor.write<T>().begin(), [](Complex x) {
      if constexpr (detail::is_complex<T>) {
        return T(x);
      } else {
        return static_cast<T>(x.real());
      }
    });
  };
  if (dtype == DType::int64) fill(Index{});
  if (dtype == DType::float32) fill(float{});
  if (dtype == DType::float64) fill(double{});
  if (dtype == DType::complex128) fill(Complex{});
  return tensor;
}

inline Vector vector_of(const AnyTensor& tensor) {
  const auto copy = [](const auto& elements) { return Vector(elements.begin(), elements.end()); };
  if (tensor.dtype() == DType::float32) return copy(tensor.read<float>());
  return tensor.dtype() == DType::float64 ? copy(tensor.read<double>())
                                          : copy(tensor.read<Complex>());
}

/// `|x - y| / |y|`.
inline double distance(const Vector& x, const Vector& y) {
  double gap = 0;
  double size = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    gap += std::norm(x.at(i) - y[i]);
    size += std::norm(y[i]);
  }
  return std::sqrt(gap / size);
}

/// Where the matrices of the running test are stored, and so where its solvers run.
inline Device matrix_device;

struct Matrix {
  explicit Matrix(Index order) : size(order) {}
  /// Without the zeros.
  Matrix(std::initializer_list<std::vector<Complex>> elements) : size(std::ssize(elements)) {
    for (Index i = 0; i < size * size; ++i) {
      const Complex value = elements.begin()[i / size][i % size];
      if (value != 0.0) add(i / size, i % size, value);
    }
  }

  void add(Index row, Index column, Complex value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }

  SparseTensor stored(DType dtype = DType::float64, Format format = Format::csr) const {
    return sparse::from_triplets(rows, columns, tensor_of(values, dtype), {size, size},
                                 {.device = matrix_device, .format = format});
  }

  Vector operator*(const Vector& x) const {
    Vector y(size);
    for (std::size_t k = 0; k < values.size(); ++k) y[rows[k]] += values[k] * x[columns[k]];
    return y;
  }

  Index size;
  std::vector<Index> rows;
  std::vector<Index> columns;
  Vector values;
};

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  Index below(Index end) { return static_cast<Index>(engine_() % static_cast<std::uint64_t>(end)); }
  double real() { return std::uniform_real_distribution(-1.0, 1.0)(engine_); }
  Complex number(bool complex) { return {real(), complex ? real() : 0}; }

  Vector vector(Index size, bool complex = false) {
    Vector drawn(size);
    for (Complex& x : drawn) x = number(complex);
    return drawn;
  }

  /// Diagonally dominant, and so positive definite if it is Hermitian.
  Matrix dominant(Index size, bool hermitian, bool complex) {
    Matrix a(size);
    for (Index i = 0; i < size; ++i) a.add(i, i, 0.5);
    for (Index k = 0; k < 3 * size; ++k) {
      const Index i = below(size);
      const Index j = below(size);
      const Complex value = number(complex);
      if (i == j) continue;
      a.add(i, j, value);
      a.add(i, i, std::abs(value));
      if (!hermitian) continue;
      a.add(j, i, std::conj(value));
      a.add(j, j, std::abs(value));
    }
    return a;
  }

  /// The Laplacian of a grid with random weights, which is singular, plus `shift` on the diagonal.
  Matrix grid(Index side, double shift) {
    Matrix a(side * side);
    for (Index i = 0; i < a.size; ++i) {
      a.add(i, i, shift);
      for (const Index j : {(i + 1) % side == 0 ? a.size : i + 1, i + side}) {
        if (j >= a.size) continue;
        const double weight = 1 + (real() / 2);
        a.add(i, i, weight);
        a.add(j, j, weight);
        a.add(i, j, -weight);
        a.add(j, i, -weight);
      }
    }
    return a;
  }

 private:
  std::mt19937_64 engine_;
};

/// The message of what `action` throws, after the status if it is a `SolveError`.
inline std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const linalg::SolveError& error) {
    return std::string("[").append(name_of(error.status())).append("] ").append(error.what());
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_FAILURE(expression, pattern) \
  EXPECT_THAT(failure_of([&] { static_cast<void>(expression); }), testing::ContainsRegex(pattern))

}  // namespace ricci::test
