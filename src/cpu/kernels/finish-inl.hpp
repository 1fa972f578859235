// The way from a tile's sums into D.
//
// Complex numbers stay interleaved, and a complex tile is a real one with twice the rows: one sums
// re(x) * y and the next im(x) * y. They are joined only here, so that the inner loops hold nothing
// but multiply-adds, and conjugating either operand is a choice of signs.

#if defined(RICCI_FINISH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_FINISH_INL
#undef RICCI_FINISH_INL
#else
#define RICCI_FINISH_INL
#endif

#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

/// A part of a cache line that goes past the cache is several times slower than an ordinary store.
template <Index Bytes>
inline constexpr bool streams_whole_lines = Bytes % line_bytes == 0;

/// By whether X and Y are conjugated: the signs of re(x) re(y) and re(x) im(y), and then those of
/// im(x) im(y) and im(x) re(y). Each pair is repeated to fill `piece_bytes`.
template <class T>
alignas(4 * sizeof(T)) inline constexpr T join_signs[2][2][2][4] = {
    {{{1, 1, 1, 1}, {-1, 1, -1, 1}}, {{1, -1, 1, -1}, {1, 1, 1, 1}}},
    {{{1, 1, 1, 1}, {1, -1, 1, -1}}, {{1, -1, 1, -1}, {-1, -1, -1, -1}}}};

/// `Parts` is 1 for real numbers and 2 for complex ones.
template <class T, int Parts>
class Finish {
  using S = Vectors<T>;
  using Vec = typename S::Vec;

 public:
  HWY_INLINE explicit Finish(const Factors& factors)
      : factors_(factors),
        accumulates_(factors.accumulates),
        scales_(factors.scales),
        cached_(factors.streams ? 0 : 1) {
    if constexpr (Parts == 1) {
      constants_[0] = S::splat(read<T>(factors.alpha.data()));
    } else {
      const auto& signs = join_signs<T>[factors.conjugate_x][factors.conjugate_y];
      constants_[0] = S::repeat_piece(signs[0]);
      constants_[1] = S::repeat_piece(signs[1]);
      real_x_ = factors.real_x;
    }
  }

  /// The product from its `Parts` sums.
  HWY_INLINE Vec join(const Vec* sums) const {
    if constexpr (Parts == 1) {
      return sums[0];
    } else {
      return real_x_ ? first_signed(sums) : join_signed(sums);
    }
  }

  HWY_INLINE Vec join_signed(const Vec* sums) const {
    return S::multiply_add(S::swap_pairs(sums[1]), constants_[1], first_signed(sums));
  }

  /// Whether `join_signed` is all that a complex product needs.
  HWY_INLINE bool only_joins() const { return !real_x_ && !scales_; }

  HWY_INLINE bool accumulates() const { return accumulates_; }

  HWY_INLINE Vec scale(Vec product) const {
    if constexpr (Parts == 1) return constants_[0] * product;
    return scales_ ? times(factors_.alpha, product) : product;
  }

  HWY_INLINE Vec add_old(Vec scaled, Vec old) const {
    return scaled + (Parts == 1 || factors_.scales_old ? times(factors_.beta, old) : old);
  }

  HWY_INLINE void store(std::byte* d, const Part<T>& part, Vec product) const {
    Vec value = scale(product);
    if (accumulates()) {
      value = add_old(value, part.load(d));
    } else if (streams_whole_lines<sizeof(Vec)> && cached_ == 0 && part.whole() &&
               gap_to_line(d) == 0) {
      return S::stream(d, value);
    }
    part.store(d, value);
  }

  /// Whether `store_row` can end a sum with these factors.
  static HWY_INLINE bool stores_rows(const Factors& factors) {
    return Parts == 1 || !factors.multiplies();
  }

  /// The commonest ending: whole vectors that follow each other in D.
  template <int Width>
  HWY_INLINE void store_row(std::byte* row, const Vec (&sums)[Width][Parts]) const {
    Vec values[Width];
    RICCI_UNROLL
    for (int c = 0; c < Width; ++c) values[c] = Parts == 1 ? scale(sums[c][0]) : join(sums[c]);
    if (accumulates_) {
      const Vec beta = S::splat(read<T>(factors_.beta.data()));
      RICCI_UNROLL
      for (int c = 0; c < Width; ++c) {
        const Vec old = S::load(row + (c * sizeof(Vec)));
        values[c] = Parts == 1 ? S::multiply_add(beta, old, values[c]) : values[c] + old;
      }
    }
    if (streams_whole_lines<Width * sizeof(Vec)> &&
        (reinterpret_cast<std::uintptr_t>(row) | cached_) % line_bytes == 0) {
      RICCI_UNROLL
      for (int c = 0; c < Width; ++c) S::stream(row + (c * sizeof(Vec)), values[c]);
    } else {
      RICCI_UNROLL
      for (int c = 0; c < Width; ++c) S::store(row + (c * sizeof(Vec)), values[c]);
    }
  }

  /// Adds up the lanes into one element.
  HWY_INLINE void store_sum(std::byte* d, Vec lanes) const {
    if constexpr (Parts == 1) {
      finish_element(factors_, d, S::sum(lanes));
    } else {
      finish_element(factors_, d, S::sum_pairs(lanes));
    }
  }

 private:
  /// Like any sum it starts from +0, which a conjugation does not turn into -0.
  HWY_INLINE Vec first_signed(const Vec* sums) const {
    return S::multiply_add(sums[0], constants_[0], S::zero());
  }

  static HWY_INLINE Vec pair(T even, T odd) { return S::interleave(S::splat(even), S::splat(odd)); }

  static HWY_INLINE Vec times(const Factors::Number& factor, Vec v) {
    const Vec scaled = S::splat(read<T>(factor.data())) * v;
    if constexpr (Parts == 1) {
      return scaled;
    } else {
      const T imaginary = read<T>(factor.data() + sizeof(T));
      return S::multiply_add(pair(-imaginary, imaginary), S::swap_pairs(v), scaled);
    }
  }

  const Factors& factors_;
  // What the commonest endings need is copied, since a store to D might be thought to change it.
  bool accumulates_;
  bool scales_;
  bool real_x_ = false;
  /// Makes every address look unaligned, unless D is streamed.
  std::uintptr_t cached_;
  /// Alpha for real numbers, and the signs for complex ones.
  Vec constants_[Parts];
};

/// Writes the sums `tile[row][column][part]` of an outer tile. It is shared by all heights.
template <class T, int Parts, int Width>
HWY_NOINLINE void finish_rows(const TileCall& call, std::byte* d, const Site* columns, int height,
                              const typename Vectors<T>::Vec* tile) {
  const Finish<T, Parts> finish(*call.factors);
  Part<T> parts[Width];
  Index offsets[Width];
  RICCI_UNROLL
  for (int c = 0; c < Width; ++c) {
    parts[c] = Part<T>(columns[c].count);
    offsets[c] = columns[c].d;
  }
  const Site* rows = call.rows;
  for (int r = 0; r < height; ++r, tile += Width * Parts) {
    std::byte* row = d + rows[r].d;
    RICCI_UNROLL
    for (int c = 0; c < Width; ++c) {
      finish.store(row + offsets[c], parts[c], finish.join(tile + (c * Parts)));
    }
  }
}

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
