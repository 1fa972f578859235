#include "sparse/ordering.hpp"

#include <fmt/format.h>

#include "sparse/checks.hpp"
#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/record_sort.hpp"

namespace ricci::sparse {
namespace {

constexpr double reassembly_cycles = 2;

template <class Body>
void for_segments(const Ordering& ordering, Job& job, const Body& body) {
  const int workers = job.workers(reassembly_cycles * static_cast<double>(ordering.tuples));
  job.run(std::ssize(ordering.segments) - 1, workers, [&](Index i, int /*worker*/) {
    const Ordering::Segment* segment = ordering.segments.data() + i;
    visit_index(ordering.wide, [&]<class I>(std::type_identity<I>) {
      body(i, segment[0], segment[1], static_cast<I*>(ordering.firsts.get()),
           static_cast<I*>(ordering.repeats.get()));
    });
  });
}

/// All but the pattern.
Ordering ordering_of(const SortedRecords& sorted, Index tuples, Job& job) {
  Ordering ordering;
  ordering.tuples = tuples;
  ordering.wide = job.needs_wide(tuples);
  const Index bytes = ordering.wide ? 8 : 4;
  ordering.firsts = job.allocate(sorted.entries, bytes);
  ordering.repeats = job.allocate(tuples - sorted.entries, 2 * bytes);
  ordering.segments.reserve(sorted.buckets.size() + 1);
  for (const Bucket& bucket : sorted.buckets) {
    ordering.segments.push_back({bucket.first_entry, bucket.begin - bucket.first_entry});
  }
  ordering.segments.push_back({sorted.entries, tuples - sorted.entries});
  for_segments(ordering, job, [&]<class I>(Index i, auto begin, auto end, I* firsts, I* repeats) {
    const Key* record = sorted.record(sorted.buckets.data()[i].begin);
    for (Index entry = begin.first_entry; entry < end.first_entry; ++entry, record += 2) {
      firsts[entry] = static_cast<I>(record[1]);
    }
    for (Index repeat = begin.first_repeat; repeat < end.first_repeat; ++repeat, record += 2) {
      repeats[2 * repeat] = static_cast<I>(begin.first_entry + static_cast<Index>(record[0]));
      repeats[(2 * repeat) + 1] = static_cast<I>(record[1]);
    }
  });
  return ordering;
}

/// Tuples that sort alike and fit a key: runs of axes give way to the numbers of their tuples.
Tuples shortened(Tuples tuples, Job& job) {
  tuples.sorted_axes = 0;
  for (std::size_t first = 0; tuples.bits() > key_bits;) {
    if (first == tuples.axes.size()) {
      throw Error(fmt::format("{} entries are too many to sort with such extents", tuples.count));
    }
    Tuples run;
    run.count = tuples.count;
    std::size_t last = first;
    while (last < tuples.axes.size() && run.bits() + tuples.axes[last].bits <= key_bits) {
      run.axes.push_back(tuples.axes[last++]);
    }
    if (run.bits() <= bits_for(tuples.count)) {
      ++first;
      continue;
    }
    const Ordering ordering = ordering_of(sort_positions(run, job), run.count, job);
    const int bits = bits_for(ordering.segments.back().first_entry);
    tuples.axes[first] = {entries_of(ordering, job), true, bits};
    std::move(tuples.axes.begin() + last, tuples.axes.end(), tuples.axes.begin() + first + 1);
    tuples.axes.resize(tuples.axes.size() - (last - first - 1));
    first = 0;
  }
  return tuples;
}

/// A csc pattern is made as the csr pattern of the transpose.
class Frame {
 public:
  Frame(Tuples& tuples, const PatternRequest& request)
      : request_(request), extents_(request.extents) {
    if (choose_format(request.format, request.extents, 0) != Format::csc) return;
    std::swap(tuples.axes[0], tuples.axes[1]);
    std::swap(extents_[0], extents_[1]);
  }

  bool compresses(Index entries) const {
    return choose_format(request_.format, request_.extents, entries) != Format::coo;
  }
  NewPattern allocate(bool compressed, Index entries, Job& job) const {
    return {compressed ? Format::csr : Format::coo, extents_, entries, request_.wide, job};
  }
  SharedPattern finish(const SharedPattern& pattern) const {
    return request_.format == Format::csc ? flipped(*pattern) : pattern;
  }

 private:
  PatternRequest request_;
  SmallVector<Index> extents_;
};

/// For tuples whose keys were not made of their own indices.
SharedPattern gather_pattern(const Tuples& tuples, const Ordering& ordering, const Frame& frame,
                             Job& job) {
  const Index entries = ordering.segments.back().first_entry;
  const NewPattern pattern = frame.allocate(false, entries, job);
  const DType dtype = pattern.finish()->index_dtype();
  const Index bytes = size_of(dtype);
  for (std::size_t axis = 0; axis < tuples.axes.size(); ++axis) {
    const auto list = plain_list(tuples.axes[axis].view(tuples.count), dtype, job);
    for_segments(ordering, job, [&](Index, auto begin, auto end, auto* firsts, auto*) {
      gather_elements(list.get(), firsts + begin.first_entry,
                      pattern.coordinates<std::byte>(axis) + (begin.first_entry * bytes),
                      end.first_entry - begin.first_entry, bytes);
    });
  }
  return recompressed(pattern.finish(), frame.compresses(entries), job);
}

}  // namespace

Ordering order_tuples(Tuples tuples, const PatternRequest& request, Job& job) {
  const Frame frame(tuples, request);
  const SortedRecords sorted = sort_positions(shortened(tuples, job), job);
  Ordering ordering = ordering_of(sorted, tuples.count, job);
  if (tuples.bits() > key_bits) {
    ordering.pattern = frame.finish(gather_pattern(tuples, ordering, frame, job));
  } else {
    const NewPattern pattern =
        frame.allocate(frame.compresses(sorted.entries), sorted.entries, job);
    ordering.pattern = frame.finish(unpack_records(sorted, tuples, pattern, nullptr, 0, job));
  }
  return ordering;
}

SparseTensor assemble_tuples(Tuples tuples, const void* values, DType dtype,
                             const PatternRequest& request, Job& job) {
  if (tuples.bits() > key_bits) {
    return reassemble(order_tuples(std::move(tuples), request, job), values, dtype, job);
  }
  const Frame frame(tuples, request);
  const SortedRecords sorted = sort_values(tuples, values, dtype, job);
  const NewPattern pattern = frame.allocate(frame.compresses(sorted.entries), sorted.entries, job);
  const Storage sums = job.allocate(sorted.entries, size_of(dtype));
  return {frame.finish(unpack_records(sorted, tuples, pattern, sums.get(), size_of(dtype), job)),
          dtype, sums};
}

SparseTensor reassemble(const Ordering& ordering, const void* values, DType dtype, Job& job) {
  const Storage result = job.allocate(ordering.pattern->entries, size_of(dtype));
  for_segments(ordering, job, [&](Index, auto begin, auto end, auto* firsts, auto* repeats) {
    gather_elements(values, firsts + begin.first_entry,
                    byte_at(result.get(), begin.first_entry * size_of(dtype)),
                    end.first_entry - begin.first_entry, size_of(dtype));
    visit_value(dtype, [&]<class T>(std::type_identity<T>) {
      const auto* terms = static_cast<const T*>(values);
      auto* sums = static_cast<T*>(result.get());
      for (Index i = begin.first_repeat; i < end.first_repeat; ++i) {
        sums[repeats[2 * i]] += terms[repeats[(2 * i) + 1]];
      }
    });
  });
  return {ordering.pattern, dtype, result};
}

Array<Index> entries_of(const Ordering& ordering, Job& job) {
  Array<Index> entries = job.allocate<Index>(ordering.tuples);
  for_segments(ordering, job, [&](Index, auto begin, auto end, auto* firsts, auto* repeats) {
    Index* target = entries.get();
    for (Index entry = begin.first_entry; entry < end.first_entry; ++entry) {
      target[firsts[entry]] = entry;
    }
    for (Index i = begin.first_repeat; i < end.first_repeat; ++i) {
      target[repeats[(2 * i) + 1]] = repeats[2 * i];
    }
  });
  return entries;
}

SparseTensor assemble(std::span<const ArrayView> coordinates, const ArrayView& values,
                      std::span<const Index> extents, Format format, Job& job) {
  check_list(values, "values");
  const DType dtype = stored_dtype(values.dtype);
  check_value_list(values, dtype);
  Tuples tuples = checked_tuples(coordinates, values.size, extents, job);
  return assemble_tuples(std::move(tuples), plain_list(values, dtype, job).get(), dtype,
                         {extents, format}, job);
}

Numbering number_tuples(std::span<const ArrayView> coordinates, Index count,
                        std::span<const Index> extents, Format format, Job& job) {
  const Ordering ordering =
      order_tuples(checked_tuples(coordinates, count, extents, job), {extents, format}, job);
  return {ordering.pattern, entries_of(ordering, job)};
}

}  // namespace ricci::sparse
