#pragma once

// The two phases of a product C = A B of csr matrices, row by row. A term is one product of an
// entry of A with one of B.
//
// A light row has few terms. Runs of such rows list their terms as one, and each row's are sorted
// in registers, so hardly a branch depends on a length. A heavy row collects its columns in a
// bitmap, and its values in a dense accumulator. Either way, terms are added in the order of A's
// columns.

#include <cstdint>
#include <vector>

#include "sparse/kernels/kernels.hpp"
#include "sparse/pattern.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {

struct Symbolic {
  /// Rows of about equal work, up to the next task's.
  struct Task {
    Index row = 0;
    /// Where its part of `codes` begins.
    Index code = 0;
  };

  /// The most terms in a run of light rows, which stay in level 1.
  static constexpr Index run_terms = 1024;

  /// Calls `light(first, last)` for each run of light rows of a task, and `heavy(row)` for the
  /// rest.
  template <class Light, class Heavy>
  void walk(Index task, const Light& light, const Heavy& heavy) const {
    const Index* before = terms.get();
    const Index most = light_terms;
    const Index end = tasks.data()[task + 1].row;
    for (Index row = tasks.data()[task].row; row < end;) {
      const Index first = row;
      const Index full = before[row] + run_terms;
      while (row < end && before[row + 1] - before[row] <= most && before[row + 1] <= full) ++row;
      if (row > first) {
        light(first, row);
      } else {
        heavy(row++);
      }
    }
  }

  SharedPattern pattern;
  /// For each row, and the end: the terms of all earlier rows.
  Array<Index> terms;
  /// The most terms of a light row.
  Index light_terms = 0;
  bool has_heavy_rows = false;
  /// And one more, at which the last ends.
  std::vector<Task> tasks;
  /// For each term of a light row, as `SortCall` describes it.
  Array<std::int8_t> codes;
  /// What either phase takes.
  double cycles = 0;
};

/// The patterns are csr with one index type, and memory as wide as B is affordable. The result's
/// pattern is null if that type is too narrow. Throws `Error` if values of this size would not fit.
Symbolic analyse_product(const SparsePattern& a, const SparsePattern& b, Index value_bytes,
                         Job& job);

/// The operands have those patterns, and one dtype.
SparseTensor compute_product(const Symbolic& symbolic, const SparseTensor& a, const SparseTensor& b,
                             Job& job);

/// Asks for the row of B that a later entry of A needs, and for the offset of a yet later one.
template <class I, class... Elements>
[[gnu::always_inline]] inline void prefetch_rows(const Rows<I>& a, const Rows<I>& b, Index entry,
                                                 const Elements*... arrays) {
  constexpr Index ahead = 8;
  if (entry + (2 * ahead) >= a.entries) return;
  __builtin_prefetch(b.offsets + a.indices[entry + (2 * ahead)]);
  const Index start = b.offsets[a.indices[entry + ahead]];
  ((__builtin_prefetch(arrays + start), prefetch_beyond(arrays + start, (7 * sizeof(Elements)))),
   ...);
}

/// Writes `term(entry of A, element of B's array)` for each term of the rows from `first` to
/// `last`. It moves `Step` at a time, and may write that many beyond the last.
template <Index Step, class I, class From, class To, class Term>
void list_terms(const Rows<I> a, const Rows<I> b, Index first, Index last, const From* array,
                To* __restrict to, const Term& term) {
  for (Index entry = a.offsets[first], end = a.offsets[last]; entry < end; ++entry) {
    prefetch_rows(a, b, entry, array);
    const Index start = b.offsets[a.indices[entry]];
    const Index length = b.offsets[a.indices[entry] + 1] - start;
    const From* __restrict from = array + start;
    const auto make = term(entry);
    if (start + length + Step <= b.entries) [[likely]] {
      for (Index i = 0; i < Step; ++i) to[i] = make(from[i]);
      for (Index done = Step; done < length; done += Step) {
        for (Index i = 0; i < Step; ++i) to[done + i] = make(from[done + i]);
      }
    } else {
      std::transform(from, from + length, to, make);
    }
    to += length;
  }
}

}  // namespace ricci::sparse
