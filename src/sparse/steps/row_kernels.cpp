#include "sparse/steps/row_kernels.hpp"

#include <algorithm>
#include <cstdint>

#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/steps/row_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::mixed::HWY_NAMESPACE {
namespace {

using cpu::read;
using cpu::write;

constexpr Index line_bytes = 64;

/// Beyond this much of a row, the processor's own prefetcher has caught on.
constexpr Index prefetched_bytes = 8 * line_bytes;

/// The terms whose dots are formed together.
constexpr int group = 4;
/// For shorter rows, a mispredicted test of whether a group shares one costs more than it saves.
constexpr Index least_shared_bytes = 4 * line_bytes;

/// Kernels on elements of `Parts` numbers of type `T`: 2 for complex ones, which stay interleaved.
template <class T, int Parts>
class Kernels {
  using S = cpu::HWY_NAMESPACE::Vectors<T>;
  using Part = cpu::HWY_NAMESPACE::Part<T>;
  using Vec = typename S::Vec;

  static constexpr Index vector_bytes = S::lanes * sizeof(T);
  static constexpr Index element_bytes = Parts * sizeof(T);

 public:
  static void dots(const RowBatch& batch) {
    Index done = 0;
    if constexpr (Parts == 1 && S::lanes >= group) {
      if (batch.factor_count == 2) done = dots_in_groups(batch);
    }
    single_dots(batch, done);
  }
  static void gather(const RowBatch& batch) { by_strips<false>(batch); }
  static void spread(const RowBatch& batch) { by_strips<true>(batch); }

 private:
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec c) {
    if constexpr (Parts == 1) {
      return S::multiply_add(a, b, c);
    } else {
      const Vec signs = S::interleave(S::splat(-1), S::splat(1));
      return S::multiply_add(S::repeat_odd(a) * signs, S::swap_pairs(b),
                             S::multiply_add(S::repeat_even(a), b, c));
    }
  }

  static HWY_INLINE Vec multiply(Vec a, Vec b) {
    if constexpr (Parts == 1) {
      return a * b;
    } else {
      return multiply_add(a, b, S::zero());
    }
  }

  static HWY_INLINE Vec splat(const std::byte* element) {
    if constexpr (Parts == 1) {
      return S::splat(read<T>(element));
    } else {
      return S::interleave(S::splat(read<T>(element)), S::splat(read<T>(element + sizeof(T))));
    }
  }

  static HWY_INLINE void scale_by_sum(std::byte* weight, Vec sums) {
    const T real = read<T>(weight);
    if constexpr (Parts == 1) {
      write(weight, real * S::sum(sums));
    } else {
      const T imaginary = read<T>(weight + sizeof(T));
      const auto [x, y] = S::sum_pairs(sums);
      write(weight, (real * x) - (imaginary * y));
      write(weight + sizeof(T), (real * y) + (imaginary * x));
    }
  }

  static HWY_INLINE void prefetch(const RowBatch& batch, Index term, Index at, Index bytes) {
    for (int i = 0; i < batch.prefetched_count; ++i) {
      const Rows& rows = batch.prefetched[i];
      const std::byte* row = rows.data + rows.offsets[term + prefetch_distance] + at;
      for (Index line = 0; line < bytes; line += line_bytes) __builtin_prefetch(row + line);
      __builtin_prefetch(row + bytes - 1);
    }
  }

  /// The lanes of a row beyond its whole vectors, or 1 if there are none.
  static HWY_INLINE Index lanes_left(Index bytes) {
    return std::max<Index>(1, bytes % vector_bytes / Index{sizeof(T)});
  }

  static HWY_NOINLINE void single_dots(const RowBatch& batch, Index first) {
    const int count = batch.factor_count;
    const Index bytes = batch.length * element_bytes;
    const Part tail(lanes_left(bytes));
    for (Index t = first; t < batch.count; ++t) {
      prefetch(batch, t, 0, std::min(bytes, prefetched_bytes));
      const std::byte* rows[max_step_inputs];
      rows[0] = batch.factors[0].data + batch.factors[0].offsets[t];
      for (int f = 1; f < count; ++f) rows[f] = batch.factors[f].data + batch.factors[f].offsets[t];
      Vec sum = S::zero();
      Index at = 0;
      for (; at + (2 * vector_bytes) <= bytes; at += 2 * vector_bytes) {
        Vec low = S::load(rows[0] + at);
        Vec high = S::load(rows[0] + at + vector_bytes);
        for (int f = 1; f < count; ++f) {
          low = multiply(low, S::load(rows[f] + at));
          high = multiply(high, S::load(rows[f] + at + vector_bytes));
        }
        sum = sum + (low + high);
      }
      if (at + vector_bytes <= bytes) {
        Vec product = S::load(rows[0] + at);
        for (int f = 1; f < count; ++f) product = multiply(product, S::load(rows[f] + at));
        sum = sum + product;
        at += vector_bytes;
      }
      if (at < bytes) {
        Vec product = tail.load(rows[0] + at);
        for (int f = 1; f < count; ++f) product = multiply(product, tail.load(rows[f] + at));
        sum = sum + product;
      }
      scale_by_sum(batch.weights + (t * element_bytes), sum);
    }
  }

  /// The sums of neighbouring lanes of `low`, then those of `high`.
  static HWY_INLINE Vec fold(Vec low, Vec high) { return S::evens(low, high) + S::odds(low, high); }

  /// Dots of two factors for `group` terms at once. These share the adding up of lanes, and mostly
  /// the row of the second factor too. Returns how many terms it has done.
  static HWY_NOINLINE Index dots_in_groups(const RowBatch& batch) {
    const Rows first = batch.factors[0];
    const Rows second = batch.factors[1];
    const Index count = batch.count / group * group;
    const Index bytes = batch.length * element_bytes;
    const Index whole = bytes / vector_bytes * vector_bytes;
    const Part tail(lanes_left(bytes));
    for (Index t = 0; t < count; t += group) {
      const std::byte* x[group];
      const std::byte* y[group];
      Vec sums[group];
      RICCI_UNROLL
      for (int g = 0; g < group; ++g) {
        prefetch(batch, t + g, 0, std::min(bytes, prefetched_bytes));
        x[g] = first.data + first.offsets[t + g];
        y[g] = second.data + second.offsets[t + g];
        sums[g] = S::zero();
      }
      const bool shares_row =
          whole >= least_shared_bytes && y[0] == y[1] && y[0] == y[2] && y[0] == y[3];
      for (Index at = 0; shares_row && at < whole; at += vector_bytes) {
        const Vec shared = S::load(y[0] + at);
        RICCI_UNROLL
        for (int g = 0; g < group; ++g) sums[g] = multiply_add(S::load(x[g] + at), shared, sums[g]);
      }
      for (Index at = 0; !shares_row && at < whole; at += vector_bytes) {
        RICCI_UNROLL
        for (int g = 0; g < group; ++g) {
          sums[g] = multiply_add(S::load(x[g] + at), S::load(y[g] + at), sums[g]);
        }
      }
      if (whole < bytes) {
        RICCI_UNROLL
        for (int g = 0; g < group; ++g) {
          sums[g] = multiply_add(tail.load(x[g] + whole), tail.load(y[g] + whole), sums[g]);
        }
      }
      Vec totals = fold(fold(sums[0], sums[1]), fold(sums[2], sums[3]));
      RICCI_UNROLL
      for (int width = S::lanes; width > group; width /= 2) totals = fold(totals, totals);
      T lanes[S::lanes];
      S::store(reinterpret_cast<std::byte*>(lanes), totals);
      RICCI_UNROLL
      for (int g = 0; g < group; ++g) {
        std::byte* weight = batch.weights + ((t + g) * element_bytes);
        write(weight, read<T>(weight) * lanes[g]);
      }
    }
    return count;
  }

  /// Vector `v` of a strip of `N`, whose last is cut to `last`.
  template <int N>
  static HWY_INLINE Vec load(const std::byte* strip, int v, const Part& last) {
    return v < N - 1 ? S::load(strip + (v * vector_bytes)) : last.load(strip + (v * vector_bytes));
  }
  template <int N>
  static HWY_INLINE void store(std::byte* strip, int v, const Part& last, Vec value) {
    if (v < N - 1) return S::store(strip + (v * vector_bytes), value);
    last.store(strip + (v * vector_bytes), value);
  }

  /// Multiplies `values` by the rows of all factors but the first.
  template <int N>
  static HWY_INLINE void apply_others(const RowBatch& batch, Index t, Index at, const Part& last,
                                      Vec* values) {
    for (int f = 1; f < batch.factor_count; ++f) {
      const std::byte* row = batch.factors[f].data + batch.factors[f].offsets[t] + at;
      RICCI_UNROLL
      for (int v = 0; v < N; ++v) values[v] = multiply(values[v], load<N>(row, v, last));
    }
  }

  /// The sums of a fibre, and of the neighbouring fibres of one output row, stay in registers.
  template <int N>
  static HWY_NOINLINE void gather_strip(const RowBatch& batch, Index at, Index last_lanes) {
    const Part last(last_lanes);
    const Rows first = batch.factors[0];
    const Index* places = batch.output.offsets;
    const std::byte* weights = batch.weights;
    const Index* end = batch.fibre_ends;
    const Index count = batch.count;
    for (Index t = 0; t < count;) {
      const Index place = places[t];
      Vec total[N];
      RICCI_UNROLL
      for (int v = 0; v < N; ++v) total[v] = S::zero();
      do {
        Vec sum[N];
        RICCI_UNROLL
        for (int v = 0; v < N; ++v) sum[v] = S::zero();
        do {
          prefetch(batch, t, at, N * vector_bytes);
          const Vec weight = splat(weights + (t * element_bytes));
          const std::byte* row = first.data + first.offsets[t] + at;
          RICCI_UNROLL
          for (int v = 0; v < N; ++v) sum[v] = multiply_add(weight, load<N>(row, v, last), sum[v]);
        } while (++t < *end);
        ++end;
        apply_others<N>(batch, t - 1, at, last, sum);
        RICCI_UNROLL
        for (int v = 0; v < N; ++v) total[v] = total[v] + sum[v];
      } while (t < count && places[t] == place);
      std::byte* out = const_cast<std::byte*>(batch.output.data) + place + at;
      RICCI_UNROLL
      for (int v = 0; v < N; ++v) store<N>(out, v, last, load<N>(out, v, last) + total[v]);
    }
  }

  template <int N>
  static HWY_NOINLINE void spread_strip(const RowBatch& batch, Index at, Index last_lanes) {
    const Part last(last_lanes);
    const Rows output = batch.output;
    const std::byte* weights = batch.weights;
    const Index* ends = batch.fibre_ends;
    const Index count = batch.count;
    for (Index t = 0; t < count;) {
      const std::byte* row = batch.factors[0].data + batch.factors[0].offsets[t] + at;
      Vec product[N];
      RICCI_UNROLL
      for (int v = 0; v < N; ++v) product[v] = load<N>(row, v, last);
      apply_others<N>(batch, t, at, last, product);
      for (const Index end = *ends++; t < end; ++t) {
        prefetch(batch, t, at, N * vector_bytes);
        const Vec weight = splat(weights + (t * element_bytes));
        std::byte* out = const_cast<std::byte*>(output.data) + output.offsets[t] + at;
        RICCI_UNROLL
        for (int v = 0; v < N; ++v) {
          store<N>(out, v, last, multiply_add(weight, product[v], load<N>(out, v, last)));
        }
      }
    }
  }

  /// Strips of 4 vectors, then of 2 and 1.
  template <bool Spread>
  static HWY_INLINE void by_strips(const RowBatch& batch) {
    const Index bytes = batch.length * element_bytes;
    for (Index at = 0; at < bytes;) {
      const Index left = (bytes - at + vector_bytes - 1) / vector_bytes;
      const Index vectors = left >= 4 ? 4 : std::min<Index>(left, 2);
      const Index lanes =
          std::min(vector_bytes, bytes - at - ((vectors - 1) * vector_bytes)) / Index{sizeof(T)};
      if (vectors == 4) {
        (Spread ? spread_strip<4> : gather_strip<4>)(batch, at, lanes);
      } else if (vectors == 2) {
        (Spread ? spread_strip<2> : gather_strip<2>)(batch, at, lanes);
      } else {
        (Spread ? spread_strip<1> : gather_strip<1>)(batch, at, lanes);
      }
      at += vectors * vector_bytes;
    }
  }
};

template <class T, int Parts>
constexpr RowKernels table = {Kernels<T, Parts>::dots, Kernels<T, Parts>::gather,
                              Kernels<T, Parts>::spread};

const RowKernels& kernels_for(DType dtype) {
  switch (dtype) {
    case DType::float32: return table<float, 1>;
    case DType::float64: return table<double, 1>;
    case DType::complex64: return table<float, 2>;
    case DType::complex128: return table<double, 2>;
    default: return table<std::uint64_t, 1>;
  }
}

}  // namespace
}  // namespace ricci::mixed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
const ricci::mixed::RowKernels& ricci::mixed::row_kernels(Isa isa, DType dtype) {
  return RICCI_FOR_ISA(isa, kernels_for)(dtype);
}
#endif
