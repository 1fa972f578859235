// Compressed rows times a vector. Elements of x are loaded one by one: the loads limit the speed
// either way, and on some processors gather instructions take twice as long. So these kernels use
// the compiler's vectors of two and four numbers, which every target has in some form.

#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/kernels/vector_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/kernels/factors.hpp"
#include "sparse/kernels/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::sparse::HWY_NAMESPACE {
namespace {

/// Below this mean length, the ends of rows cost more than their entries.
constexpr double short_row = 4;
/// The processor's own prefetching stops at each page, so this reaches well into the next.
constexpr Index entries_ahead = 256;

template <class I, class T>
class Dots {
  using Pair [[gnu::vector_size(2 * sizeof(T))]] = T;
  using Quad [[gnu::vector_size(4 * sizeof(T))]] = T;
  using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  using Words [[gnu::vector_size(4 * sizeof(T))]] = Word;

 public:
  static void real_rows(const RowCall& call) { sum_rows(call, 0, call.rows); }

  /// Forms the products of many rows in one loop, and then sums four rows at a time under masks,
  /// so that no branch depends on the length of a short row.
  static void short_rows(const RowCall& call) {
    constexpr Index room = 512;
    constexpr Index group = 8;
    const auto* offsets = static_cast<const I*>(call.offsets);
    alignas(Quad) T products[room + (2 * group)] = {};
    for (Index row = 0, rows = call.rows; row < rows;) {
      const Index begin = offsets[row];
      const Index limit = std::min(begin + room, call.entries - group);
      Index last = row;
      while (last + group <= rows && offsets[last + group] <= limit) last += group;
      if (last == row) {
        last = std::min(row + group, rows);
        sum_rows(call, row, last);
      } else {
        multiply(call, begin, offsets[last], products);
        sum_products(call, row, last, products);
      }
      row = last;
    }
  }

  static void complex_rows(const RowCall& call) {
    const Dots dots(call);
    Index entry = dots.offsets_[0];
    for (Index row = 0, rows = call.rows; row < rows; ++row) {
      // The products of like parts and of unlike parts, of even entries and of odd ones.
      Pair sums[4] = {};
      const auto add = [&](Index at, Pair* to) HWY_ATTR {
        const Pair value = pair_at(dots.values_ + (2 * at));
        const Pair x = pair_at(dots.x_ + (2 * Index{dots.indices_[at]}));
        to[0] += value * x;
        to[1] += value * Pair{x[1], x[0]};
      };
      for (const Index end = dots.offsets_[row + 1]; entry < end;) {
        dots.prefetch(entry, 2);
        add(entry++, sums);
        if (entry < end) add(entry++, sums + 2);
      }
      const Pair like = sums[0] + sums[2];
      const Pair unlike = sums[1] + sums[3];
      cpu::write(dots.y_ + (row * sizeof(Pair)),
                 std::array{like[0] - like[1], unlike[0] + unlike[1]});
    }
  }

 private:
  HWY_INLINE explicit Dots(const RowCall& call)
      : offsets_(static_cast<const I*>(call.offsets)),
        indices_(static_cast<const I*>(call.indices)),
        values_(static_cast<const T*>(call.values)),
        x_(reinterpret_cast<const T*>(call.x)),
        y_(call.y) {}

  static HWY_INLINE Pair pair_at(const T* address) { return Pair{address[0], address[1]}; }

  HWY_INLINE void prefetch(Index entry, Index reals = 1) const {
    prefetch_beyond(values_ + (entry * reals), entries_ahead * sizeof(T));
    prefetch_beyond(indices_ + entry, entries_ahead * sizeof(I));
  }

  /// The elements of x for an entry and the next.
  HWY_INLINE Pair factors(Index entry) const {
    const auto [first, second] = two_indices(indices_ + entry);
    return Pair{x_[first], x_[second]};
  }

  // Inlined into one function, these three loops would not all keep their registers.

  static HWY_NOINLINE void sum_rows(const RowCall& call, Index row, Index last) {
    Dots(call).sum_rows(row, last);
  }

  /// Of whole groups of eight entries.
  static HWY_NOINLINE void multiply(const RowCall& call, Index entry, Index end, T* products) {
    for (const Dots dots(call); entry < end; entry += 8, products += 8) {
      dots.prefetch(entry);
      dots.multiply_four(entry, products);
      dots.multiply_four(entry + 4, products + 4);
    }
  }

  static HWY_NOINLINE void sum_products(const RowCall& call, Index row, Index last,
                                        const T* products) {
    const Dots dots(call);
    for (const Index origin = dots.offsets_[row]; row < last; row += 4)
      dots.sum_four(row, products, origin);
  }

  HWY_INLINE void sum_rows(Index row, Index last) const {
    for (Index entry = offsets_[row]; row < last; ++row) {
      const Index end = offsets_[row + 1];
      Pair first = {};
      Pair second = {};
      for (; entry + 4 <= end; entry += 4) {
        prefetch(entry);
        first += pair_at(values_ + entry) * factors(entry);
        second += pair_at(values_ + entry + 2) * factors(entry + 2);
      }
      first += second;
      T sum = first[0] + first[1];
      RICCI_UNROLL
      for (Index i = 0; i < 3; ++i) {
        if (entry + i >= end) break;
        sum += values_[entry + i] * x_[indices_[entry + i]];
      }
      cpu::write(y_ + (row * sizeof(T)), sum);
      entry = end;
    }
  }

  HWY_INLINE void multiply_four(Index entry, T* products) const {
    Quad quad;
    std::memcpy(&quad, values_ + entry, sizeof quad);
    quad *= __builtin_shufflevector(factors(entry), factors(entry + 2), 0, 1, 2, 3);
    std::memcpy(products, &quad, sizeof quad);
  }

  /// `products` starts at the entry `origin`.
  HWY_INLINE void sum_four(Index row, const T* products, Index origin) const {
    constexpr Word on = ~Word{0};
    static constexpr Words masks[] = {{}, {on}, {on, on}, {on, on, on}, {on, on, on, on}};
    prefetch_beyond(offsets_ + row, entries_ahead * sizeof(I) / 2);
    prefetch_beyond(y_ + (row * sizeof(T)), entries_ahead * sizeof(T) / 4);
    Quad sums[4];
    RICCI_UNROLL
    for (Index i = 0; i < 4; ++i) {
      const T* terms = products + (offsets_[row + i] - origin);
      const Index length = Index{offsets_[row + i + 1]} - offsets_[row + i];
      Words words;
      std::memcpy(&words, terms, sizeof words);
      if (length <= 4) [[likely]] {
        sums[i] = reinterpret_cast<Quad>(words & masks[length]);
        continue;
      }
      sums[i] = reinterpret_cast<Quad>(words);
      for (Index done = 4; done < length; done += 4) {
        std::memcpy(&words, terms + done, sizeof words);
        sums[i] += reinterpret_cast<Quad>(words & masks[std::min<Index>(length - done, 4)]);
      }
    }
    const Quad low = __builtin_shufflevector(sums[0], sums[1], 0, 4, 2, 6) +
                     __builtin_shufflevector(sums[0], sums[1], 1, 5, 3, 7);
    const Quad high = __builtin_shufflevector(sums[2], sums[3], 0, 4, 2, 6) +
                      __builtin_shufflevector(sums[2], sums[3], 1, 5, 3, 7);
    const Quad totals = __builtin_shufflevector(low, high, 0, 1, 6, 7) +
                        __builtin_shufflevector(low, high, 2, 3, 4, 5);
    std::memcpy(y_ + (row * sizeof(T)), &totals, sizeof totals);
  }

  const I* offsets_;
  const I* indices_;
  const T* values_;
  const T* x_;
  std::byte* y_;
};

template <class I>
RowKernel vector_kernel_with(DType dtype, bool short_rows) {
  using Floats = Dots<I, float>;
  using Doubles = Dots<I, double>;
  switch (dtype) {
    case DType::float32: return short_rows ? Floats::short_rows : Floats::real_rows;
    case DType::float64: return short_rows ? Doubles::short_rows : Doubles::real_rows;
    case DType::complex64: return Floats::complex_rows;
    case DType::complex128: return Doubles::complex_rows;
    default: return Dots<I, std::uint64_t>::real_rows;
  }
}

RowKernel vector_kernel_for(DType dtype, bool wide, double row_length) {
  // The masks pay only where four numbers fill one register.
  const bool short_rows =
      row_length < short_row && (dtype == DType::float32 || HWY_MAX_BYTES >= 32);
  return wide ? vector_kernel_with<std::int64_t>(dtype, short_rows)
              : vector_kernel_with<std::int32_t>(dtype, short_rows);
}

}  // namespace
}  // namespace ricci::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ricci::sparse {

RowKernel vector_kernel(Isa isa, DType dtype, bool wide, double row_length) {
  return RICCI_FOR_ISA(isa, vector_kernel_for)(dtype, wide, row_length);
}

}  // namespace ricci::sparse
#endif
