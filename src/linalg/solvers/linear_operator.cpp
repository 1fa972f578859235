#include <ricci/linalg/linear_operator.hpp>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

#include "linalg/solvers/rows.hpp"

namespace ricci::linalg {

LinearOperator::LinearOperator(DType dtype, Index size, Product product)
    : dtype_(dtype), size_(size), product_(std::make_shared<Product>(std::move(product))) {
  if (size < 0) throw Error(fmt::format("LinearOperator: the size is negative: {}", size));
  if (!*product_) throw Error("LinearOperator: the product is an empty function");
}

LinearOperator::LinearOperator(const SparseTensor& matrix)
    : dtype_(matrix.dtype()),
      size_(solvers::order_of("LinearOperator", matrix)),
      matrix_(std::make_shared<SparseTensor>(matrix)) {}

}  // namespace ricci::linalg
