#include "linalg/solvers/rows.hpp"

#include <array>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/layout.hpp"
#include "linalg/solvers/naming.hpp"
#include "linalg/solvers/numbers.hpp"
#include "sparse/operations.hpp"

namespace ricci::linalg::solvers {
namespace {

/// The Hermitian matrix that has this triangle.
template <class T>
SparseTensor mirrored(const Rows<T>& a, Triangle triangle, sparse::Job& job) {
  const auto rows = job.allocate<Index>(2 * a.entries());
  const auto columns = job.allocate<Index>(2 * a.entries());
  const auto values = job.allocate<T>(2 * a.entries());
  Index count = 0;
  const auto add = [&](Index row, Index column, T value) {
    rows[count] = row;
    columns[count] = column;
    values[count++] = value;
  };
  for (Index i = 0; i < a.size; ++i) {
    for (Index k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const Index j = a.columns[k];
      if (triangle == Triangle::lower ? j > i : j < i) continue;
      add(i, j, a.values[k]);
      if (i != j) add(j, i, conjugated(a.values[k]));
    }
  }
  const std::array<sparse::ArrayView, 2> lists = {{{rows.get(), count}, {columns.get(), count}}};
  return sparse::assemble(lists, {values.get(), count}, a.tensor.extents(), Format::csr, job);
}

void check_occupied(const RowPattern& a) {
  const auto refuse = [](std::string_view line, Index index) {
    throw Fault(Status::singular,
                fmt::format("the matrix is singular: {} {} has no entry", line, index));
  };
  std::vector<char> used(static_cast<std::size_t>(a.size));
  for (Index i = 0; i < a.size; ++i) {
    if (a.offsets[i] == a.offsets[i + 1]) refuse("row", i);
  }
  for (Index k = 0; k < a.entries(); ++k) used[a.columns[k]] = 1;
  const auto unused = std::ranges::find(used, 0);
  if (unused != used.end()) refuse("column", unused - used.begin());
}

}  // namespace

RowPattern::RowPattern(SparseTensor csr)
    : tensor(std::move(csr)),
      size(tensor.extent(0)),
      offsets(tensor.offsets().as<Index>().data()),
      columns(tensor.indices().as<Index>().data()) {}

Index order_of(std::string_view name, const SparseTensor& matrix) {
  if (matrix.rank() != 2 || matrix.extent(0) != matrix.extent(1)) {
    throw Error(fmt::format("{}: the matrix must be square, but has shape {}", name,
                            format_tuple(matrix.extents())));
  }
  return matrix.extent(0);
}

SparseTensor canonical_rows(const SparseTensor& matrix, Triangle triangle, sparse::Job& job) {
  if (matrix.format() == Format::coo && 2 * matrix.entries() < matrix.extent(0)) {
    throw Fault(Status::singular,
                fmt::format("the matrix is singular: it has {} rows, but only {} entries",
                            matrix.extent(0), matrix.entries()));
  }
  return visit_field(matrix.dtype(), [&]<class T>(std::type_identity<T>) {
    SparseTensor csr =
        sparse::convert(sparse::reformat(matrix, Format::csr, job), dtype_of<T>, job);
    csr = sparse::reindex(csr, true, job);
    if (triangle != Triangle::both) {
      csr = sparse::reindex(mirrored(Rows<T>(csr), triangle, job), true, job);
    }
    check_occupied(RowPattern(csr));
    return csr;
  });
}

}  // namespace ricci::linalg::solvers
