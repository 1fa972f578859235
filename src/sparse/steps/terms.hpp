#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "sparse/steps/factor.hpp"

namespace ricci::mixed {

/// Indices are worked on in batches of this many, which stay in the first cache.
inline constexpr Index batch_size = 256;

/// The value of one label in each of a list of terms.
struct Column {
  enum class Kind : std::uint8_t {
    listed,      ///< `data` holds the values.
    compressed,  ///< `data` holds the first term of each value, and then the number of terms.
    counted,     ///< Term `t` has the value `t`.
  };

  int label = 0;
  Index extent = 0;
  /// The last position in `Terms::order` on which the value depends.
  int depth = 0;
  Kind kind = Kind::counted;
  /// Whether `data` holds `int64_t` rather than `int32_t`.
  bool wide = true;
  std::shared_ptr<const void> data = nullptr;

  Index stored(Index position) const {
    return wide ? static_cast<const std::int64_t*>(data.get())[position]
                : static_cast<const std::int32_t*>(data.get())[position];
  }
  Index at(Index term) const;
  /// Writes `stride` times the value of up to a batch of terms, or with `add` adds it.
  void read(Index first, Index count, Index stride, bool add, Index* out) const;
};

/// The terms of a sum, as a table with a column for each sparse label and for each tensor's
/// entries.
struct Terms {
  Index count = 0;
  SmallVector<Column, 6> columns;
  /// The sparse labels. Terms are distinct in them, and sorted by each in turn.
  Labels order;
  /// If the terms are the entries of one pattern: that, and the label of each of its axes.
  sparse::SharedPattern pattern;
  Labels axes;

  /// Null if there is none.
  const Column* find(int label) const;
  /// Whether the terms that agree in these sparse labels are neighbours.
  bool is_sorted_by(const Labels& labels) const;
};

Terms terms_of(const Factor& factor);

/// Calls `body(first, count)` on batches that cover `total` terms of about `cycles` each.
template <class Body>
void for_batches(Index total, double cycles, sparse::Job& job, const Body& body) {
  job.for_ranges(total, cycles, [&](Index first, Index end) {
    for (; first < end; first += batch_size) body(first, std::min(batch_size, end - first));
  });
}

/// The values of `count` terms in a new array.
sparse::Array<Index> list_of(const Column& column, Index count, sparse::Job& job);

/// The column of the `count` terms that `picks` chooses among `total`.
Column pick(const Column& column, Index total, const sparse::Array<Index>& picks, Index count,
            sparse::Job& job);

/// The coo pattern with an axis for each column, of `count` terms that are sorted and distinct.
sparse::SharedPattern pattern_of(std::span<const Column> columns, Index count, sparse::Job& job);

}  // namespace ricci::mixed
