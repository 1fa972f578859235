#pragma once

// What can be told of a matrix in one pass over its entries.

#include <optional>
#include <string>

#include "linalg/solvers/naming.hpp"
#include "linalg/solvers/rows.hpp"
#include "sparse/job.hpp"

namespace ricci::linalg::solvers {

/// Throws `Fault` for an entry that is not finite, and for a row of zeros.
template <class T>
void check_values(const Rows<T>& a, sparse::Job& job);

/// The largest magnitude in a row.
template <class T>
double row_maximum(const Rows<T>& a, Index row);

/// The share of their scale by which mirror images may differ in a matrix that came in `stored`.
double asymmetry_tolerance(DType stored);

/// A fault unless the matrix is Hermitian but for the rounding errors of an assembly in `stored`,
/// the dtype that it came in. `remedy` ends the message if only one triangle is stored.
template <class T>
std::optional<Fault> find_asymmetry(const Rows<T>& a, DType stored, std::string_view remedy,
                                    sparse::Job& job);

/// A fault if a diagonal element of a Hermitian matrix is not positive.
template <class T>
std::optional<Fault> find_nonpositive_diagonal(const Rows<T>& a, sparse::Job& job);

/// Throws either of those faults, and one if two rows and their columns have a determinant that is
/// not positive.
template <class T>
void check_cholesky_input(const Rows<T>& a, DType stored, sparse::Job& job);

/// Whether the pattern is its own transpose, and holds all the diagonal.
bool has_cholesky_pattern(const RowPattern& a, sparse::Job& job);

}  // namespace ricci::linalg::solvers
