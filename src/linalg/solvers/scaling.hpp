#pragma once

#include <cstdint>
#include <vector>

#include "linalg/solvers/rows.hpp"

namespace ricci::linalg::solvers {

/// Element (i, j) is multiplied by 2^(rows[i] + columns[j]), which rounds nothing.
struct Scaling {
  std::vector<int> rows;
  std::vector<int> columns;
};

enum class Balance : std::uint8_t {
  symmetric,  ///< Ruiz's iteration, which keeps a matrix Hermitian.
  largest,    ///< Rows and then columns by their largest elements, as LAPACK does.
  /// The same after Curtis and Reid's, which brings all the elements near 1 in the geometric mean.
  /// It undoes wild scales of the columns too, but is misled by negligible elements.
  geometric,
};

/// A scaling under which the largest element of each row and column is near 1.
template <class T>
Scaling balance(const Rows<T>& a, Balance how);

/// The scaled matrix, which shares the pattern of `a`.
template <class T>
Rows<T> scaled(const Rows<T>& a, const Scaling& scaling);

}  // namespace ricci::linalg::solvers
