// The copies that write past the cache. Only whole cache lines can go that way, so the ends of the
// target's runs are stored as usual.

#if defined(RICCI_STREAMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_STREAMS_INL
#undef RICCI_STREAMS_INL
#else
#define RICCI_STREAMS_INL
#endif

#include "cpu/kernels/moves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

inline void stream_runs(const CopyCall& shared) {
  const CopyCall call = shared;
  const Index bytes = call.element_bytes;
  for (const Move outer : call.outer) {
    for (std::size_t r = 0; r < call.rows.size(); ++r) {
      if (r + ends_lead < call.rows.size())
        fetch_ends(call.to + outer.to + call.rows[r + ends_lead].to, bytes);
      const std::byte* from = call.from + outer.from + call.rows[r].from;
      std::byte* to = call.to + outer.to + call.rows[r].to;
      const Index head = std::min(gap_to_line(to), bytes);
      const Index tail = bytes - ((bytes - head) % line_bytes);
      copy_bytes(from, to, head);
      for (Index i = head; i < tail;) {
        const Index stop = std::min(tail, i + (Prefetch::group * line_bytes));
        call.prefetch->advance(stop - i);
        for (; i < stop; i += vector_bytes) Words::stream(to + i, Words::load(from + i));
      }
      copy_bytes(from + tail, to + tail, bytes - tail);
    }
  }
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

// A streamed transposition goes through the lanes in narrow strips, and through all rows for each.
// The source is then read in a few long streams, which the hardware follows, while the lines of the
// target may leave in any order.

/// How far ahead each stream is prefetched. Near its end, the stream that follows it takes over.
inline constexpr Index stream_lead_bytes = 256;

/// One strip, `Lines` cache lines wide. With a `Spare` line the rows may differ in alignment.
template <class T, Index Lines, Index Spare>
HWY_NOINLINE void stream_squares(const CopyCall& call, const std::byte* from, std::byte* to,
                                 const Move* lanes, const Move* next_lanes) {
  using S = Vectors<T>;
  constexpr Index side = S::lanes;
  constexpr Index squares = line_bytes / vector_bytes;
  constexpr Index bytes = sizeof(T);
  const std::span<const Move> rows = call.rows;
  Prefetch& prefetch = *call.prefetch;
  const Index row_count = std::ssize(rows);
  const Index lead = std::min(row_count, stream_lead_bytes / bytes);
  for (Index next_row = 0; next_row < row_count; next_row += side) {
    const Index r = std::min(next_row, row_count - side);
    prefetch.advance(side * Lines * line_bytes);
    typename S::Vec staged[side][(Lines + Spare) * squares];
    RICCI_UNROLL
    for (Index q = 0; q < (Lines + Spare) * squares; ++q) {
      typename S::Vec v[side];
      RICCI_UNROLL
      for (Index i = 0; i < side; ++i)
        v[i] = S::load(from + (r * bytes) + lanes[(q * side) + i].from);
      transpose_square<S>(v);
      RICCI_UNROLL
      for (Index i = 0; i < side; ++i) staged[i][q] = v[i];
    }
    // A step takes one vector from each stream, so the streams take turns to be prefetched.
    const bool wraps = r + lead >= row_count;
    const Move* const coming = (wraps ? next_lanes : lanes) + (Spare * squares * side) +
                               (Lines * (next_row % (squares * side)));
    const std::byte* const ahead = from + ((r + lead - (wraps ? row_count : 0)) * bytes);
    RICCI_UNROLL
    for (Index i = 0; i < Lines * side; ++i) __builtin_prefetch(ahead + coming[i].from, 0, 2);
    RICCI_UNROLL
    for (Index i = 0; i < side; ++i) {
      std::byte* const row = to + rows[r + i].to;
      const Index gap = Spare * gap_to_line(row);
      const std::byte* const values = reinterpret_cast<const std::byte*>(staged[i]) + gap;
      RICCI_UNROLL
      for (Index q = 0; q < Lines * line_bytes; q += vector_bytes) {
        S::stream(row + gap + q, S::load(values + q));
      }
    }
  }
}

/// How many rows at a time follow each other in the target, without a gap.
template <class T>
Index adjoining_rows(const CopyCall& call) {
  const Index row_bytes = std::ssize(call.lanes) * Index{sizeof(T)};
  Index count = 1;
  while (count < std::ssize(call.rows) && call.rows[count].to == count * row_bytes) ++count;
  return count;
}

/// The last lanes of a row fill a line together with the `head` first ones of the row that adjoins
/// it, which lie one element further on in the source. So these lines are a strip like any other.
template <class T>
void stream_seams(const CopyCall& call, const std::byte* from, std::byte* to, Index head,
                  Index adjoining) {
  constexpr Index bytes = sizeof(T);
  constexpr Index per_line = line_bytes / bytes;
  const Index count = std::ssize(call.lanes);
  const Index tail = count - (per_line - head);
  Move seam[per_line];
  Move next_seam[per_line];
  for (Index i = 0, l = tail; i < per_line; ++i, ++l) {
    seam[i].from = l < count ? call.lanes[l].from : call.lanes[l - count].from + bytes;
    next_seam[i].from = seam[i].from + (adjoining * bytes);
  }
  const auto through_cache = [&](Index r, Index l, Index end) {
    for (; l < end; ++l) {
      std::memcpy(to + call.rows[r].to + (l * bytes), from + (r * bytes) + call.lanes[l].from,
                  bytes);
    }
  };
  CopyCall part = call;
  for (Index r = 0; r < std::ssize(call.rows); r += adjoining) {
    part.rows = call.rows.subspan(r, adjoining - 1);
    through_cache(r, 0, head);
    stream_squares<T, 1, 0>(part, from + (r * bytes), to + (tail * bytes), seam, next_seam);
    through_cache(r + adjoining - 1, tail, count);
  }
}

/// One entry of `outer`.
template <class T, Index Spare>
void stream_matrix(const CopyCall& call, const Move& outer) {
  constexpr Index bytes = sizeof(T);
  constexpr Index per_line = line_bytes / bytes;
  const auto through_cache = [&](Index first, Index last) {
    CopyCall part = call;
    part.to += first * bytes;
    part.outer = {&outer, 1};
    part.lanes = call.lanes.subspan(first, last - first);
    transpose_any<T>(part);
  };
  const std::byte* const from = call.from + outer.from;
  std::byte* const to = call.to + outer.to;
  const Move* const lanes = call.lanes.data();
  const Index last = std::ssize(call.lanes) - ((2 + Spare) * per_line);
  Index l = Spare == 0 ? gap_to_line(to) / bytes : 0;
  const Index adjoining = l > 0 ? adjoining_rows<T>(call) : 0;
  const bool has_seams = adjoining > Vectors<T>::lanes;
  has_seams ? stream_seams<T>(call, from, to, l, adjoining)
            : through_cache(0, Spare == 0 ? l : per_line);
  for (; l <= last; l += 2 * per_line) {
    stream_squares<T, 2, Spare>(call, from, to + (l * bytes), lanes + l,
                                lanes + std::min(l + (2 * per_line), last));
  }
  if (l <= last + per_line) {
    stream_squares<T, 1, Spare>(call, from, to + (l * bytes), lanes + l, lanes + l);
    l += per_line;
  }
  if (!has_seams) through_cache(l, std::ssize(call.lanes));
}

template <class T>
void stream_transpose_as(const CopyCall& call) {
  const bool alike =
      std::ranges::all_of(call.rows, [](Move row) { return row.to % line_bytes == 0; });
  for (const Move& outer : call.outer) {
    const bool aligns = alike && gap_to_line(call.to + outer.to) % sizeof(T) == 0;
    aligns ? stream_matrix<T, 0>(call, outer) : stream_matrix<T, 1>(call, outer);
  }
}

/// Gathers so many whole lines of one row.
HWY_INLINE void stream_row(const std::byte* from, std::byte* to, const Move* lanes, Index lines,
                           const std::byte* ahead, const Move* coming) {
  constexpr Index per_line = line_bytes / piece_bytes;
  const hn::Full128<std::uint32_t> tag;
  for (Index l = 0; l < lines * per_line; l += per_line) {
    __builtin_prefetch(ahead + coming[l].from, 0, 2);
    hn::Vec128<std::uint32_t> v[per_line];
    RICCI_UNROLL
    for (Index i = 0; i < per_line; ++i) {
      v[i] = hn::LoadU(tag, reinterpret_cast<const std::uint32_t*>(from + lanes[l + i].from));
    }
    RICCI_UNROLL
    for (Index i = 0; i < per_line; ++i) {
      hn::Stream(v[i], tag, reinterpret_cast<std::uint32_t*>(to + ((l + i) * piece_bytes)));
    }
  }
}

/// Lanes of `piece_bytes`, of which several may make up an element.
inline void stream_pieces(const CopyCall& shared) {
  constexpr Index per_line = line_bytes / piece_bytes;
  constexpr Index streams = 8;
  const CopyCall call = shared;
  const Move* const lanes = call.lanes.data();
  const Index count = std::ssize(call.lanes);
  const Index row_count = std::ssize(call.rows);
  const Index element_bytes = call.rows[1].from;
  const Index strip = std::max(4 * per_line, streams * element_bytes / piece_bytes);
  const Index lead = std::min(row_count, (stream_lead_bytes + element_bytes - 1) / element_bytes);
  for (const Move outer : call.outer) {
    for (Index first = 0; first < count; first += strip) {
      for (Index r = 0; r < row_count; ++r) {
        const std::byte* const from = call.from + outer.from + call.rows[r].from;
        std::byte* const to = call.to + outer.to + call.rows[r].to;
        const auto through_cache = [&](Index l, Index end) {
          for (; l < end; ++l)
            std::memcpy(to + (l * piece_bytes), from + lanes[l].from, piece_bytes);
        };
        const Index gap = gap_to_line(to);
        const Index head = gap % piece_bytes == 0 ? gap / piece_bytes : count;
        if (first == 0) through_cache(0, head);
        const Index l = first + head;
        if (l >= count) continue;
        const Index lines = std::min(strip, count - l) / per_line;
        const Index end = l + (lines * per_line);
        const bool wraps = r + lead >= row_count;
        call.prefetch->advance(lines * line_bytes);
        // The lanes of a line take turns to be prefetched, since each may be a stream of its own.
        stream_row(from, to + (l * piece_bytes), lanes + l, lines,
                   from + ((lead - (wraps ? row_count : 0)) * element_bytes),
                   lanes + l + (r % per_line) + (wraps ? std::min(strip, count - end) : 0));
        if (end < l + strip) through_cache(end, count);
      }
    }
  }
}

inline void stream_transpose(const CopyCall& call) {
  if (call.element_bytes == piece_bytes) return stream_pieces(call);
  call.element_bytes == 4 ? stream_transpose_as<std::uint32_t>(call)
                          : stream_transpose_as<std::uint64_t>(call);
}

#else
inline constexpr CopyKernel stream_transpose = nullptr;
#endif

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
