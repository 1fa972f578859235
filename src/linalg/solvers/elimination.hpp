#pragma once

#include <memory>
#include <vector>

#include <ricci/linalg/direct.hpp>

#include "core/progress.hpp"
#include "linalg/solvers/factors.hpp"
#include "linalg/solvers/rows.hpp"

namespace ricci::linalg::solvers {

/// The analysis of a pattern for one method, with the room for its factors.
template <class T>
struct Elimination {
  Factorization method;
  /// Rows and columns alike are eliminated in this order, pivoting apart.
  std::vector<Index> order;
  /// For each of the `values()` of the factors, its position among the matrix's entries.
  std::vector<Index> sources;
  std::shared_ptr<Factors<T>> factors;
};

/// `method` is not `automatic`, and `pattern` borrows nothing.
template <class T>
std::shared_ptr<Elimination<T>> analyze_pattern(const RowPattern& pattern, Factorization method,
                                                Ordering ordering, Progress& progress);

}  // namespace ricci::linalg::solvers
