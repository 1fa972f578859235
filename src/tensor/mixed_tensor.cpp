#include <ricci/tensor/mixed_tensor.hpp>

#include <memory>
#include <ostream>

#include <ricci/core/error.hpp>
#include <ricci/sparse/algebra.hpp>
#include <ricci/tensor/foreign_sparse.hpp>
#include <ricci/tensor/print.hpp>

#include "sparse/pattern.hpp"

namespace ricci {
namespace {

void check_not_null(const MixedTensor& tensor) {
  if (tensor.is_null()) throw Error("MixedTensor: the handle is null, or has been moved from");
}

}  // namespace

Format MixedTensor::format() const {
  check_not_null(*this);
  return is_sparse() ? sparse_.format() : Format::dense;
}

const AnyTensor& MixedTensor::dense() const& {
  check_not_null(*this);
  if (!is_sparse()) return dense_;
  throw Error(
      "MixedTensor: it is sparse, but was taken as dense; set format to dense in the call that "
      "makes it, or use sparse::to_dense");
}

const SparseTensor& MixedTensor::sparse() const& {
  check_not_null(*this);
  if (is_sparse()) return sparse_;
  throw Error(
      "MixedTensor: it is dense, but was taken as sparse; set format to sparse in the call that "
      "makes it, or use sparse::from_dense");
}

std::ostream& operator<<(std::ostream& stream, const MixedTensor& tensor) {
  return tensor.is_null() ? stream << "null" : stream << to_string(tensor);
}

SparseTensor detail::as_sparse_vector(const SparseTensor& matrix) {
  const SparseTensor listed = sparse::with_format(matrix, Format::coo);
  const std::size_t axis = matrix.extent(1) == 1 ? 0 : 1;
  auto pattern = std::make_shared<SparsePattern>(*listed.pattern());
  pattern->extents = {matrix.extent(axis)};
  pattern->coordinates = {listed.pattern()->coordinates[axis]};
  return {pattern, listed.dtype(), listed.shared_values(), listed.is_borrowed()};
}

}  // namespace ricci
