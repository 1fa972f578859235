#include "sparse/steps/join.hpp"

#include <numeric>
#include <utility>

#include "sparse/steps/keys.hpp"

namespace ricci::mixed {
namespace {

/// Cycles to list one pair.
constexpr double pairing_cycles = 8;

/// Terms by key: those of key `k` are `member(start(k))` up to `member(start(k + 1))`, in order.
class Buckets {
 public:
  /// The rows of a compressed matrix are buckets as they are.
  explicit Buckets(Column offsets) : starts_(std::move(offsets)) {}

  Buckets(const sparse::Array<Index>& keys, Index count, Index extent, sparse::Job& job)
      : members_(job.allocate<Index>(count)) {
    const sparse::Array<Index> starts = job.allocate<Index>(extent + 1);
    std::fill_n(starts.get(), extent + 1, 0);
    for (Index t = 0; t < count; ++t) ++starts[keys[t]];
    std::partial_sum(starts.get(), starts.get() + extent + 1, starts.get());
    for (Index t = count; t-- > 0;) members_[--starts[keys[t]]] = t;
    starts_.data = starts;
  }

  Index start(Index key) const { return starts_.stored(key); }
  Index member(Index position) const { return members_ ? members_[position] : position; }

 private:
  Column starts_;
  sparse::Array<Index> members_;
};

}  // namespace

Terms join(const Terms& terms, const Factor& factor, Run& run) {
  sparse::Job& job = run.job();
  const Terms others = terms_of(factor);
  const Labels shared = common(others.order, terms.order);
  const bool by_rows = factor.is_compressed_by(shared);
  const Index limit = table_limit(terms.count + others.count, job);
  const Keys keys = by_rows ? Keys(shared, run) : Keys(shared, {&terms, &others}, limit, run);
  const Buckets buckets = by_rows ? Buckets(others.columns[0])
                                  : Buckets(keys.of(others), others.count, keys.extent(), job);
  const sparse::Array<Index> own_keys = keys.of(terms);

  // The pairs of each term follow each other, as the entries of a row do.
  const sparse::Array<Index> offsets = job.allocate<Index>(terms.count + 1);
  double pairs = 0;
  for (Index t = 0; t < terms.count; ++t) {
    offsets[t + 1] = buckets.start(own_keys[t] + 1) - buckets.start(own_keys[t]);
    pairs += static_cast<double>(offsets[t + 1]);
  }
  job.check_room(pairs * 2 * sizeof(Index));
  offsets[0] = 0;
  std::partial_sum(offsets.get(), offsets.get() + terms.count + 1, offsets.get());

  Terms joined{offsets[terms.count], {}, united(terms.order, others.order), nullptr, {}};
  if (joined.count == 0) return joined;
  const sparse::Array<Index> left =
      list_of({0, terms.count, 0, Column::Kind::compressed, true, offsets}, joined.count, job);
  const sparse::Array<Index> right = job.allocate<Index>(joined.count);
  job.for_ranges(joined.count, pairing_cycles, [&](Index first, Index end) {
    for (Index t = first; t < end; ++t) {
      right[t] = buckets.member(buckets.start(own_keys[left[t]]) + t - offsets[left[t]]);
    }
  });

  if (joined.count == terms.count && shared.size() == others.order.size()) {
    joined = terms;
  } else {
    for (const Column& column : terms.columns) {
      joined.columns.push_back(pick(column, terms.count, left, joined.count, job));
    }
  }
  int deepest = 0;
  for (const Column& column : others.columns) {
    if (has(shared, column.label)) {
      deepest = std::max(deepest, terms.find(column.label)->depth);
      continue;
    }
    Column picked = pick(column, others.count, right, joined.count, job);
    // The column of the entries comes last.
    if (column.label != factor.entry) {
      picked.depth =
          static_cast<int>(std::ranges::find(joined.order, column.label) - joined.order.begin());
      deepest = std::max(deepest, picked.depth);
    } else {
      picked.depth = deepest;
    }
    joined.columns.push_back(std::move(picked));
  }
  return joined;
}

}  // namespace ricci::mixed
