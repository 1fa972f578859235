#pragma once

#include <cstddef>
#include <functional>

#include <ricci/core/context.hpp>

#include "linalg/lapack/routines.hpp"
#include "linalg/matrices.hpp"

namespace ricci::decompositions {

/// The elements of workspace that LAPACK needs for one matrix.
struct WorkCounts {
  Index work = 0;
  Index real = 0;
  Index integer = 0;
};

/// The `work` that a routine asks for. The matrices are not empty.
Index query_work(detail::LapackRoutine routine, const BatchShape& shape);

/// Is given a call with the sizes and the workspace filled in. It must not throw.
using MatrixJob = std::function<void(Index matrix, detail::LapackCall call)>;

/// Runs the job for each matrix: side by side, or one by one on LAPACK's own threads if the
/// matrices are few and large. Throws `Interrupted` if the monitor stops it between two matrices.
void for_each_matrix(const BatchShape& shape, const WorkCounts& counts, const Context& context,
                     const MatrixJob& job);

}  // namespace ricci::decompositions
