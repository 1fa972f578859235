#include "sparse/record_sort.hpp"

#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/memory.hpp"
#include "sparse/lists.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {
namespace {

/// Records in a bucket, which stays in level 1 for the most part.
constexpr Index bucket_records = 2048;
/// More buckets than this would be more streams of stores than the caches can serve.
constexpr Index most_buckets = 1024;
/// Buckets are runs of bins, which are so much finer that uneven keys still give even buckets.
constexpr int bins_per_bucket_bits = 4;
constexpr int most_digit_bits = 11;
/// Each part of the input needs tallies of its own, so they are few, but short enough for a
/// monitor.
constexpr Index part_records = Index{1} << 21;
constexpr Index key_piece = 256;
constexpr double dealing_cycles = 5;
constexpr double sorting_cycles = 15;
constexpr double unpacking_cycles = 3;

template <Index Words>
struct Record {
  Key key;
  Key payload[Words - 1];
};

/// Adds each repeat's payload to that of the distinct record that its key numbers.
using Fold = void (*)(Key* distinct, const Key* repeats, Index count);

template <class T>
void fold_repeats(Key* distinct, const Key* repeats, Index count) {
  constexpr Index words = sizeof(T) > sizeof(Key) ? 3 : 2;
  for (Index i = 0; i < count; ++i) {
    std::byte* sum = byte_at(distinct + (repeats[i * words] * words), sizeof(Key));
    cpu::write(sum, cpu::read<T>(sum) + cpu::read<T>(byte_at(repeats + (i * words), sizeof(Key))));
  }
}

/// Sorts by `(key >> shift) - base`, which has `bits` bits. Returns the array with the result.
/// Counting notes each record's digit and its rank among that digit's, so that no move waits for
/// a counter.
template <Index Words>
Record<Words>* radix_sort(Record<Words>* from, Record<Words>* to, Key* notes, Index count,
                          int shift, Key base, int bits) {
  const int widest = std::clamp(bits_for(count) - 1, 2, most_digit_bits);
  const int passes = (bits + widest - 1) / widest;
  const int digit_bits = (bits + passes - 1) / passes;
  const Key digits = Key{1} << digit_bits;
  const Key origin = base << shift;
  constexpr Key one_rank = Key{1} << most_digit_bits;
  Key counters[one_rank];
  for (int pass = 0; pass < passes; ++pass, shift += digit_bits) {
    std::iota(counters, counters + digits, 0);
#pragma GCC unroll 4
    for (Index i = 0; i < count; ++i) {
      Key& counter = counters[((from[i].key - origin) >> shift) & (digits - 1)];
      notes[i] = std::exchange(counter, counter + one_rank);
    }
    Key start = 0;
    for (Key digit = 0; digit < digits; ++digit)
      start += std::exchange(counters[digit], start) / one_rank;
#pragma GCC unroll 4
    for (Index i = 0; i < count; ++i)
      to[counters[notes[i] % one_rank] + (notes[i] / one_rank)] = from[i];
    std::swap(from, to);
  }
  return from;
}

/// The lowest `sorted_bits` of the keys are in order already. The spare room has one more word for
/// each record.
template <Index Words>
void sort_bucket(Bucket& bucket, Key* words, Key* spare_words, int sorted_bits, Fold fold) {
  auto* records = reinterpret_cast<Record<Words>*>(words) + bucket.begin;
  auto* spare = reinterpret_cast<Record<Words>*>(spare_words);
  const Index count = bucket.end - bucket.begin;
  const Record<Words>* sorted = records;
  if (!std::ranges::is_sorted(records, records + count, {}, &Record<Words>::key)) {
    const Key base = bucket.lowest >> sorted_bits;
    const auto bits = static_cast<int>(std::bit_width((bucket.highest >> sorted_bits) - base));
    sorted = radix_sort(records, spare, spare_words + (count * Words), count, sorted_bits, base,
                        std::max(bits, 1));
  }
  // Each record goes to both lists, and one of them keeps it: a branch would be unpredictable.
  Index distinct = 0;
  Key previous = ~sorted[0].key;
  for (Index i = 0; i < count; ++i) {
    const Record<Words> record = sorted[i];
    records[distinct] = record;
    spare[i - distinct] = record;
    spare[i - distinct].key = static_cast<Key>(distinct - 1);
    distinct += record.key != previous ? 1 : 0;
    previous = record.key;
  }
  bucket.distinct = distinct;
  if (fold != nullptr) return fold(words + (bucket.begin * Words), spare_words, count - distinct);
  std::copy_n(spare, count - distinct, records + distinct);
}

/// Deals records into buckets. Each part of the input has its own stretch of each bucket.
class Dealer {
 public:
  Dealer(const Tuples& tuples, Job& job)
      : tuples_(tuples),
        job_(job),
        cycles_(dealing_cycles * static_cast<double>(tuples.count)),
        parts_(job.workers(cycles_) * (1 + (tuples.count / job.workers(cycles_) / part_records))),
        target_(std::max(job.scaled(bucket_records), tuples.count / most_buckets)) {
    const int bin_bits = bits_for(1 + (tuples.count / target_)) + bins_per_bucket_bits;
    shift_ = std::max(tuples.bits() - bin_bits, 0);
    bins_ = Index{1} << (tuples.bits() - shift_);
  }

  std::vector<Bucket> choose_buckets() {
    const Array<Index> tallies = tally_bins();
    std::vector<Bucket> buckets;
    buckets.reserve(static_cast<std::size_t>((2 * tuples_.count / target_) + 1));
    bucket_of_.resize(static_cast<std::size_t>(bins_));
    for (Index bin = 0, dealt = 0; bin < bins_; ++bin) {
      Index size = 0;
      for (Index part = 0; part < parts_; ++part) size += tallies[(part * bins_) + bin];
      if (size == 0) continue;
      const Key lowest = static_cast<Key>(bin) << shift_;
      if (buckets.empty() || dealt + size - buckets.back().begin > target_) {
        buckets.push_back({.begin = dealt, .lowest = lowest});
      }
      buckets.back().end = dealt += size;
      buckets.back().highest = lowest | ((Key{1} << shift_) - 1);
      bucket_of_.data()[bin] = static_cast<std::uint16_t>(buckets.size() - 1);
    }
    // Each part's cursors fill cache lines of their own.
    row_ = static_cast<Index>(round_up(buckets.size() + 1, Allocator::alignment / sizeof(Index)));
    cursors_ = job_.allocate<Index>((parts_ + 1) * row_);
    for (std::size_t i = 0; i < buckets.size(); ++i) cursors_.get()[i] = buckets[i].begin;
    std::fill(&cursors_[std::ssize(buckets)], &cursors_[row_], 0);
    for (Index part = 0; part < parts_; ++part) {
      Index* next = std::copy_n(&cursors_[part * row_], row_, &cursors_[(part + 1) * row_]) - row_;
      for (Index bin = 0; bin < bins_; ++bin) {
        next[bucket_of_.data()[bin]] += tallies[(part * bins_) + bin];
      }
    }
    return buckets;
  }

  /// `Bytes` of 0 makes positions the payloads.
  template <Index Bytes>
  void deal(const void* values, Key* words) {
    constexpr Index stride = Bytes > 8 ? 3 : 2;
    for_pieces(tuples_.axes.size(), [&](Index part, Index begin, Index length, const Key* keys) {
      Index* cursors = &cursors_[part * row_];
      const std::uint16_t* bucket_of = bucket_of_.data();
      const int shift = shift_;
      const void* source = values;
      Key* target = words;
      Index places[key_piece];
      for (Index i = 0; i < length; ++i) places[i] = cursors[bucket_of[keys[i] >> shift]]++;
      for (Index i = 0; i < length; ++i) {
        Key record[stride] = {keys[i], Bytes == 0 ? static_cast<Key>(begin + i) : 0};
        if constexpr (Bytes > 0)
          std::memcpy(record + 1, byte_at(source, (begin + i) * Bytes), Bytes);
        std::copy_n(record, stride, target + (places[i] * stride));
      }
    });
  }

 private:
  template <class Body>
  void for_pieces(std::size_t rank, const Body& body) {
    job_.run(parts_, job_.workers(cycles_), [&](Index part, int /*worker*/) {
      Key keys[key_piece];
      const Index end = Job::share(tuples_.count, part + 1, parts_);
      for (Index i = Job::share(tuples_.count, part, parts_); i < end; i += key_piece) {
        const Index length = std::min(key_piece, end - i);
        tuples_.pack(i, length, rank, keys);
        body(part, i, length, keys);
      }
    });
  }

  Array<Index> tally_bins() {
    Array<Index> tallies = job_.allocate<Index>(parts_ * bins_);
    std::fill_n(tallies.get(), parts_ * bins_, 0);
    std::size_t rank = 0;
    while (tuples_.bits(rank) > shift_) ++rank;
    const int shift = shift_ - tuples_.bits(rank);
    for_pieces(rank, [&, shift](Index part, Index /*begin*/, Index length, const Key* keys) {
      Index* tally = &tallies[part * bins_];
      for (Index i = 0; i < length; ++i) ++tally[keys[i] >> shift];
    });
    return tallies;
  }

  const Tuples& tuples_;
  Job& job_;
  double cycles_;
  Index parts_;
  Index target_;
  int shift_;
  Index bins_;
  std::vector<std::uint16_t> bucket_of_;
  Index row_ = 0;
  Array<Index> cursors_;
};

SortedRecords sort_records(const Tuples& tuples, const void* values, Index value_bytes, Fold fold,
                           Job& job) {
  SortedRecords sorted;
  if (tuples.count == 0) return sorted;
  sorted.stride = value_bytes > 8 ? 3 : 2;
  sorted.words = job.allocate<Key>(tuples.count * sorted.stride);
  Dealer dealer(tuples, job);
  sorted.buckets = dealer.choose_buckets();
  switch (value_bytes) {
    case 0: dealer.deal<0>(values, sorted.words.get()); break;
    case 4: dealer.deal<4>(values, sorted.words.get()); break;
    case 8: dealer.deal<8>(values, sorted.words.get()); break;
    default: dealer.deal<16>(values, sorted.words.get());
  }

  Index largest = 0;
  for (const Bucket& bucket : sorted.buckets)
    largest = std::max(largest, bucket.end - bucket.begin);
  const int workers = job.workers(sorting_cycles * static_cast<double>(tuples.count));
  const bool by_worker = largest * workers <= tuples.count;
  const Array<Key> spare =
      job.allocate<Key>((by_worker ? largest * workers : tuples.count) * (sorted.stride + 1));
  const int sorted_bits =
      std::min(tuples.bits(tuples.axes.size() - tuples.sorted_axes), key_bits - 1);
  job.run(std::ssize(sorted.buckets), workers, [&](Index i, int worker) {
    Bucket& bucket = sorted.buckets.data()[i];
    Key* room = &spare[(by_worker ? largest * worker : bucket.begin) * (sorted.stride + 1)];
    const auto sort = sorted.stride == 2 ? sort_bucket<2> : sort_bucket<3>;
    sort(bucket, sorted.words.get(), room, sorted_bits, fold);
  });
  for (Bucket& bucket : sorted.buckets) {
    bucket.first_entry = sorted.entries;
    sorted.entries += bucket.distinct;
  }
  return sorted;
}

template <class I>
void unpack_bucket(const SortedRecords& sorted, const Bucket& bucket, const Tuples& tuples,
                   const NewPattern& pattern) {
  const Key* keys = sorted.record(bucket.begin);
  const Index stride = sorted.stride;
  const Index first = bucket.first_entry;
  const Index count = bucket.distinct;
  for (std::size_t axis = 0; axis < tuples.axes.size(); ++axis) {
    const int shift = tuples.bits(axis + 1) % key_bits;  // At 64, the mask is empty.
    const Key mask = (Key{1} << tuples.axes[axis].bits) - 1;
    const auto index = [=](Index i) { return static_cast<I>((keys[i * stride] >> shift) & mask); };
    if (I* list = pattern.coordinates<I>(axis)) {
      for (Index i = 0; i < count; ++i) list[first + i] = index(i);
      continue;
    }
    const Bucket* before = first == 0 ? nullptr : &bucket - 1;
    const Index previous =
        before == nullptr ? -1 : index(before->begin + before->distinct - 1 - bucket.begin);
    const bool is_last = &bucket == &sorted.buckets.back();
    write_offsets(pattern.offsets<I>(), previous,
                  is_last ? pattern.finish()->extents[0] : index(count - 1), first, first + count,
                  [=](Index entry) { return index(entry - first); });
  }
}

}  // namespace

SortedRecords sort_values(const Tuples& tuples, const void* values, DType dtype, Job& job) {
  const Fold fold =
      visit_value(dtype, []<class T>(std::type_identity<T>) -> Fold { return fold_repeats<T>; });
  return sort_records(tuples, values, size_of(dtype), fold, job);
}

SortedRecords sort_positions(const Tuples& tuples, Job& job) {
  return sort_records(tuples, nullptr, 0, nullptr, job);
}

SharedPattern unpack_records(const SortedRecords& sorted, const Tuples& tuples,
                             const NewPattern& pattern, void* values, Index value_bytes, Job& job) {
  SharedPattern result = pattern.finish();
  if (sorted.buckets.empty() && result->is_compressed()) {
    const Index bytes = (result->extents[0] + 1) * size_of(result->index_dtype());
    std::memset(pattern.offsets<std::byte>(), 0, static_cast<std::size_t>(bytes));
  }
  const int workers = job.workers(unpacking_cycles * static_cast<double>(sorted.entries));
  job.run(std::ssize(sorted.buckets), workers, [&](Index i, int /*worker*/) {
    const Bucket& bucket = sorted.buckets.data()[i];
    const auto unpack = pattern.wide() ? unpack_bucket<std::int64_t> : unpack_bucket<std::int32_t>;
    unpack(sorted, bucket, tuples, pattern);
    if (values == nullptr) return;
    copy_elements(sorted.record(bucket.begin) + 1, sorted.stride * Index{sizeof(Key)},
                  byte_at(values, bucket.first_entry * value_bytes), value_bytes, bucket.distinct,
                  value_bytes);
  });
  return result;
}

}  // namespace ricci::sparse
