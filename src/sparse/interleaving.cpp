#include "sparse/interleaving.hpp"

#include <array>
#include <numeric>

#include "core/rounding.hpp"
#include "sparse/kernels/kernels.hpp"
#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/rows.hpp"
#include "sparse/tuples.hpp"

namespace ricci::sparse {
namespace {

/// Each step of a merge waits for the one before, so this many pieces are merged at once.
constexpr Index streams = 4;
/// Ends each list of keys.
constexpr Key sentinel = Key{1} << (key_bits - 1);
/// Keys that are made at once, whatever the length of their row.
constexpr Index key_step = 8;
constexpr double interleaving_cycles = 6;

/// Moves a cut forward by about `count` entries, which are the least of those before `end`. Equal
/// entries stay together. `order(i, j)` compares an entry of the first list with one of the second.
template <class Order>
Piece advanced(Piece cut, const Piece& end, Index count, const Order& order) {
  const Index taken =
      bisect(std::max<Index>(0, count - (end.b - cut.b)), std::min(count, end.a - cut.a),
             [&](Index i) { return order(cut.a + i, cut.b + count - i - 1) <= 0; });
  cut.a += taken;
  cut.b += count - taken;
  if (taken > 0 && cut.b < end.b && order(cut.a - 1, cut.b) == 0) ++cut.b;
  return cut;
}

/// The keys of two compressed patterns.
template <class I>
struct RowKeys {
  Piece cut(Index entries) const {
    const auto before = [&](Index row) { return Index{a.offsets[row]} + b.offsets[row]; };
    const Index row = bisect(1, a.count, [&](Index r) { return before(r) <= entries; }) - 1;
    return advanced({a.offsets[row], b.offsets[row], row}, {a.offsets[row + 1], b.offsets[row + 1]},
                    entries - before(row),
                    [&](Index i, Index j) { return a.indices[i] <=> b.indices[j]; });
  }

  /// It may write `key_step` keys too many.
  void fill(bool second, const Piece* piece, Key* __restrict keys) const {
    const Rows<I> rows = second ? b : a;
    const Index end = second ? piece[1].b : piece[1].a;
    const auto* indices = reinterpret_cast<const std::make_unsigned_t<I>*>(rows.indices);
    const Key row_step = Key{1} << bits_for(rows.width);
    const bool may_overrun = end + key_step <= rows.entries;
    Index entry = second ? piece[0].b : piece[0].a;
    Key base = 0;
    for (const I* next = rows.offsets + piece[0].row + 1; entry < end; ++next, base += row_step) {
      const Index length = std::clamp<Index>(*next, entry, end) - entry;
      const auto make = [=](Index i) { keys[i] = base + indices[entry + i]; };
      if (may_overrun) [[likely]] {
        prefetch_beyond(indices + entry, Interleaving::most_entries * sizeof(I));
        for (Index i = 0; i < key_step; ++i) make(i);
        for (Index done = key_step; done < length; done += key_step) {
          for (Index i = 0; i < key_step; ++i) make(done + i);
        }
      } else {
        for (Index i = 0; i < length; ++i) make(i);
      }
      keys += length;
      entry += length;
    }
  }

  Rows<I> a;
  Rows<I> b;
};

struct TupleKeys {
  Piece cut(Index entries) const {
    const auto key = [](const Tuples& tuples, Index position) {
      Key packed = 0;
      tuples.pack(position, 1, tuples.axes.size(), &packed);
      return packed;
    };
    return advanced({}, {a.count, b.count}, entries,
                    [&](Index i, Index j) { return key(a, i) <=> key(b, j); });
  }

  void fill(bool second, const Piece* piece, Key* keys) const {
    if (second) return b.pack(piece[0].b, piece[1].b - piece[0].b, b.axes.size(), keys);
    a.pack(piece[0].a, piece[1].a - piece[0].a, a.axes.size(), keys);
  }

  Tuples a;
  Tuples b;
};

/// Where a merge stands in an array of keys, and where its two sentinels are.
struct Stream {
  Index steps_left() const { return std::max(a_end - a, b_end - b); }

  /// A target is written at each step until its key is taken, so there is no branch.
  void step(const Key* keys, std::uint16_t* targets, Index position) {
    const Key left = keys[a];
    const Key right = keys[b];
    targets[a] = targets[b] = static_cast<std::uint16_t>(position);
    // Written with <=, the two comparisons would be compiled into one branch.
    a += left < right + 1 ? 1 : 0;
    b += right < left + 1 ? 1 : 0;
  }

  Index a = 0;
  Index b = 0;
  Index a_end = 0;
  Index b_end = 0;
};

void merge_streams(std::array<Stream, streams> all, Index count, const Key* keys,
                   std::uint16_t* targets) {
  Index position = 0;
  while (count == streams) {
    Index steps = all[0].steps_left();
    for (const Stream& stream : all) steps = std::min(steps, stream.steps_left());
    if (steps == 0) break;
    auto [first, second, third, fourth] = all;
    for (const Index end = position + steps; position < end; ++position) {
      first.step(keys, targets, position);
      second.step(keys, targets, position);
      third.step(keys, targets, position);
      fourth.step(keys, targets, position);
    }
    all = {first, second, third, fourth};
  }
  for (Stream stream : std::span(all.data(), static_cast<std::size_t>(count))) {
    Index own = position;
    while (stream.steps_left() > 0) stream.step(keys, targets, own++);
    stream.step(keys, targets, own);
  }
}

template <class Keys>
Interleaving interleave_keys(const Keys& source, const Piece& end, Job& job) {
  const Index total = end.a + end.b;
  const Index size = std::max<Index>(job.scaled(Interleaving::most_entries - 1), 2);
  const Index count = divide_up(total, size);
  Interleaving result;
  result.pieces.resize(static_cast<std::size_t>(count + 1));
  result.targets = job.allocate<std::uint16_t>(total + (2 * count));
  Piece* pieces = result.pieces.data();
  constexpr double cut_cycles = 300;
  job.for_ranges(count - 1, cut_cycles, [&](Index i, Index last) {
    while (i++ < last) pieces[i] = source.cut(i * size);
  });
  pieces[count] = end;
  for (Index i = 0; i < count; ++i) {
    if (pieces[i].a > pieces[i + 1].a || pieces[i].b > pieces[i + 1].b) {
      throw Error("the entries of a wrapped tensor are no longer sorted; wrap it again");
    }
  }

  const double group_cycles = interleaving_cycles * static_cast<double>(streams * size);
  job.for_ranges(divide_up(count, streams), group_cycles, [&](Index group, Index last) {
    Key keys[(streams * (Interleaving::most_entries + 2)) + key_step];
    for (; group < last; ++group) {
      const Index first = group * streams;
      const Index members = std::min(streams, count - first);
      std::uint16_t* targets = result.a_targets(first);
      std::array<Stream, streams> all;
      for (Index i = 0; i < members; ++i) {
        Stream& stream = all.data()[i];
        stream.a = result.a_targets(first + i) - targets;
        stream.b = result.b_targets(first + i) - targets;
        stream.a_end = stream.b - 1;
        stream.b_end = result.a_targets(first + i + 1) - targets - 1;
        source.fill(false, pieces + first + i, keys + stream.a);
        source.fill(true, pieces + first + i, keys + stream.b);
        keys[stream.a_end] = keys[stream.b_end] = sentinel;
      }
      merge_streams(all, members, keys, targets);
    }
  });
  for (Index i = 0; i < count; ++i)
    pieces[i + 1].united = pieces[i].united + result.b_targets(i)[-1];
  return result;
}

/// For indices too long for a key: both patterns' entries, numbered together.
TupleKeys numbered_keys(const TupleKeys& keys, std::span<const Index> extents, Job& job) {
  const Index total = keys.a.count + keys.b.count;
  SmallVector<Storage> joined;
  SmallVector<ArrayView> lists;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const ArrayView first = keys.a.axes[axis].view(keys.a.count);
    const Index bytes = first.byte_stride;
    joined.push_back(job.allocate(total, bytes));
    copy_elements(first.data, bytes, joined.back().get(), bytes, first.size, bytes);
    copy_elements(keys.b.axes[axis].list.get(), bytes,
                  byte_at(joined.back().get(), first.size * bytes), bytes, keys.b.count, bytes);
    lists.push_back({joined.back().get(), first.dtype, total});
  }
  const Array<Index> numbers = number_tuples(lists, total, extents, Format::coo, job).positions;
  const std::shared_ptr<const void> second(numbers, numbers.get() + keys.a.count);
  return {{{{numbers, true, bits_for(total)}}, keys.a.count},
          {{{second, true, bits_for(total)}}, keys.b.count}};
}

}  // namespace

bool fits_keys(const SparsePattern& pattern) {
  int bits = 0;
  for (const Index extent : pattern.extents) bits += bits_for(extent);
  return bits < key_bits;
}

Interleaving interleave(const SparsePattern& a, const SparsePattern& b, Job& job) {
  if (a.is_compressed()) {
    const Piece end = {a.entries, b.entries, a.extents[a.outer_axis()]};
    return visit_index(a.wide, [&]<class I>(std::type_identity<I>) {
      return interleave_keys(RowKeys<I>{Rows<I>(a), Rows<I>(b)}, end, job);
    });
  }
  SmallVector<Index> axes(a.extents.size());
  std::iota(axes.begin(), axes.end(), 0);
  const TupleKeys keys = {tuples_of(a, axes, job), tuples_of(b, axes, job)};
  return interleave_keys(fits_keys(a) ? keys : numbered_keys(keys, a.extents, job),
                         {a.entries, b.entries}, job);
}

}  // namespace ricci::sparse
