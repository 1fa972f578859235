#include "sparse/steps/terms.hpp"

#include <array>

namespace ricci::mixed {
namespace {

/// Cycles to copy one index, and to fetch one from anywhere.
constexpr double copy_cycles = 2;
constexpr double fetch_cycles = 4;

/// The value that a compressed column has in a term.
template <class I>
Index expand(const I* offsets, Index extent, Index term) {
  return std::upper_bound(offsets, offsets + extent, term) - offsets - 1;
}

template <class Value>
void put(Index count, Index stride, bool add, Index* out, Value value) {
  if (add) {
    for (Index t = 0; t < count; ++t) out[t] += stride * value(t);
  } else {
    for (Index t = 0; t < count; ++t) out[t] = stride * value(t);
  }
}

}  // namespace

Index Column::at(Index term) const {
  if (kind == Kind::counted) return term;
  if (kind == Kind::listed) return stored(term);
  return sparse::visit_index(wide, [&]<class I>(std::type_identity<I>) {
    return expand(static_cast<const I*>(data.get()), extent, term);
  });
}

void Column::read(Index first, Index count, Index stride, bool add, Index* out) const {
  if (kind == Kind::counted)
    return put(count, stride, add, out, [=](Index t) { return first + t; });
  sparse::visit_index(wide, [&]<class I>(std::type_identity<I>) {
    const I* list = static_cast<const I*>(data.get());
    if (kind == Kind::listed) {
      return put(count, stride, add, out, [=](Index t) { return list[first + t]; });
    }
    // Marks where values start, so that no branch depends on the length of a row.
    std::array<I, batch_size> starts = {};
    auto value = static_cast<I>(expand(list, extent, first));
    for (I next = value + 1; list[next] < first + count; ++next) starts[list[next] - first] = next;
    put(count, stride, add, out, [&](Index t) { return value = std::max(value, starts[t]); });
  });
}

const Column* Terms::find(int label) const {
  const Column* found = std::ranges::find(columns, label, &Column::label);
  return found != columns.end() ? found : nullptr;
}

bool Terms::is_sorted_by(const Labels& labels) const {
  return std::all_of(order.begin(), order.begin() + labels.size(),
                     [&](int label) { return has(labels, label); });
}

Terms terms_of(const Factor& factor) {
  const SparsePattern& pattern = *factor.pattern;
  Terms terms{pattern.entries, {}, factor.order(), factor.pattern, factor.axes};
  const auto rank = static_cast<int>(factor.axes.size());
  for (int depth = 0; depth < rank; ++depth) {
    const int axis = pattern.format == Format::csc ? 1 - depth : depth;
    const bool compressed = pattern.is_compressed() && depth == 0;
    terms.columns.push_back({factor.axes[axis], pattern.extents[axis], depth,
                             compressed ? Column::Kind::compressed : Column::Kind::listed,
                             pattern.wide,
                             compressed ? pattern.offsets : pattern.coordinates[axis]});
  }
  terms.columns.push_back({factor.entry, pattern.entries, rank - 1});
  return terms;
}

sparse::Array<Index> list_of(const Column& column, Index count, sparse::Job& job) {
  sparse::Array<Index> list = job.allocate<Index>(count);
  for_batches(count, copy_cycles, job, [&](Index first, Index size) {
    column.read(first, size, 1, false, list.get() + first);
  });
  return list;
}

Column pick(const Column& column, Index total, const sparse::Array<Index>& picks, Index count,
            sparse::Job& job) {
  Column picked{column.label, column.extent, column.depth, Column::Kind::listed, true, picks};
  if (column.kind == Column::Kind::counted) return picked;
  Column source = column;
  if (column.kind == Column::Kind::compressed) {
    source.data = list_of(column, total, job);
    source.wide = true;
  }
  const sparse::Array<Index> list = job.allocate<Index>(count);
  job.for_ranges(count, fetch_cycles, [&](Index first, Index end) {
    for (Index t = first; t < end; ++t) list[t] = source.stored(picks[t]);
  });
  picked.data = list;
  return picked;
}

sparse::SharedPattern pattern_of(std::span<const Column> columns, Index count, sparse::Job& job) {
  SmallVector<Index> extents;
  for (const Column& column : columns) extents.push_back(column.extent);
  const sparse::NewPattern pattern(Format::coo, extents, count, false, job);
  const double cycles = copy_cycles * static_cast<double>(columns.size());
  for_batches(count, cycles, job, [&](Index first, Index size) {
    std::array<Index, batch_size> values;
    for (std::size_t axis = 0; axis < columns.size(); ++axis) {
      columns[axis].read(first, size, 1, false, values.data());
      sparse::visit_index(pattern.wide(), [&]<class I>(std::type_identity<I>) {
        std::copy_n(values.data(), size, pattern.coordinates<I>(axis) + first);
      });
    }
  });
  return pattern.finish();
}

}  // namespace ricci::mixed
