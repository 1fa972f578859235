#pragma once

#include <span>
#include <vector>

#include "sparse/tuples.hpp"

namespace ricci::sparse {

/// What sorting did to a list of tuples, so that it can be done to any values.
struct Ordering {
  /// A stretch of entries, and the repeats that belong to them.
  struct Segment {
    Index first_entry = 0;
    Index first_repeat = 0;
  };

  SharedPattern pattern;
  Index tuples = 0;
  /// Whether the two lists hold `int64_t` rather than `int32_t`.
  bool wide = false;
  /// For each entry, the position of its first tuple.
  Storage firsts;
  /// For each later tuple, its entry and its position.
  Storage repeats;
  /// And one more, at which the last ends.
  std::vector<Segment> segments;
};

/// The pattern that sorted tuples are to have.
struct PatternRequest {
  std::span<const Index> extents;
  /// As for `choose_format`.
  Format format = Format::sparse;
  bool wide = false;
};

// These take keys of any length.

Ordering order_tuples(Tuples tuples, const PatternRequest& request, Job& job);
/// From plain values of a stored dtype, one for each tuple.
SparseTensor assemble_tuples(Tuples tuples, const void* values, DType dtype,
                             const PatternRequest& request, Job& job);
SparseTensor reassemble(const Ordering& ordering, const void* values, DType dtype, Job& job);

/// The entry of each tuple.
Array<Index> entries_of(const Ordering& ordering, Job& job);

}  // namespace ricci::sparse
