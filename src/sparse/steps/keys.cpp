#include "sparse/steps/keys.hpp"

#include <utility>
#include <vector>

#include "sparse/operations.hpp"

namespace ricci::mixed {
namespace {

/// A table is cheaper than a sort while it has at most this many slots for each term, or few.
constexpr Index slots_per_term = 8;
constexpr Index few_slots = 4096;

/// Cycles to add one label to a key, and to take one from it.
constexpr double encode_cycles = 2;
constexpr double decode_cycles = 20;

}  // namespace

Index table_limit(Index terms, const sparse::Job& job) {
  return (slots_per_term * terms) + job.scaled(few_slots);
}

Keys::Keys(const Labels& labels, std::initializer_list<const Terms*> lists, Index limit, Run& run)
    : labels_(labels), lists_(lists), run_(run) {
  if (run.volume(labels) <= static_cast<double>(limit)) {
    for (const int label : labels) extent_ *= run.extent(label);
    return;
  }
  sparse::Job& job = run.job();
  Index total = 0;
  for (const Terms* terms : lists) total += terms->count;
  std::vector<sparse::Array<Index>> joined;
  std::vector<sparse::ArrayView> views;
  joined.reserve(labels.size());
  views.reserve(labels.size());
  for (const int label : labels) {
    Index* next = joined.emplace_back(job.allocate<Index>(total)).get();
    views.emplace_back(next, total);
    for (const Terms* terms : lists) {
      const Column& column = *terms->find(label);
      for_batches(terms->count, encode_cycles, job, [&](Index first, Index count) {
        column.read(first, count, 1, false, next + first);
      });
      next += terms->count;
    }
  }
  sparse::Numbering numbering =
      sparse::number_tuples(views, total, run.extents_of(labels), Format::coo, job);
  tuples_ = std::move(numbering.pattern);
  numbers_ = std::move(numbering.positions);
  extent_ = tuples_->entries;
}

Keys::Keys(const Labels& labels, Run& run) : labels_(labels), run_(run) {
  for (const int label : labels) extent_ *= run.extent(label);
}

sparse::Array<Index> Keys::of(const Terms& terms) const {
  if (tuples_ != nullptr) {
    Index before = 0;
    for (std::size_t i = 0; lists_[i] != &terms; ++i) before += lists_[i]->count;
    return {numbers_, numbers_.get() + before};
  }
  sparse::Array<Index> keys = run_.job().allocate<Index>(terms.count);
  const double cycles = encode_cycles * static_cast<double>(labels_.size() + 1);
  for_batches(terms.count, cycles, run_.job(), [&](Index first, Index count) {
    std::fill_n(keys.get() + first, count, 0);
    Index stride = extent_;
    for (const int label : labels_) {
      stride /= run_.extent(label);
      terms.find(label)->read(first, count, stride, true, keys.get() + first);
    }
  });
  return keys;
}

void Keys::decode(const Column& keys, Index count, SmallVector<Column, 6>& columns) const {
  sparse::Job& job = run_.job();
  if (is_one_label()) {
    columns.push_back(keys);
    columns.back().label = labels_[0];
    return;
  }
  const sparse::Array<Index> listed = list_of(keys, count, job);
  Index stride = extent_;
  for (std::size_t axis = 0; axis < labels_.size(); ++axis) {
    Column column{labels_[axis], run_.extent(labels_[axis]), 0, Column::Kind::listed};
    if (tuples_ != nullptr) {
      column.wide = tuples_->wide;
      column.data = tuples_->coordinates[axis];
      columns.push_back(pick(column, extent_, listed, count, job));
      continue;
    }
    stride /= column.extent;
    const sparse::Array<Index> values = job.allocate<Index>(count);
    job.for_ranges(count, decode_cycles, [&](Index first, Index end) {
      for (Index t = first; t < end; ++t) values[t] = listed[t] / stride % column.extent;
    });
    column.data = values;
    columns.push_back(std::move(column));
  }
}

}  // namespace ricci::mixed
