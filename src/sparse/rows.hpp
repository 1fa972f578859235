#pragma once

// Walks over compressed rows. For csc, read "column" for "row".

#include <algorithm>

#include "sparse/pattern.hpp"

namespace ricci::sparse {

/// The arrays of a csr or csc pattern.
template <class I>
struct Rows {
  explicit Rows(const SparsePattern& pattern)
      : count(pattern.extents[pattern.outer_axis()]),
        width(pattern.extents[pattern.inner_axis()]),
        entries(pattern.entries),
        offsets(pattern.offsets_as<I>()),
        indices(pattern.coordinates_as<I>(pattern.inner_axis())) {}

  Index length(Index row) const { return offsets[row + 1] - offsets[row]; }
  /// The row that holds an entry.
  Index row_of(Index entry) const {
    return std::upper_bound(offsets, offsets + count, entry) - offsets - 1;
  }

  Index count;
  Index width;
  Index entries;
  const I* offsets;
  const I* indices;
};

/// The first number in `[begin, end)` of which `is_before` is false, or `end`.
template <class Predicate>
Index bisect(Index begin, Index end, const Predicate& is_before) {
  while (begin < end) {
    const Index middle = begin + ((end - begin) / 2);
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// The row at which the `part`th of `parts` begins, if they are to have equal work. `work` counts
/// that of all earlier rows, and a row adds `row_work` of its own.
template <class I>
Index cut_rows(const I* work, Index rows, Index row_work, Index part, Index parts) {
  if (part == 0 || part == parts) return part == 0 ? 0 : rows;
  const Index target = Job::share(work[rows] + (rows * row_work), part, parts);
  return bisect(0, rows, [&](Index row) { return work[row] + (row * row_work) < target; });
}

/// For the sorted entries `[begin, end)`, writes the offsets of the rows after `previous` up to
/// and including `last`. No branch depends on the length of a row.
template <class I, class RowOf>
void write_offsets(I* offsets, Index previous, Index last, Index begin, Index end,
                   const RowOf& row_of) {
  std::fill(offsets + previous + 1, offsets + last + 1, static_cast<I>(end));
  for (Index entry = end; entry-- > begin;) {
    const Index row = row_of(entry);
    if (row <= previous) break;
    offsets[row] = static_cast<I>(entry);
  }
  auto least = static_cast<I>(end);
  for (Index row = last; row > previous; --row)
    offsets[row] = least = std::min(least, offsets[row]);
}

/// Calls `visit(i, row)` for each `i < count`, with the row of entry `begin + i`, which lies from
/// `first` to `last`. `marks` is room for `count + 1` numbers. No branch depends on a row's length.
template <class I, class Mark, class Visit>
void visit_rows(const I* offsets, Index first, Index last, Index begin, Index count, Mark* marks,
                const Visit& visit) {
  std::fill_n(marks, count, Mark{0});
  for (Index row = first + 1; row <= last; ++row) {
    marks[std::min<std::uint64_t>(offsets[row] - begin, count)] = static_cast<Mark>(row);
  }
  auto row = static_cast<Mark>(first);
  for (Index i = 0; i < count; ++i) {
    row = std::max(row, marks[i]);
    visit(i, row);
  }
}

}  // namespace ricci::sparse
