#pragma once

#include "sparse/operations.hpp"

namespace ricci::sparse {

/// A product whose `x` is row-major, aligned and not conjugated. `a` stands for `op(a)`, and is
/// compressed along the rows of `y`. It has the dtype of `x` and `y`, or that of their real parts,
/// and then takes them for real matrices of twice the columns.
void multiply_by_rows(const DenseProduct& product, const SparseTensor& a, Job& job);

}  // namespace ricci::sparse
