#include "sparse/steps/matrix_product.hpp"

#include <array>
#include <optional>

#include "sparse/operations.hpp"
#include "sparse/steps/keys.hpp"
#include "sparse/steps/masked_product.hpp"

namespace ricci::mixed {
namespace {

/// The most keys of one axis of a plain product, whose kernels take any extents.
constexpr Index most_keys = Index{1} << 62;

/// A factor as a matrix. Entries that differ only in other labels become one.
SparseTensor as_matrix(const Factor& factor, const Terms& terms, const Keys& rows,
                       const Keys& columns, Format format, Run& run) {
  sparse::Job& job = run.job();
  if (factor.axes.size() == 2 && rows.is_one_label() && columns.is_one_label()) {
    const SparseTensor matrix = factor.axes[0] == rows.labels()[0]
                                    ? factor.tensor()
                                    : sparse::transposed(factor.tensor(), job);
    return format == Format::sparse ? matrix : sparse::reformat(matrix, format, job);
  }
  const std::array keys = {rows.of(terms), columns.of(terms)};
  const std::array<sparse::ArrayView, 2> views = {
      {{keys[0].get(), terms.count}, {keys[1].get(), terms.count}}};
  return sparse::assemble(views, {factor.values.data, run.dtype(), terms.count},
                          std::array{rows.extent(), columns.extent()}, format, job);
}

}  // namespace

Outcome multiply_grouped(const Factor& left, const Factor& right, const Roles& roles,
                         const Factor* mask, Run& run) {
  sparse::Job& job = run.job();
  const Terms a = terms_of(left);
  const Terms b = terms_of(right);
  const Terms m = mask != nullptr ? terms_of(*mask) : Terms{};
  // Batch labels make both matrices block-diagonal.
  const Labels row_labels = common(a.order, united(roles.batch, roles.left));
  const Labels inner_labels = common(b.order, united(roles.batch, roles.summed));
  const Labels column_labels = common(b.order, roles.right);

  const Index limit = mask != nullptr ? table_limit(a.count + b.count + m.count, job) : most_keys;
  const auto keys = [&](const Labels& labels, const Terms& terms) {
    return mask != nullptr ? Keys(labels, {&terms, &m}, limit, run)
                           : Keys(labels, {&terms}, limit, run);
  };
  const Keys rows = keys(row_labels, a);
  const Keys inner(inner_labels, {&a, &b}, limit, run);
  const Keys columns = keys(column_labels, b);

  const Format format = mask != nullptr ? Format::csr : Format::sparse;
  const SparseTensor x = as_matrix(left, a, rows, inner, format, run);
  const SparseTensor y = as_matrix(right, b, inner, columns, format, run);
  const SparseTensor product =
      mask != nullptr ? multiply_masked(x, y, as_matrix(*mask, m, rows, columns, format, run), job)
                      : sparse::multiply_sparse(x, y, run.dtype(), Format::sparse, job);

  if (rows.is_one_label() && columns.is_one_label()) {
    return run.adopt(product, {row_labels[0], column_labels[0]});
  }
  Outcome result =
      run.adopt(product, {run.add_label(rows.extent()), run.add_label(columns.extent())});
  if (!result) return result;
  const Terms entries = terms_of(*result);
  SmallVector<Column, 6> decoded;
  rows.decode(entries.columns[0], entries.count, decoded);
  columns.decode(entries.columns[1], entries.count, decoded);
  result->pattern = pattern_of(decoded, entries.count, job);
  result->axes = united(row_labels, column_labels);
  return result;
}

}  // namespace ricci::mixed
