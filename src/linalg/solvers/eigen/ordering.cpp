#include "linalg/solvers/eigen/eigen.hpp"

#include <Eigen/OrderingMethods>

namespace ricci::linalg::solvers {

std::vector<Index> fill_reducing_order(const ColumnPattern& pattern, Ordering ordering) {
  const Index size = pattern.size();
  EigenMatrix<double> matrix;
  assign_pattern(matrix, pattern);
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, Index> permutation;
  std::vector<Index> order(static_cast<std::size_t>(size));
  // One of Eigen's two orderings gives the inverse of what the other gives.
  if (ordering == Ordering::amd) {
    Eigen::AMDOrdering<Index>()(matrix, permutation);
    std::copy_n(permutation.indices().data(), size, order.begin());
  } else {
    Eigen::COLAMDOrdering<Index>()(matrix, permutation);
    for (Index column = 0; column < size; ++column) order[permutation.indices()[column]] = column;
  }
  return order;
}

}  // namespace ricci::linalg::solvers
