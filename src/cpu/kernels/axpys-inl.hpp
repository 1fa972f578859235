// The kernels for sums over long runs that come from beyond level 2, and are used once or nearly
// so, as in a matrix-vector product. A tile would take a little of every term's run in turn, which
// are more streams than the hardware follows. A fused axpy adds the whole runs of a few terms to
// sums in a buffer. Its terms lie far apart, so that those of the next one continue their streams.

#if defined(RICCI_AXPYS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_AXPYS_INL
#undef RICCI_AXPYS_INL
#else
#define RICCI_AXPYS_INL
#endif

#include <algorithm>

#include "cpu/kernels/finish-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

/// `Kind` is `Form::outer`, or `Form::batched` for a single row.
template <class T, int Parts, Form Kind, int Height>
class Axpys {
  using S = Vectors<T>;
  using Vec = typename S::Vec;
  using Totals = Vec[Height];
  using Rows = const std::byte* [Height];
  static constexpr Index step = sizeof(Vec);
  static constexpr Index strip_bytes = axpy_strip_bytes(Height);

 public:
  static void run(const TileCall& shared) {
    const TileCall call = shared;
    const Finish<T, Parts> finish(*call.factors);
    const Index run_bytes = call.run_length * Index{sizeof(T)};
    for (const Site& entry : call.batch) {
      for (const Site& column : std::span(call.columns, call.repeats)) {
        for (Index at = 0; at < run_bytes; at += strip_bytes) {
          Rows x;
          for (int r = 0; r < Height; ++r) {
            x[r] = call.x + entry.x + call.rows[r].x + (Kind == Form::batched ? at : 0);
          }
          strip(call, finish, x, call.y + entry.y + column.y + at, call.d + entry.d + column.d + at,
                std::min(strip_bytes, run_bytes - at));
        }
      }
    }
  }

 private:
  /// What one axpy holds of a term.
  class Operands {
   public:
    // A defaulted constructor would not be compiled for the target.
    HWY_INLINE Operands() {}  // NOLINT(modernize-use-equals-default)

    HWY_INLINE void find(const Rows& x, const std::byte* y, const Term& term) {
      x_ = x[0] + term.x;
      y_ = opaque(y + term.y);
      RICCI_UNROLL
      for (int i = 0; Kind == Form::outer && i < Height * Parts; ++i) {
        elements_[i] = S::splat(read<T>(x[i / Parts] + term.x + (i % Parts * sizeof(T))));
      }
    }

    /// Adds its products for one vector of the runs.
    template <class Loader>
    HWY_INLINE void add(const Loader& loader, Index at, Vec (&sums)[Height][Parts]) const {
      const Vec right = loader.load(y_ + at);
      RICCI_UNROLL
      for (int i = 0; i < Height * Parts; ++i) {
        Vec left = Kind == Form::outer ? elements_[i] : loader.load(x_ + at);
        if constexpr (Kind != Form::outer && Parts == 2) {
          left = i == 0 ? S::repeat_even(left) : S::repeat_odd(left);
        }
        sums[i / Parts][i % Parts] = S::multiply_add(left, right, sums[i / Parts][i % Parts]);
      }
    }

   private:
    const std::byte* x_;
    const std::byte* y_;
    Vec elements_[Height * Parts];
  };

  /// All terms, for so many bytes of one run.
  static HWY_INLINE void strip(const TileCall& call, const Finish<T, Parts>& finish, const Rows& x,
                               const std::byte* y, std::byte* d, Index bytes) {
    Totals totals[strip_bytes / step];
    const Index vectors = (bytes + step - 1) / step;
    for (Index i = 0; i < vectors; ++i) {
      for (int r = 0; r < Height; ++r) totals[i][r] = S::zero();
    }
    const Index axpys = std::ssize(call.terms) / fused_terms;
    for (Index i = 0; i < axpys; ++i) {
      call.prefetch->advance(Height * fused_terms * bytes);
      axpy<fused_terms>(finish, x, y, call.terms.data() + i, axpys, bytes, totals);
    }
    for (const Term& term : call.terms.subspan(static_cast<std::size_t>(axpys * fused_terms))) {
      axpy<1>(finish, x, y, &term, 0, bytes, totals);
    }
    for (int r = 0; r < Height; ++r) {
      std::byte* const row = d + call.rows[r].d;
      for (Index i = 0; i < vectors; ++i) {
        const Part<T> part(std::min(step, bytes - (i * step)) / Index{sizeof(T)});
        finish.store(row + (i * step), part, totals[i][r]);
      }
    }
  }

  /// Adds `Count` terms, which are `distance` apart in the list.
  template <int Count>
  static HWY_INLINE void axpy(const Finish<T, Parts>& finish, const Rows& x, const std::byte* y,
                              const Term* first, Index distance, Index bytes, Totals* totals) {
    Operands terms[Count];
    RICCI_UNROLL
    for (int k = 0; k < Count; ++k) terms[k].find(x, y, first[k * distance]);
    Index at = 0;
    for (; at + step <= bytes; at += step) add(finish, S(), terms, at, *totals++);
    if (at < bytes) add(finish, Part<T>((bytes - at) / Index{sizeof(T)}), terms, at, *totals);
  }

  template <int Count, class Loader>
  static HWY_INLINE void add(const Finish<T, Parts>& finish, const Loader& loader,
                             const Operands (&terms)[Count], Index at, Totals& totals) {
    Vec sums[Height][Parts];
    RICCI_UNROLL
    for (int i = 0; i < Height * Parts; ++i) sums[i / Parts][i % Parts] = S::zero();
    RICCI_UNROLL
    for (int k = 0; k < Count; ++k) terms[k].add(loader, at, sums);
    RICCI_UNROLL
    for (int r = 0; r < Height; ++r) totals[r] = totals[r] + finish.join(sums[r]);
  }
};

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
