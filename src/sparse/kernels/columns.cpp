// The columns of a sparse product's rows, in order.

#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/kernels/columns.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "sparse/kernels/network-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::sparse::HWY_NAMESPACE {
namespace {

/// One row of a `SortCall`.
struct LightRow {
  const std::uint32_t* columns;
  Index count;
  int position_bits;
  std::uint32_t* distinct;
  std::int8_t* codes;
};

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

/// For each mask of eight lanes, the numbers of those that it keeps.
constexpr auto kept_lanes = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned mask = 0; mask < table.size(); ++mask) {
    for (unsigned rest = mask, i = 0; rest != 0; rest &= rest - 1) {
      table[mask][i++] = static_cast<std::uint8_t>(std::countr_zero(rest));
    }
  }
  return table;
}();

/// Moves the kept lanes to the front. Without AVX-512, Highway 1.0 does that by a table which GCC
/// copies to the stack for every call.
template <class Tag>
HWY_INLINE hn::Vec<Tag> compress(Tag tag, hn::Vec<Tag> v, hn::Mask<Tag> keep) {
  if constexpr (HWY_TARGET == HWY_AVX3) {
    return hn::Compress(v, keep);
  } else {
    std::uint8_t mask[8];
    hn::StoreMaskBits(tag, keep, mask);
    const auto lanes = hn::LoadU(hn::Rebind<std::uint8_t, Tag>(), kept_lanes[mask[0]].data());
    return hn::TableLookupLanes(v, hn::IndicesFromVec(tag, hn::PromoteTo(tag, lanes)));
  }
}

template <unsigned N>
HWY_INLINE Index sort_terms(const LightRow& row) {
  using Net = Network<N>;
  using Vec = typename Net::Vec;
  const typename Net::Tag tag;
  Vec keys[Net::vectors];
  RICCI_UNROLL
  for (unsigned i = 0; i < Net::vectors; ++i) {
    const Vec columns = hn::LoadU(tag, row.columns + (i * Net::lanes));
    keys[i] = Net::padded(hn::ShiftLeftSame(columns, row.position_bits) | Net::positions(i), i,
                          row.count);
  }
  Net::sort(keys);

  const Vec one = hn::Set(tag, 1);
  const auto rotation =
      hn::IndicesFromVec(tag, (Net::positions(0) - one) & hn::Set(tag, Net::lanes - 1));
  const hn::RebindToSigned<typename Net::Tag> signed_tag;
  const hn::Rebind<std::int8_t, typename Net::Tag> byte_tag;
  Vec carried = hn::Set(tag, ~std::uint32_t{0});
  std::size_t found = 0;
  RICCI_UNROLL
  for (unsigned i = 0; i < Net::vectors; ++i) {
    const Vec columns = hn::ShiftRightSame(keys[i], row.position_bits);
    const Vec rotated = hn::TableLookupLanes(columns, rotation);
    const Vec before = hn::IfThenElse(hn::FirstN(tag, 1), carried, rotated);
    carried = rotated;
    const auto fresh = hn::AndNot(columns == before, Net::among(i, row.count));
    hn::StoreU(compress(tag, columns, fresh), tag, row.distinct + found);
    found += hn::CountTrue(tag, fresh);
    const Vec distance =
        (keys[i] & hn::Set(tag, (1U << row.position_bits) - 1)) - Net::positions(i);
    const Vec code = (distance + distance) | hn::IfThenElseZero(fresh, one);
    hn::StoreU(hn::DemoteTo(byte_tag, hn::BitCast(signed_tag, code)), byte_tag,
               row.codes + (i * Net::lanes));
  }
  return static_cast<Index>(found);
}

HWY_INLINE Index sort_row(const LightRow& row) {
  if (row.count <= 8) return sort_terms<8>(row);
  if (row.count <= 16) return sort_terms<16>(row);
  return row.count <= 32 ? sort_terms<32>(row) : sort_terms<most_sorted_keys>(row);
}

template <unsigned N>
HWY_INLINE void sort_in_place(std::uint32_t* list, Index count) {
  using Net = Network<N>;
  const typename Net::Tag tag;
  typename Net::Vec keys[Net::vectors];
  RICCI_UNROLL
  for (unsigned i = 0; i < Net::vectors; ++i) {
    keys[i] = Net::padded(hn::LoadU(tag, list + (i * Net::lanes)), i, count);
  }
  Net::sort(keys);
  RICCI_UNROLL
  for (unsigned i = 0; i < Net::vectors; ++i) hn::StoreU(keys[i], tag, list + (i * Net::lanes));
}

/// The list has room for `most_sorted_keys`.
void sort_few(std::uint32_t* list, Index count) {
  if (count <= 16) return sort_in_place<16>(list, count);
  sort_in_place<most_sorted_keys>(list, count);
}

#else

void sort_few(std::uint32_t* list, Index count) { std::sort(list, list + count); }

Index sort_row(const LightRow& row) {
  std::uint32_t keys[most_sorted_keys];
  for (std::uint32_t i = 0; i < row.count; ++i) keys[i] = (row.columns[i] << row.position_bits) | i;
  sort_few(keys, row.count);
  Index found = 0;
  for (Index i = 0; i < row.count; ++i) {
    const std::uint32_t column = keys[i] >> row.position_bits;
    const Index fresh = i == 0 || column != row.distinct[found - 1] ? 1 : 0;
    row.distinct[found] = column;
    found += fresh;
    row.codes[i] =
        static_cast<std::int8_t>((2 * (keys[i] - (column << row.position_bits) - i)) + fresh);
  }
  return found;
}

#endif

Index sort_rows(const SortCall& erased) {
  const SortCall call = erased;
  const Index origin = call.starts[0];
  Index found = 0;
  for (Index row = 0; row < call.rows; ++row) {
    const Index begin = call.starts[row] - origin;
    const Index length = sort_row({call.columns + begin, call.starts[row + 1] - call.starts[row],
                                   call.position_bits, call.distinct + found, call.codes + begin});
    if (call.wide) {
      static_cast<std::int64_t*>(call.lengths)[row] = length;
    } else {
      static_cast<std::int32_t*>(call.lengths)[row] = static_cast<std::int32_t>(length);
    }
    found += length;
  }
  return found;
}

/// Fills one level of a `ColumnSet`. Words that were zero are noted on the stack and listed later:
/// a store whose address waited for a word would hold up the load of the next.
class Level {
 public:
  static constexpr Index room = 256;

  HWY_INLINE Level(std::uint64_t* words, std::uint32_t* touched, std::uint32_t* notes)
      : words_(words), touched_(touched), notes_(notes) {}

  template <class Member>
  HWY_INLINE void insert(const Member* members, Index count) {
    while (noted_ + count > room) [[unlikely]] {
      const Index part = room - noted_;
      note(members, part);
      members += part;
      count -= part;
      flush();
    }
    note(members, count);
  }

  /// Returns how many words have been touched.
  HWY_INLINE Index flush() {
    Index i = 0;
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
    const hn::ScalableTag<std::uint32_t> tag;
    constexpr auto lanes = static_cast<Index>(hn::MaxLanes(tag));
    for (hn::StoreU(hn::Set(tag, none), tag, notes_ + noted_); i < noted_; i += lanes) {
      const auto words = hn::LoadU(tag, notes_ + i);
      const auto fresh = words != hn::Set(tag, none);
      hn::StoreU(compress(tag, words, fresh), tag, touched_ + count_);
      count_ += static_cast<Index>(hn::CountTrue(tag, fresh));
    }
#endif
    for (; i < noted_; count_ += notes_[i++] != none ? 1 : 0) touched_[count_] = notes_[i];
    noted_ = 0;
    return count_;
  }

 private:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  static HWY_INLINE Mask mask_of(const Mask& mask) { return mask; }
  static HWY_INLINE Mask mask_of(std::uint64_t number) {
    return {std::uint64_t{1} << (number % word_bits), number / word_bits};
  }

  template <class Member>
  HWY_INLINE void note(const Member* members, Index count) {
    for (Index i = 0; i < count; ++i) {
      const Mask mask = mask_of(members[i]);
      const std::uint64_t old = words_[mask.word];
      words_[mask.word] = old | mask.bits;
      notes_[noted_ + i] = static_cast<std::uint32_t>(mask.word) | (old != 0 ? none : 0);
    }
    noted_ += count;
  }

  std::uint64_t* words_;
  std::uint32_t* touched_;
  std::uint32_t* notes_;
  Index noted_ = 0;
  Index count_ = 0;
};

/// Returns how many words it has touched.
template <class I>
Index unite_rows(const SetCall& call) {
  const auto* picks = static_cast<const I*>(call.picks);
  const Index count = call.count;
  std::uint32_t notes[Level::room + most_sorted_keys];
  Level level(call.set.words, call.set.touched, notes);
  if (const Mask* masks = call.masks) {
    const auto* spans = static_cast<const I*>(call.spans);
    for (Index pick = 0; pick < count; ++pick) {
      const I* span = spans + (2 * Index{picks[pick]});
      level.insert(masks + span[0], span[1] - span[0]);
    }
    return level.flush();
  }
  constexpr Index ahead = 8;
  const auto* offsets = static_cast<const I*>(call.offsets);
  const auto* indices = static_cast<const std::make_unsigned_t<I>*>(call.indices);
  const Index prefetched = call.readable - (2 * ahead);
  for (Index pick = 0; pick < count; ++pick) {
    if (pick < prefetched) {
      __builtin_prefetch(offsets + picks[pick + (2 * ahead)]);
      __builtin_prefetch(indices + offsets[picks[pick + ahead]]);
    }
    const I* span = offsets + picks[pick];
    level.insert(indices + span[0], span[1] - span[0]);
  }
  return level.flush();
}

/// Writes the `size` members of a set, in order, and empties it. Its touched words are put in
/// order by the next level, as members of that.
template <class Number>
void drain(const ColumnSet& set, Index touched, Number* out, Index size) {
  if (touched <= most_sorted_keys) {
    sort_few(set.touched, touched);
  } else {
    const Index own = ColumnSet::level_words(set.width);
    const ColumnSet above = {set.words + own, set.touched + own, (set.width / word_bits) + 1};
    std::uint32_t notes[Level::room + most_sorted_keys];
    Level level(above.words, above.touched, notes);
    level.insert(set.touched, touched);
    drain(above, level.flush(), set.touched, touched);
  }
  // Writing a few members too many spares most words a loop of their own length.
  constexpr int step = 4;
  std::uint64_t* words = set.words;
  const std::uint32_t* list = set.touched;
  const Number* end = out + size;
  for (Index i = 0; i < touched; ++i) {
    std::uint64_t bits = std::exchange(words[list[i]], 0);
    const std::uint64_t base = std::uint64_t{list[i]} * word_bits;
    Number* next = out + std::popcount(bits);
    if (end - next < step) {
      for (; out < next; bits &= bits - 1)
        *out++ = static_cast<Number>(base + std::countr_zero(bits));
      continue;
    }
    do {
      RICCI_UNROLL
      for (int k = 0; k < step; ++k, bits &= bits - 1)
        *out++ = static_cast<Number>(base + std::countr_zero(bits));
    } while (out < next);
    out = next;
  }
}

template <class I>
Index count_columns(const SetCall& call) {
  const Index touched = unite_rows<I>(call);
  std::uint64_t* words = call.set.words;
  Index count = 0;
  for (Index i = 0; i < touched; ++i)
    count += std::popcount(std::exchange(words[call.set.touched[i]], 0));
  return count;
}

template <class I>
void list_columns(const SetCall& call, void* columns, Index count) {
  drain(call.set, unite_rows<I>(call), static_cast<std::make_unsigned_t<I>*>(columns), count);
}

ColumnKernels columns_for(bool wide) {
  if (wide) return {sort_rows, count_columns<std::int64_t>, list_columns<std::int64_t>};
  return {sort_rows, count_columns<std::int32_t>, list_columns<std::int32_t>};
}

}  // namespace
}  // namespace ricci::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ricci::sparse {

ColumnKernels column_kernels(Isa isa, bool wide) { return RICCI_FOR_ISA(isa, columns_for)(wide); }

}  // namespace ricci::sparse
#endif
