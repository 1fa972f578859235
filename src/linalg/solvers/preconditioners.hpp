#pragma once

// The matrices here have passed `check_values`.

#include <ricci/linalg/linear_operator.hpp>

#include "linalg/solvers/rows.hpp"
#include "sparse/job.hpp"

namespace ricci::linalg::solvers {

/// The factors of Jacobi's preconditioner.
template <class T>
sparse::Array<T> inverse_diagonal(const Rows<T>& a, sparse::Job& job);

/// IC(0) of a matrix that has passed `check_cholesky_input`, or ILU(0). Throws `Fault`.
template <class T>
LinearOperator incomplete_factors(const Rows<T>& a, DType stored, bool cholesky, sparse::Job& job);

}  // namespace ricci::linalg::solvers
