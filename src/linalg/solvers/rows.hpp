#pragma once

// A square matrix as the solvers read it, whatever its format, dtype and index type.

#include <algorithm>
#include <string_view>

#include <ricci/linalg/direct.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

#include "sparse/job.hpp"

namespace ricci::linalg::solvers {

/// The pattern of a square csr tensor with 64-bit indices. It keeps the tensor alive.
struct RowPattern {
  explicit RowPattern(SparseTensor csr);

  /// The position of an element among the entries, or -1.
  Index find(Index row, Index column) const {
    const Index* end = columns + offsets[row + 1];
    const Index* found = std::lower_bound(columns + offsets[row], end, column);
    return found != end && *found == column ? found - columns : -1;
  }
  Index entries() const { return offsets[size]; }

  SparseTensor tensor;
  Index size;
  const Index* offsets;
  const Index* columns;
};

/// The same with its values, which are `T`s.
template <class T>
struct Rows : RowPattern {
  explicit Rows(SparseTensor csr)
      : RowPattern(std::move(csr)), values(tensor.values().template as<T>().data()) {}

  T at(Index row, Index column) const {
    const Index position = find(row, column);
    return position < 0 ? T{} : values[position];
  }

  const T* values;
};

/// The order of a matrix. Throws `Error`, under `name`, unless it is square.
Index order_of(std::string_view name, const SparseTensor& matrix);

/// A square matrix in the form that `Rows` takes: float64 or complex128, and with the other
/// triangle filled in if only one is to be read. It may share storage with `matrix`. Throws `Fault`
/// if a row or a column has no entry, before it takes memory in proportion to the order.
SparseTensor canonical_rows(const SparseTensor& matrix, Triangle triangle, sparse::Job& job);

}  // namespace ricci::linalg::solvers
