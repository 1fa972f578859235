#pragma once

// All that the direct solvers take from Eigen. Only the files in eigen/ include its headers.

#include <memory>
#include <vector>

#include <ricci/linalg/direct.hpp>

namespace ricci::linalg::solvers {

/// A square pattern, compressed by columns, with sorted rows.
struct ColumnPattern {
  std::vector<Index> offsets;
  std::vector<Index> rows;

  Index size() const { return std::ssize(offsets) - 1; }
};

/// The columns in the order of their elimination, by `amd` or `colamd`.
std::vector<Index> fill_reducing_order(const ColumnPattern& pattern, Ordering ordering);

/// The factors of the matrices of one pattern, which is in the order of elimination already and has
/// an entry in every row and column. They check nothing but their pivots.
template <class T>
class Factors {
 public:
  virtual ~Factors() = default;

  /// Where the caller puts the matrix, one value for each entry of the pattern.
  virtual T* values() = 0;
  /// Returns false at a pivot that is zero or, in LLT, negative. LLT and LDLT factorise the matrix
  /// with `nudge` added to its diagonal.
  virtual bool compute(double nudge) = 0;
  /// Whether the matrix is positive definite once its diagonal has grown by this share. It spoils
  /// the factors. LU cannot tell, and says no.
  virtual bool is_definite_when_shifted(double /*share*/) { return false; }

  /// `x = inverse(A) b`, or the same with the adjoint of A. The two vectors do not overlap.
  virtual void solve(T* x, const T* b, bool adjoint) const = 0;
  virtual Index entries() const = 0;
};

/// LLT or LDLT, from the pattern of the upper triangle.
template <class T>
std::shared_ptr<Factors<T>> make_cholesky(const ColumnPattern& upper, Factorization method);

/// The diagonal is the pivot while it is at least `threshold` times the largest in its column.
template <class T>
std::shared_ptr<Factors<T>> make_lu(const ColumnPattern& pattern, double threshold);

}  // namespace ricci::linalg::solvers
