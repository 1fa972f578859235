#include "sparse/steps/load.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "sparse/lists.hpp"
#include "sparse/steps/keys.hpp"

namespace ricci::mixed {
namespace {

/// Cycles to move one value to another place.
constexpr double move_cycles = 8;

/// The entries in which all columns of each label agree.
Index find_diagonal(std::span<const Column> columns, Index count, Index* picks) {
  Index found = 0;
  for (Index first = 0; first < count; first += batch_size) {
    const Index size = std::min(batch_size, count - first);
    std::array<Index, batch_size> off_diagonal = {};
    for (const Column& column : columns) {
      const Column& leader = *std::ranges::find(columns, column.label, &Column::label);
      if (&leader == &column) continue;
      std::array<Index, batch_size> difference;
      leader.read(first, size, 1, false, difference.data());
      column.read(first, size, -1, true, difference.data());
      for (Index t = 0; t < size; ++t) off_diagonal[t] |= difference[t];
    }
    for (Index t = 0; t < size; ++t) {
      picks[found] = first + t;
      found += off_diagonal[t] == 0 ? 1 : 0;
    }
  }
  return found;
}

/// A sparse operand whose axes are not simply its labels. `parts` has the labels of each axis.
/// Splitting an axis and taking a diagonal both keep the entries sorted.
Outcome dissolve_axes(const SparseTensor& tensor, std::span<const Labels> parts, Run& run) {
  sparse::Job& job = run.job();
  Labels axes;
  for (const Index extent : tensor.extents()) axes.push_back(run.add_label(extent));
  Outcome factor = run.adopt(tensor, axes);
  if (!factor || axes.empty()) return factor;
  const Terms terms = terms_of(*factor);
  SmallVector<Column, 6> columns;
  for (const int axis : terms.order) {
    const Labels& labels = parts[std::ranges::find(axes, axis) - axes.begin()];
    if (!labels.empty()) Keys(labels, run).decode(*terms.find(axis), terms.count, columns);
  }
  Labels labels;
  for (const Column& column : columns) labels = united(labels, {column.label});
  if (labels.size() == columns.size()) {
    return run.adopt(sparse::on_pattern(tensor, pattern_of(columns, terms.count, job)), labels);
  }

  const sparse::Array<Index> picks = job.allocate<Index>(terms.count);
  const Index count = find_diagonal(columns, terms.count, picks.get());
  SmallVector<Column, 6> kept;
  for (const int label : labels) {
    const Column& column = *std::ranges::find(columns, label, &Column::label);
    kept.push_back(pick(column, terms.count, picks, count, job));
  }
  const Index element = size_of(tensor.dtype());
  const sparse::Storage values = job.allocate(count, element);
  job.for_ranges(count, move_cycles, [&](Index first, Index end) {
    sparse::gather_elements(factor->values.data, picks.get() + first,
                            sparse::byte_at(values.get(), first * element), end - first, element);
  });
  return run.adopt({pattern_of(kept, count, job), tensor.dtype(), values}, labels);
}

Outcome load_sparse(const SparseTensor& tensor, const Binding::Term& term, Run& run) {
  std::vector<Labels> parts(term.size());
  Labels labels;
  bool plain = true;
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    for (const int label : term[axis]) {
      if (run.extent(label) != 1) parts[axis].push_back(label);
    }
    plain = plain && parts[axis].size() == 1 && !has(labels, parts[axis][0]);
    labels = united(labels, parts[axis]);
  }
  return plain ? run.adopt(tensor, labels) : dissolve_axes(tensor, parts, run);
}

}  // namespace

Outcome load(const Operand& operand, const Binding::Term& term, std::span<const Index> extents,
             DType compute, Run& run) {
  const DType dtype = operand.layout.dtype;
  const bool rounds = compute != run.dtype() && dtype != compute;
  if (operand.sparse == nullptr) {
    const Factor factor{
        elements_of(operand.data, operand.layout, operand.conjugate, term, extents)};
    return rounds ? run.copy(factor, factor.values.labels(), compute) : factor;
  }
  Outcome factor = load_sparse(*operand.sparse, term, run);
  if (!factor) return factor;
  factor->values.conjugate = operand.conjugate && kind_of(dtype) == Kind::complex;
  if (!rounds && dtype == run.dtype() && !factor->values.conjugate) return factor;
  return run.copy(*factor, factor->values.labels(), compute);
}

}  // namespace ricci::mixed
