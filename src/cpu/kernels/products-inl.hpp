// The kernels for a product without a sum. There is nothing to keep in registers, so they go along
// whole runs, and write D in its own order.

#if defined(RICCI_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_PRODUCTS_INL
#undef RICCI_PRODUCTS_INL
#else
#define RICCI_PRODUCTS_INL
#endif

#include <algorithm>

#include "cpu/kernels/finish-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

/// `Kind` is `Form::outer`, where one element of X meets a run of Y, or `Form::batched`.
template <class T, int Parts, Form Kind>
class Products {
  using S = Vectors<T>;
  using Vec = typename S::Vec;
  static constexpr Index step = sizeof(Vec);

 public:
  static void run(const TileCall& shared) {
    const TileCall call = shared;
    const Finish<T, Parts> finish(*call.factors);
    const bool streams = call.factors->streams;
    const Index bytes = call.run_length * Index{sizeof(T)};
    const Index whole = bytes / step * step;
    const Part<T> rest(call.run_length % S::lanes);
    for (const Site& entry : call.batch) {
      for (Index r = 0; r < call.row_count; ++r) {
        const Site& row = call.rows[r];
        for (const Site& column : std::span(call.columns, call.repeats)) {
          const Products run(finish, call.x + entry.x + row.x, call.y + entry.y + column.y,
                             call.d + entry.d + row.d + column.d);
          if (streams && gap_to_line(run.d_) % (Parts * sizeof(T)) == 0) {
            const Site& coming = call.rows[std::min(r + ends_lead, call.row_count - 1)];
            fetch_ends(run.d_ + coming.d - row.d, bytes);
            run.stream(bytes, *call.prefetch);
            continue;
          }
          run.template store_whole<false>(0, whole, *call.prefetch);
          if (whole < bytes) finish.store(run.d_ + whole, rest, run.product(rest, whole));
        }
      }
    }
  }

 private:
  HWY_INLINE Products(const Finish<T, Parts>& finish, const std::byte* x, const std::byte* y,
                      std::byte* d)
      : finish_(finish), x_(x), y_(y), d_(d) {
    RICCI_UNROLL
    for (int p = 0; p < Parts; ++p) {
      left_[p] = Kind == Form::outer ? S::splat(read<T>(x + (p * sizeof(T)))) : S::zero();
    }
  }

  /// Like a sum of one term it starts from zero, so that the sign of a zero is the tiles' too.
  template <class Loader>
  HWY_INLINE void multiply(const Loader& loader, Index at, Vec (&sums)[Parts]) const {
    const Vec right = loader.load(y_ + at);
    RICCI_UNROLL
    for (int p = 0; p < Parts; ++p) {
      Vec left = Kind == Form::outer ? left_[p] : loader.load(x_ + at);
      if constexpr (Kind != Form::outer && Parts == 2) {
        left = p == 0 ? S::repeat_even(left) : S::repeat_odd(left);
      }
      sums[p] = S::multiply_add(left, right, S::zero());
    }
  }

  template <class Loader>
  HWY_INLINE Vec product(const Loader& loader, Index at) const {
    Vec sums[Parts];
    multiply(loader, at, sums);
    return finish_.join(sums);
  }

  template <bool Streams>
  HWY_INLINE void store(Index at, Vec value) const {
    Streams ? S::stream(d_ + at, value) : S::store(d_ + at, value);
  }

  template <bool Streams>
  HWY_INLINE void store_whole(Index at, Index end, Prefetch& prefetch) const {
    while (at < end) {
      const Index stop = std::min(end, at + (2 * Prefetch::group * line_bytes));
      prefetch.advance(stop - at);
      if (!Streams && finish_.accumulates()) {
        for (; at < stop; at += step) {
          S::store(d_ + at, finish_.add_old(finish_.scale(product(S(), at)), S::load(d_ + at)));
        }
      }
      if constexpr (Parts == 2) {
        if (finish_.only_joins()) {
          for (Vec sums[Parts]; at < stop; at += step) {
            multiply(S(), at, sums);
            store<Streams>(at, finish_.join_signed(sums));
          }
        }
      }
      for (; at < stop; at += step) store<Streams>(at, finish_.scale(product(S(), at)));
    }
  }

  HWY_INLINE void store_parts(Index at, Index end) const {
    for (; at < end; at += step) {
      const Part<T> part(std::min(step, end - at) / Index{sizeof(T)});
      part.store(d_ + at, finish_.scale(product(part, at)));
    }
  }

  /// The whole cache lines go past the cache, and the two ends through it.
  HWY_INLINE void stream(Index bytes, Prefetch& prefetch) const {
    const Index head = std::min(gap_to_line(d_), bytes);
    const Index tail = bytes - ((bytes - head) % line_bytes);
    store_parts(0, head);
    store_whole<true>(head, tail, prefetch);
    store_parts(tail, bytes);
  }

  const Finish<T, Parts>& finish_;
  const std::byte* x_;
  const std::byte* y_;
  std::byte* d_;
  Vec left_[Parts];
};

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
