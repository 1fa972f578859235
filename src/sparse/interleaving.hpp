#pragma once

// Where the entries of two patterns lie in their union. The entries of all rows are merged as one
// list of keys, in pieces of equal size, so neither short rows nor long ones cost extra.

#include <cstdint>
#include <vector>

#include "sparse/pattern.hpp"

namespace ricci::sparse {

/// The entries of the first pattern from `a`, and of the second from `b`, up to the next piece's.
struct Piece {
  Index a = 0;
  Index b = 0;
  /// Of compressed patterns: the row in which the piece begins.
  Index row = 0;
  /// Where it begins in the union.
  Index united = 0;
};

struct Interleaving {
  /// The most entries of both patterns in a piece.
  static constexpr Index most_entries = 1024;

  Index piece_count() const { return std::ssize(pieces) - 1; }
  /// For each entry of the first pattern in a piece, its position in the piece's union, and then
  /// the size of that.
  std::uint16_t* a_targets(Index piece) const {
    return targets.get() + pieces.data()[piece].a + pieces.data()[piece].b + (2 * piece);
  }
  /// The same for the second pattern.
  std::uint16_t* b_targets(Index piece) const {
    return a_targets(piece) + pieces.data()[piece + 1].a - pieces.data()[piece].a + 1;
  }

  /// And one more, at which the last ends.
  std::vector<Piece> pieces;
  Array<std::uint16_t> targets;
};

/// Whether the indices of any element fit one key, and leave room for a sentinel.
bool fits_keys(const SparsePattern& pattern);

/// The patterns have entries, and one shape, format and index type. Unless coo, they `fits_keys`.
Interleaving interleave(const SparsePattern& a, const SparsePattern& b, Job& job);

}  // namespace ricci::sparse
