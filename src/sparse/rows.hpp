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

/// Writes the rows of `count` entries from `begin` on. No branch depends on the length of a row.
template <class I>
void write_rows(const Rows<I> rows, Index begin, Index count, I* to) {
  const Index first = rows.row_of(begin);
  const Index last = rows.row_of(begin + count - 1);
  std::fill_n(to, count, static_cast<I>(first));
  for (Index row = first + 1; row <= last; ++row) {
    to[std::min<std::uint64_t>(rows.offsets[row] - begin, count - 1)] = static_cast<I>(row);
  }
  I row = 0;
  for (Index i = 0; i < count; ++i) to[i] = row = std::max(row, to[i]);
}

}  // namespace ricci::sparse
