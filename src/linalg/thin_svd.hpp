#pragma once

#include "linalg/lapack/routines.hpp"
#include "linalg/matrices.hpp"

namespace ricci::decompositions {

/// The batch whose matrices are no wider than tall, which is the faster way round for LAPACK.
/// Throws as `BatchShape` does, and for a rank past what LAPACK's workspace can count.
BatchShape tall_shape(const Split& split, DType operand);

/// Throws `Error` unless there is room for a `ThinSvd`, and then for results of `kept` vectors on
/// each side.
void check_svd_memory(const BatchShape& shape, Index kept);

/// Every singular value and vector of each matrix: `a = u * diag(s) * vh`.
struct ThinSvd {
  /// Throws `Error` unless every result is finite.
  ThinSvd(const detail::Lapack& lapack, const BatchShape& shape, const Split& split,
          const Operand& x, const Context& context);

  /// Free for other use, since LAPACK has overwritten it.
  Matrices a;
  Matrices u;
  Matrices s;
  Matrices vh;
};

}  // namespace ricci::decompositions
