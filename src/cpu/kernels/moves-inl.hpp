// The copies that move whole vectors: runs, every second element, and transpositions.

#if defined(RICCI_MOVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_MOVES_INL
#undef RICCI_MOVES_INL
#else
#define RICCI_MOVES_INL
#endif

#include <algorithm>

#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

using Words = Vectors<std::uint32_t>;
inline constexpr Index vector_bytes = sizeof(Words::Vec);

HWY_INLINE void copy_bytes(const std::byte* from, std::byte* to, Index bytes) {
  if (bytes >= vector_bytes) {
    // The last vector overlaps the one before it.
    const Index last = bytes - vector_bytes;
    for (Index i = 0; i < last; i += vector_bytes) Words::store(to + i, Words::load(from + i));
    Words::store(to + last, Words::load(from + last));
  } else if (bytes % 4 != 0) {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
  } else if (bytes > 0) {
    const Part<std::uint32_t> part(bytes / 4);
    part.store(to, part.load(from));
  }
}

inline void runs(const CopyCall& shared) {
  const CopyCall call = shared;
  for (const Move outer : call.outer) {
    for (const Move row : call.rows) {
      copy_bytes(call.from + outer.from + row.from, call.to + outer.to + row.to,
                 call.element_bytes);
      call.prefetch->advance(call.element_bytes);
    }
  }
}

template <class T>
void halve_as(const CopyCall& shared) {
  using S = Vectors<T>;
  constexpr Index bytes = sizeof(T);
  const CopyCall call = shared;
  const Index last = (call.count * bytes) - vector_bytes;
  for (const Move outer : call.outer) {
    for (const Move row : call.rows) {
      const std::byte* const from = call.from + outer.from + row.from;
      std::byte* const to = call.to + outer.to + row.to;
      for (Index i = 0; i < last; i += vector_bytes) {
        S::store(to + i, S::evens(S::load(from + (2 * i)), S::load(from + (2 * i) + vector_bytes)));
      }
      // The last vector starts an element early, so as to read nothing past the last lane.
      const std::byte* const end = from + (2 * last) - bytes;
      S::store(to + last, S::odds(S::load(end), S::load(end + vector_bytes)));
      call.prefetch->advance(last + vector_bytes);
    }
  }
}

inline void halve(const CopyCall& call) {
  call.element_bytes == 4 ? halve_as<std::uint32_t>(call) : halve_as<std::uint64_t>(call);
}

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
/// Transposes the squares that `Side` vectors form in each of their pieces of `piece_bytes`.
template <class S, int Side>
HWY_INLINE void transpose_pieces(typename S::Vec* v) {
  const typename S::Tag tag;
  RICCI_UNROLL
  for (int round = 1; round < Side; round *= 2) {
    typename S::Vec next[Side];
    RICCI_UNROLL
    for (int i = 0; i < Side / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(tag, v[i], v[i + (Side / 2)]);
      next[(2 * i) + 1] = hn::InterleaveUpper(tag, v[i], v[i + (Side / 2)]);
    }
    RICCI_UNROLL
    for (int i = 0; i < Side; ++i) v[i] = next[i];
  }
}
#endif

#if HWY_TARGET == HWY_AVX2
/// Transposes a square of vectors. Few shuffles cross the halves of a vector here, so each quarter
/// is transposed where it lies, and then two quarters change places.
template <class S>
HWY_INLINE void transpose_square(typename S::Vec (&v)[S::lanes]) {
  constexpr int half = S::lanes / 2;
  const typename S::Tag tag;
  transpose_pieces<S, half>(v);
  transpose_pieces<S, half>(v + half);
  RICCI_UNROLL
  for (int i = 0; i < half; ++i) {
    const typename S::Vec lower = hn::ConcatLowerLower(tag, v[half + i], v[i]);
    v[half + i] = hn::ConcatUpperUpper(tag, v[half + i], v[i]);
    v[i] = lower;
  }
}
#else
/// Transposes a square of vectors. Each round sends the low bit of the lane index to the top of the
/// vector index, and the low bit of the vector index to the top of the lane index.
template <class S>
HWY_INLINE void transpose_square(typename S::Vec (&v)[S::lanes]) {
  RICCI_UNROLL
  for (int round = 1; round < S::lanes; round *= 2) {
    typename S::Vec next[S::lanes];
    RICCI_UNROLL
    for (int i = 0; i < S::lanes / 2; ++i) {
      next[i] = S::evens(v[2 * i], v[(2 * i) + 1]);
      next[i + (S::lanes / 2)] = S::odds(v[2 * i], v[(2 * i) + 1]);
    }
    RICCI_UNROLL
    for (int i = 0; i < S::lanes; ++i) v[i] = next[i];
  }
}
#endif

/// The rows from `first_row` up to `end_row`, of all lanes. With `Whole`, both sides are at least
/// one square long. The last square along each then overlaps the one before it, and no move needs a
/// mask.
template <class T, bool Whole>
HWY_INLINE void transpose_band(const CopyCall& call, const Move& outer, Index first_row,
                               Index end_row) {
  using S = Vectors<T>;
  constexpr Index side = S::lanes;
  constexpr Index bytes = sizeof(T);
  const Index row_count = std::ssize(call.rows);
  const Index lane_count = std::ssize(call.lanes);
  for (Index next_lane = 0; next_lane < lane_count; next_lane += side) {
    const Index l = Whole ? std::min(next_lane, lane_count - side) : next_lane;
    const Index width = Whole ? side : std::min(side, lane_count - l);
    const Part<T> lanes(width);
    const std::byte* sources[side];
    RICCI_UNROLL
    for (Index i = 0; i < side; ++i) {
      sources[i] = call.from + outer.from + call.lanes[l + std::min(i, width - 1)].from;
    }
    std::byte* target = call.to + outer.to + (l * bytes);
    for (Index next_row = first_row; next_row < end_row; next_row += side) {
      const Index r = Whole ? std::min(next_row, row_count - side) : next_row;
      const Index height = Whole ? side : std::min(side, row_count - r);
      const Part<T> rows(height);
      typename S::Vec v[side];
      RICCI_UNROLL
      for (Index i = 0; i < side; ++i) {
        v[i] = Whole ? S::load(sources[i] + (r * bytes)) : rows.load(sources[i] + (r * bytes));
      }
      call.prefetch->advance(width * height * bytes);
      transpose_square<S>(v);
      RICCI_UNROLL
      for (Index i = 0; i < side; ++i) {
        if (Whole) S::store(target + call.rows[r + i].to, v[i]);
        if (!Whole && i < height) lanes.store(target + call.rows[r + i].to, v[i]);
      }
    }
  }
}

template <class T, bool Whole>
void transpose_as(const CopyCall& shared) {
  const CopyCall call = shared;
  const Index row_count = std::ssize(call.rows);
  // Rows that share a few sets of level 1 would evict each other's half-written lines.
  const bool crowded =
      vector_bytes < line_bytes && (call.rows[1].to - call.rows[0].to) % crowding_bytes == 0;
  const Index band = crowded ? l1_ways : row_count;
  for (const Move outer : call.outer) {
    for (Index first = 0; first < row_count; first += band) {
      transpose_band<T, Whole>(call, outer, first, std::min(row_count, first + band));
    }
  }
}

template <class T>
void transpose_any(const CopyCall& call) {
  // AVX-512's masks are free, and a store that overlaps would straddle two cache lines.
  const bool whole =
      HWY_TARGET != HWY_AVX3 && std::min(call.rows.size(), call.lanes.size()) >= Vectors<T>::lanes;
  whole ? transpose_as<T, true>(call) : transpose_as<T, false>(call);
}

inline void transpose(const CopyCall& call) {
  call.element_bytes == 4 ? transpose_any<std::uint32_t>(call) : transpose_any<std::uint64_t>(call);
}

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
