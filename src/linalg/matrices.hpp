#pragma once

#include <cstddef>

#include <ricci/core/context.hpp>
#include <ricci/core/operand.hpp>

#include "core/block.hpp"
#include "linalg/labelled.hpp"
#include "linalg/split.hpp"

namespace ricci::decompositions {

/// The operand as a batch of matrices, whose rows are the own labels of one factor. Transposing a
/// product only swaps its factors, so that may be either of them.
struct BatchShape {
  /// Throws `Error` if a matrix is too large for LAPACK.
  BatchShape(const Split& split, DType operand, int factor_of_rows);

  /// Throws `Error` unless there is room for `each` elements for each matrix, and `once` more.
  void check_memory(Index each, Index once = 0) const;

  /// The dtype in which LAPACK works.
  DType dtype;
  int row_side;
  Index rows;
  Index columns;
  Index full_rank;
  /// 0 if there is no element.
  Index count;
};

/// Column-major matrices without gaps, one for each of a batch, that start unwritten.
///
/// A spare column follows the last. OpenBLAS 0.3.21's complex `gemv` reads one element past the end
/// of a strided vector, and LAPACK hands it rows.
class Matrices {
 public:
  Matrices(const BatchShape& shape, Index rows, Index columns, DType dtype, const Context& context);

  void* at(Index matrix) const { return block_.data() + (matrix * size_ * size_of(dtype_)); }

  /// With the axes batch, column and row.
  Layout layout() const;

  /// The labels may cover only the leading rows or columns.
  Labelled labelled(const Split& split, const Labels& rows, const Labels& columns) const {
    return {split, at(0), dtype_, {{split.batch, size_}, {columns, rows_}, {rows, 1}}};
  }

  bool is_finite(Index matrix) const;

 private:
  DType dtype_;
  Index count_;
  Index rows_;
  Index columns_;
  Index size_;
  Block block_;
};

/// Copies the operand in. Throws `Error` if it holds NaN or infinity, on which LAPACK may never
/// return, or may end the process.
void gather(const Matrices& matrices, const BatchShape& shape, const Split& split, const Operand& x,
            const Context& context);

}  // namespace ricci::decompositions
