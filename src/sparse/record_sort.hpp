#pragma once

// A stable sort of tuples, each with a value or its position. One pass deals them into buckets of
// neighbouring keys that fit the cache, and a radix sort finishes each bucket there. So the time
// depends neither on the order of the input nor on the lengths of rows.

#include <vector>

#include "sparse/tuples.hpp"

namespace ricci::sparse {

struct Bucket {
  /// Its records. After the sort, the first `distinct` are the first of each key, in order.
  Index begin = 0;
  Index end = 0;
  Index distinct = 0;
  /// The distinct keys in earlier buckets.
  Index first_entry = 0;
  /// Bounds on its keys.
  Key lowest = 0;
  Key highest = 0;
};

struct SortedRecords {
  const Key* record(Index position) const { return words.get() + (position * stride); }

  /// A record is a key, and then a payload of one word or two.
  Array<Key> words;
  Index stride = 2;
  /// None is empty.
  std::vector<Bucket> buckets;
  Index entries = 0;
};

/// The keys' bits must fit. The payloads are plain `values` of a stored dtype, and those of equal
/// keys are summed in the order given.
SortedRecords sort_values(const Tuples& tuples, const void* values, DType dtype, Job& job);

/// The payloads are the tuples' positions. The later ones of each key follow a bucket's distinct
/// records, in order, and have the number of the first in that bucket for their key.
SortedRecords sort_positions(const Tuples& tuples, Job& job);

/// The distinct tuples as a csr or coo pattern. `values`, unless null, receives their payloads.
SharedPattern unpack_records(const SortedRecords& sorted, const Tuples& tuples,
                             const NewPattern& pattern, void* values, Index value_bytes, Job& job);

}  // namespace ricci::sparse
