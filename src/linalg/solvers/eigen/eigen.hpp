#pragma once

// A program may use Eigen itself, with other flags and so with another alignment and another way to
// allocate. Under one name, the linker would mix its instantiations with ours.
#define Eigen ricci_eigen  // NOLINT(readability-identifier-naming)
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_MPL2_ONLY
#ifndef EIGEN_NO_DEBUG
#define EIGEN_NO_DEBUG
#endif

#include <algorithm>
#include <complex>

#include <Eigen/SparseCore>

#include "linalg/solvers/factors.hpp"

// Two of Eigen's functions end the process when memory runs out. Later releases are laid out anew.
#if !EIGEN_VERSION_AT_LEAST(3, 4, 90)

/// Eigen's own keeps the address of the block that it has freed, and frees that again.
template <>
inline void Eigen::DenseStorage<ricci::Index, Eigen::Dynamic, Eigen::Dynamic, 1, 0>::resize(
    Index size, Index rows, Index cols) {
  if (rows == this->rows()) return;
  DenseStorage resized(size, rows, cols);
  swap(resized);
}

/// Eigen's own does not check what `malloc` gives.
template <>
inline void Eigen::SparseMatrix<double, Eigen::ColMajor, ricci::Index>::uncompress() {
  if (isCompressed()) reserve(IndexVector::Zero(outerSize()));
}

template <>
inline void Eigen::SparseMatrix<std::complex<double>, Eigen::ColMajor, ricci::Index>::uncompress() {
  if (isCompressed()) reserve(IndexVector::Zero(outerSize()));
}

#endif

namespace ricci::linalg::solvers {

// Eigen counts the entries of the factors in the matrix's index type without a check.
template <class T>
using EigenMatrix = Eigen::SparseMatrix<T, Eigen::ColMajor, Index>;

template <class T>
using EigenVector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

/// Gives `matrix` the pattern, and zeros for values.
template <class T>
void assign_pattern(EigenMatrix<T>& matrix, const ColumnPattern& pattern) {
  matrix.resize(pattern.size(), pattern.size());
  matrix.resizeNonZeros(std::ssize(pattern.rows));
  std::copy(pattern.offsets.begin(), pattern.offsets.end(), matrix.outerIndexPtr());
  std::copy(pattern.rows.begin(), pattern.rows.end(), matrix.innerIndexPtr());
  std::fill_n(matrix.valuePtr(), pattern.rows.size(), T{});
}

}  // namespace ricci::linalg::solvers
