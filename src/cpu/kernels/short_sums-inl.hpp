// The kernels of `Form::outer` for a sum of a few terms. A tile would spend more on starting and
// finishing than on the sum, so these keep Y in the registers instead, and finish row after row.

#if defined(RICCI_SHORT_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_SHORT_SUMS_INL
#undef RICCI_SHORT_SUMS_INL
#else
#define RICCI_SHORT_SUMS_INL
#endif

#include <algorithm>

#include "cpu/kernels/finish-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

template <class T, int Parts, int Terms, int Width>
class ShortSums {
  using S = Vectors<T>;
  using Vec = typename S::Vec;

 public:
  static void run(const TileCall& call) {
    const Factors& factors = *call.factors;
    if (call.dense_rows && Finish<T, Parts>::stores_rows(factors)) return walk<Ending::dense>(call);
    const bool plain = !factors.scales && !factors.accumulates && !factors.streams;
    plain ? walk<Ending::plain>(call) : walk<Ending::any>(call);
  }

 private:
  /// Each has a loop of its own, since the branches between them would outweigh the sum.
  enum class Ending : std::uint8_t { dense, plain, any };

  template <Ending End>
  static HWY_INLINE void walk(const TileCall& shared) {
    const TileCall call = shared;
    const Finish<T, Parts> finish(*call.factors);
    Term terms[Terms];
    RICCI_UNROLL
    for (int k = 0; k < Terms; ++k) terms[k] = call.terms[k];
    const Site* const last_row = call.rows + call.row_count;
    const Site* const last_column = call.columns + (call.repeats * Width);
    for (const Site& entry : call.batch) {
      const Site* rows = call.rows;
      do {
        const Site* const stop = std::min(rows + max_tile_height, last_row);
        const Site* columns = call.columns;
        do {
          call.prefetch->advance(stop - rows);
          multiply<End>(call, finish, terms, entry, rows, stop, columns);
        } while ((columns += Width) != last_column);
        rows = stop;
      } while (rows != last_row);
    }
  }

  /// The rows up to `stop` of one panel of columns.
  template <Ending End>
  static HWY_INLINE void multiply(const TileCall& call, const Finish<T, Parts>& finish,
                                  const Term (&terms)[Terms], const Site& entry, const Site* row,
                                  const Site* stop, const Site* columns) {
    Vec right[Terms][Width];
    Part<T> parts[Width];
    std::byte* targets[Width];
    RICCI_UNROLL
    for (int c = 0; c < Width; ++c) {
      const std::byte* const y = call.y + entry.y + columns[c].y;
      parts[c] = Part<T>(End == Ending::dense ? S::lanes : columns[c].count);
      targets[c] = call.d + entry.d + columns[c].d;
      if (parts[c].whole()) {
        RICCI_UNROLL
        for (int k = 0; k < Terms; ++k) right[k][c] = S::load(y + terms[k].y);
      } else {
        RICCI_UNROLL
        for (int k = 0; k < Terms; ++k) right[k][c] = parts[c].load(y + terms[k].y);
      }
    }
    const std::byte* const x = call.x + entry.x;
    do {
      const std::byte* const left = opaque(x + row->x);
      const Index at = row->d;
      Vec sums[Width][Parts];
      RICCI_UNROLL
      for (int k = 0; k < Terms; ++k) {
        RICCI_UNROLL
        for (int p = 0; p < Parts; ++p) {
          const Vec element = S::splat(read<T>(left + terms[k].x + (p * sizeof(T))));
          RICCI_UNROLL
          for (int c = 0; c < Width; ++c) {
            sums[c][p] = S::multiply_add(element, right[k][c], k == 0 ? S::zero() : sums[c][p]);
          }
        }
      }
      if constexpr (End == Ending::dense) {
        finish.store_row(targets[0] + at, sums);
      } else {
        RICCI_UNROLL
        for (int c = 0; c < Width; ++c) {
          const Vec product = finish.join(sums[c]);
          End == Ending::plain ? parts[c].store(targets[c] + at, product)
                               : finish.store(targets[c] + at, parts[c], product);
        }
      }
    } while (++row != stop);
  }
};

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
