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

/// By whether X and Y are conjugated: the signs of re(x) im(y), im(x) im(y) and im(x) re(y).
template <class T>
inline constexpr T join_signs[2][2][3] = {{{1, -1, 1}, {-1, 1, 1}}, {{1, 1, -1}, {-1, -1, -1}}};

/// `Parts` is 1 for real numbers and 2 for complex ones.
template <class T, int Parts>
class Finish {
  using S = Vectors<T>;
  using Vec = typename S::Vec;

 public:
  HWY_INLINE explicit Finish(const Factors& factors) : factors_(factors) {}

  /// The product from its `Parts` sums.
  HWY_INLINE Vec join(const Vec* sums) const {
    if constexpr (Parts == 1) {
      return sums[0];
    } else {
      return factors_.real_x ? sums[0] * sign(0) : join_signed(sums, sign(0), sign(1));
    }
  }

  /// The factor of each complex sum, for a loop to keep in registers.
  HWY_INLINE Vec sign(int part) const {
    const auto& signs = join_signs<T>[factors_.conjugate_x][factors_.conjugate_y];
    return part == 0 ? pair(1, signs[0]) : pair(signs[1], signs[2]);
  }

  static HWY_INLINE Vec join_signed(const Vec* sums, Vec first, Vec second) {
    return S::multiply_add(S::swap_pairs(sums[1]), second, sums[0] * first);
  }

  /// Whether `join_signed` is all that a complex product needs.
  HWY_INLINE bool only_joins() const { return !factors_.real_x && !factors_.scales; }

  HWY_INLINE bool accumulates() const { return factors_.accumulates; }

  HWY_INLINE Vec scale(Vec product) const {
    return Parts == 1 || factors_.scales ? times(factors_.alpha, product) : product;
  }

  HWY_INLINE Vec add_old(Vec scaled, Vec old) const {
    return scaled + (Parts == 1 || factors_.scales_old ? times(factors_.beta, old) : old);
  }

  HWY_INLINE void store(std::byte* d, const Part<T>& part, Vec product) const {
    Vec value = scale(product);
    if (accumulates()) {
      value = add_old(value, part.load(d));
    } else if (streams_whole_lines<sizeof(Vec)> && factors_.streams && part.whole() &&
               gap_to_line(d) == 0) {
      return S::stream(d, value);
    }
    part.store(d, value);
  }

 private:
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

  /// A copy, which the stores to D cannot be suspected of changing.
  Factors factors_;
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

/// The same for a tile of `Form::dot`, whose lanes are still to be added up.
template <class T, int Parts, int Width>
HWY_NOINLINE void finish_dots(const TileCall& call, std::byte* d, const Site* columns, int height,
                              const typename Vectors<T>::Vec* tile) {
  using S = Vectors<T>;
  const Factors factors = *call.factors;
  const Finish<T, Parts> finish(factors);
  for (int r = 0; r < height; ++r) {
    std::byte* row = d + call.rows[r].d;
    RICCI_UNROLL
    for (int c = 0; c < Width; ++c, tile += Parts) {
      const auto lanes = finish.join(tile);
      if constexpr (Parts == 1) {
        finish_element(factors, row + columns[c].d, S::sum(lanes));
      } else {
        const std::array<T, 2> sum = {S::sum(S::interleave(lanes, S::zero())),
                                      S::sum(S::interleave(S::zero(), lanes))};
        finish_element(factors, row + columns[c].d, sum);
      }
    }
  }
}

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
