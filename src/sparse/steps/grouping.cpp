#include "sparse/steps/grouping.hpp"

#include <utility>

#include "sparse/steps/keys.hpp"

namespace ricci::mixed {
namespace {

/// Cycles to compare a term with its neighbour in one label, and to look its key up.
constexpr double compare_cycles = 2;
constexpr double lookup_cycles = 4;

/// The distinct tuples, in sorted order, and which of them each term has.
struct Groups {
  Index count = 0;
  SmallVector<Column, 6> tuples;
  Column entry;
};

/// Calls `visit(term, value)` for the first term of each value of a compressed column.
template <class Visit>
void for_used_values(const Column& column, Visit visit) {
  for (Index value = 0; value < column.extent; ++value) {
    if (column.stored(value + 1) > column.stored(value)) visit(column.stored(value), value);
  }
}

/// The groups of terms that agree in the first `depth` labels of their order.
Groups runs_of(const Terms& terms, std::size_t depth, Run& run) {
  sparse::Job& job = run.job();
  const Column& first = *terms.find(terms.order[0]);
  Groups groups;
  sparse::Array<Index> starts;
  if (first.kind == Column::Kind::compressed) {
    starts = job.allocate<Index>(std::min(first.extent, terms.count) + 1);
    const sparse::Array<Index> values = job.allocate<Index>(std::min(first.extent, terms.count));
    for_used_values(first, [&](Index term, Index value) {
      starts[groups.count] = term;
      values[groups.count++] = value;
    });
    groups.tuples.push_back({first.label, first.extent, 0, Column::Kind::listed, true, values});
  } else {
    const auto changes = job.allocate<std::uint8_t>(terms.count);
    const double cycles = compare_cycles * static_cast<double>(depth);
    job.for_ranges(terms.count, cycles, [&](Index begin, Index end) {
      std::uint8_t* flags = changes.get();
      std::fill(flags + begin, flags + end, 0);
      for (std::size_t i = 0; i < depth; ++i) {
        const Column& column = *terms.find(terms.order[i]);
        sparse::visit_index(column.wide, [&]<class I>(std::type_identity<I>) {
          const I* values = static_cast<const I*>(column.data.get());
          for (Index t = std::max<Index>(begin, 1); t < end; ++t) {
            flags[t] |= values[t] != values[t - 1] ? 1 : 0;
          }
        });
      }
    });
    changes[0] = 1;
    groups.count = std::count(changes.get(), changes.get() + terms.count, 1);
    starts = job.allocate<Index>(groups.count + 1);
    for (Index t = 0, next = 0; t < terms.count; next += changes[t++]) starts[next] = t;
    for (std::size_t i = 0; i < depth; ++i) {
      groups.tuples.push_back(
          pick(*terms.find(terms.order[i]), terms.count, starts, groups.count, job));
    }
  }
  starts[groups.count] = terms.count;
  groups.entry = {0, 0, static_cast<int>(depth) - 1, Column::Kind::compressed, true, starts};
  // As narrow as the indices, so that the two can be read as a compressed matrix.
  if (!terms.find(terms.order.back())->wide && terms.pattern != nullptr) {
    const auto narrow = job.allocate<std::int32_t>(groups.count + 1);
    std::copy_n(starts.get(), groups.count + 1, narrow.get());
    groups.entry.data = narrow;
    groups.entry.wide = false;
  }
  return groups;
}

/// The groups of terms that agree in any labels.
Groups classes_of(const Terms& terms, const Labels& labels, Run& run) {
  sparse::Job& job = run.job();
  const Keys keys(labels, {&terms}, table_limit(terms.count, job), run);
  const sparse::Array<Index> entries = keys.of(terms);
  const sparse::Array<Index> table = job.allocate<Index>(keys.extent());
  std::fill_n(table.get(), keys.extent(), 0);
  for (Index t = 0; t < terms.count; ++t) table[entries[t]] = 1;

  Groups groups;
  const sparse::Array<Index> used = job.allocate<Index>(std::min(keys.extent(), terms.count) + 1);
  for (Index key = 0; key < keys.extent(); ++key) {
    used[groups.count] = key;
    groups.count += std::exchange(table[key], groups.count);
  }
  job.for_ranges(terms.count, lookup_cycles, [&](Index first, Index end) {
    for (Index t = first; t < end; ++t) entries[t] = table[entries[t]];
  });
  keys.decode({0, keys.extent(), 0, Column::Kind::listed, true, used}, groups.count, groups.tuples);
  groups.entry = {0, 0, 0, Column::Kind::listed, true, entries};
  for (const int label : labels) {
    groups.entry.depth = std::max(groups.entry.depth, terms.find(label)->depth);
  }
  return groups;
}

}  // namespace

Factor group(Terms& terms, const Labels& kept, Run& run) {
  const Labels labels = common(kept, terms.order);
  const Labels block = without(kept, labels);
  if (labels.empty()) return run.allocate(block);
  const bool keeps_all = labels.size() == terms.order.size();
  if (run.may_pad && !keeps_all && run.volume(labels) <= static_cast<double>(terms.count)) {
    run.padded = true;
    return run.allocate(united(labels, block));
  }

  Groups groups;
  if (keeps_all) {
    groups.count = terms.count;
    groups.entry.depth = static_cast<int>(labels.size()) - 1;
    for (const int label : terms.order) groups.tuples.push_back(*terms.find(label));
  } else {
    groups = terms.is_sorted_by(labels) ? runs_of(terms, labels.size(), run)
                                        : classes_of(terms, labels, run);
    if (static_cast<double>(groups.count) == run.volume(labels)) {
      return run.allocate(united(labels, block));
    }
  }
  groups.entry.label = run.add_label(groups.count);
  groups.entry.extent = groups.count;

  Factor result = run.allocate(united({groups.entry.label}, block));
  result.entry = groups.entry.label;
  if (keeps_all && terms.pattern != nullptr) {
    result.pattern = terms.pattern;
    result.axes = terms.axes;
  } else {
    result.pattern = pattern_of(groups.tuples, groups.count, run.job());
    for (const Column& column : groups.tuples) result.axes.push_back(column.label);
  }
  terms.columns.push_back(std::move(groups.entry));
  return result;
}

}  // namespace ricci::mixed
