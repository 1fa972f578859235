#pragma once

// How the sums of a product with a dense operand reach its output.

#include "sparse/operations.hpp"

namespace ricci::sparse {

/// Some rows and columns of `y`.
struct Box {
  Index row;
  Index rows;
  Index column;
  Index columns;
};

/// `y = alpha * sums + beta * y` within a box. The sums are row-major.
void finish_sums(const DenseProduct& product, const Box& box, const void* sums);

/// Adds `parts - 1` further lists, `stride` elements apart, to the first.
void add_parts(void* first, DType dtype, Index count, Index parts, Index stride);

/// Whether a matrix has this dtype, and contiguous rows. A vector must be contiguous as a whole.
template <class Pointer>
bool is_row_major(const Strided<Pointer>& matrix, DType dtype, Index columns) {
  return matrix.dtype == dtype &&
         (columns == 1 ? matrix.row_stride : matrix.column_stride) == size_of(dtype);
}

}  // namespace ricci::sparse
