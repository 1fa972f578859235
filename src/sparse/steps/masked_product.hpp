#pragma once

#include <ricci/sparse/sparse_tensor.hpp>

#include "sparse/job.hpp"

namespace ricci::mixed {

/// The entries of the product `a * b` at which `mask` has one, as csr. All three are csr of one
/// dtype, with extents no larger than tables can be. The whole product is never formed, and a long
/// row of `b` is searched rather than read where the mask's row is far shorter.
SparseTensor multiply_masked(const SparseTensor& a, const SparseTensor& b, const SparseTensor& mask,
                             sparse::Job& job);

}  // namespace ricci::mixed
