// Compressed rows times a row-major matrix. A few vectors of a row of the result stay in registers
// while the row's entries go by.

#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse/kernels/matrix_rows.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "cpu/kernels/simd-inl.hpp"
#include "sparse/kernels/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::sparse::HWY_NAMESPACE {
namespace {

using cpu::HWY_NAMESPACE::Part;
using cpu::HWY_NAMESPACE::Vectors;

constexpr int widest_panel = 4;
/// Entries between the prefetch of a row of x and its use.
constexpr Index rows_ahead = 16;
/// Rows that take all panels in turn, so that their entries stay in level 1.
constexpr Index block_rows = 16;

/// Reads `Width` vectors of a row of x, the last of which may be partial.
template <class T, int Width>
struct PlainLoads {
  using S = Vectors<T>;
  static constexpr int width = Width;
  static constexpr int lines = Width;

  HWY_INLINE typename S::Vec load(const std::byte* x, int i) const {
    return i + 1 < width ? S::load(x + (i * sizeof(typename S::Vec)))
                         : last.load(x + (i * sizeof(typename S::Vec)));
  }
  HWY_INLINE void realign(typename S::Vec* /*sums*/) const {}

  Part<T> last;
};

#if HWY_TARGET == HWY_AVX3

namespace hn = hwy::HWY_NAMESPACE;

/// A vector that straddles two cache lines costs two loads. If all rows of x start `shift` numbers
/// into a line, this reads their lines instead, and moves only the finished sums into place.
template <class T>
struct LineLoads {
  using S = Vectors<T>;
  using Tag = typename S::Tag;
  static constexpr int width = widest_panel;
  static constexpr int lines = width + 1;

  HWY_INLINE explicit LineLoads(std::size_t lanes)
      : shift(lanes), before(hn::FirstN(Tag(), lanes)), after(hn::Not(before)) {}

  /// The first vector takes the rest of the first line, and the start of the last.
  HWY_INLINE typename S::Vec load(const std::byte* x, int i) const {
    const T* line = reinterpret_cast<const T*>(x);
    if (i > 0) return hn::LoadU(Tag(), line + (i * S::lanes));
    return hn::Or(hn::MaskedLoad(after, Tag(), line),
                  hn::MaskedLoad(before, Tag(), line + (width * S::lanes)));
  }
  HWY_INLINE void realign(typename S::Vec* sums) const {
    const hn::RebindToUnsigned<Tag> tag;
    const auto turn = hn::IndicesFromVec(
        Tag(), (hn::Iota(tag, 0) + hn::Set(tag, shift)) & hn::Set(tag, S::lanes - 1));
    const typename S::Vec first = sums[0];
    RICCI_UNROLL
    for (int i = 0; i < width; ++i) {
      sums[i] = hn::TableLookupLanes(
          hn::IfThenElse(before, i + 1 < width ? sums[i + 1] : first, sums[i]), turn);
    }
  }

  std::size_t shift;
  hn::Mask<Tag> before;
  hn::Mask<Tag> after;
};

#endif

/// Some vectors of each row. `Reals` is 2 for complex numbers, which stay interleaved.
template <class I, class T, int Reals, class Loads>
class Panel {
  using S = Vectors<T>;
  using Vec = typename S::Vec;
  static constexpr Index vector_bytes = sizeof(Vec);

 public:
  static HWY_INLINE void run(const RowCall call, const Loads loads, const Part<T> last) {
    for (Index row = 0; row < call.rows; ++row) {
      Vec sums[Loads::width];
      sum_row(call, loads, row, sums);
      std::byte* y = call.y + (row * call.y_stride);
      RICCI_UNROLL
      for (int i = 0; i < Loads::width; ++i) {
        if (call.streams) {
          S::stream(y + (i * vector_bytes), sums[i]);
        } else if (i + 1 < Loads::width) {
          S::store(y + (i * vector_bytes), sums[i]);
        } else {
          last.store(y + (i * vector_bytes), sums[i]);
        }
      }
    }
  }

 private:
  static HWY_INLINE const std::byte* row_of_x(const RowCall& call, Index entry) {
    return call.x + (static_cast<const I*>(call.indices)[entry] * call.x_stride);
  }

  static HWY_INLINE void prefetch_x(const RowCall& call, Index entry) {
    constexpr Index bytes = Loads::width * vector_bytes;
    const std::byte* x = row_of_x(call, std::min(entry, call.entries - 1));
    RICCI_UNROLL
    for (Index at = 0; at < bytes; at += cpu::line_bytes) prefetch_beyond(x, at);
    prefetch_beyond(x, (Loads::lines * vector_bytes) - 1);
  }

  static HWY_INLINE void add(const Loads& loads, const std::byte* x, T value, Vec* sums) {
    RICCI_UNROLL
    for (int i = 0; i < Loads::width; ++i)
      sums[i] = S::multiply_add(S::splat(value), loads.load(x, i), sums[i]);
  }

  /// Two sets of sums hide the latency of the additions: they take the real and the imaginary parts
  /// of complex values, and real values by turns.
  static HWY_INLINE void sum_row(const RowCall& call, const Loads& loads, Index row, Vec* sums) {
    const auto* values = static_cast<const T*>(call.values);
    Vec others[Loads::width];
    RICCI_UNROLL
    for (int i = 0; i < Loads::width; ++i) sums[i] = others[i] = S::zero();
    Index entry = static_cast<const I*>(call.offsets)[row];
    const Index end = static_cast<const I*>(call.offsets)[row + 1];
    constexpr Index step = 2 / Reals;
    for (; entry + step <= end; entry += step) {
      if (call.scattered) [[unlikely]] {
        for (Index i = 0; i < step; ++i) prefetch_x(call, entry + i + rows_ahead);
      }
      const I* indices = static_cast<const I*>(call.indices) + entry;
      const auto [first, second] =
          Reals == 1 ? two_indices(indices) : std::pair<Index, Index>(*indices, *indices);
      add(loads, call.x + (first * call.x_stride), values[Reals * entry], sums);
      add(loads, call.x + (second * call.x_stride), values[(Reals * entry) + 1], others);
    }
    if (Reals == 1 && entry < end) {
      if (call.scattered) prefetch_x(call, entry + rows_ahead);
      add(loads, row_of_x(call, entry), values[entry], sums);
    }
    if constexpr (Reals == 1) {
      RICCI_UNROLL
      for (int i = 0; i < Loads::width; ++i) sums[i] = sums[i] + others[i];
      loads.realign(sums);
    } else {
      loads.realign(sums);
      loads.realign(others);
      RICCI_UNROLL
      for (int i = 0; i < Loads::width; ++i) {
        const Vec crossed = S::swap_pairs(others[i]);
        sums[i] = S::interleave(sums[i] - crossed, sums[i] + crossed);
      }
    }
  }
};

/// The last vector has `last_lanes` numbers.
template <class I, class T, int Reals, int Width>
HWY_NOINLINE void multiply_panel(const RowCall& call, Index last_lanes) {
  const Part<T> last(last_lanes);
#if HWY_TARGET == HWY_AVX3
  if constexpr (Width == widest_panel) {
    const std::size_t shift = reinterpret_cast<std::uintptr_t>(call.x) % cpu::line_bytes;
    if (shift != 0 && last.whole() && call.x_stride % cpu::line_bytes == 0) {
      RowCall lines = call;
      lines.x -= shift;
      return Panel<I, T, Reals, LineLoads<T>>::run(lines, LineLoads<T>(shift / sizeof(T)), last);
    }
  }
#endif
  Panel<I, T, Reals, PlainLoads<T, Width>>::run(call, {last}, last);
}

template <class I, class T, int Reals>
void multiply_rows(const RowCall& call) {
  constexpr Index lanes = Vectors<T>::lanes;
  const Index reals = call.columns * Reals;
  const Index height = reals <= widest_panel * lanes ? call.rows : block_rows;
  for (Index row = 0; row < call.rows; row += height) {
    RowCall block = call;
    block.offsets = static_cast<const I*>(call.offsets) + row;
    block.rows = std::min(height, call.rows - row);
    for (Index done = 0; done < reals;) {
      block.x = call.x + (done * Index{sizeof(T)});
      block.y = call.y + (row * call.y_stride) + (done * Index{sizeof(T)});
      const Index needed = (reals - done + lanes - 1) / lanes;
      const Index width = std::min<Index>(needed, widest_panel);
      const Index last_lanes = std::min(lanes, reals - done - ((width - 1) * lanes));
      if (width == 1) multiply_panel<I, T, Reals, 1>(block, last_lanes);
      if (width == 2) multiply_panel<I, T, Reals, 2>(block, last_lanes);
      if (width == 3) multiply_panel<I, T, Reals, 3>(block, last_lanes);
      if (width == widest_panel) multiply_panel<I, T, Reals, widest_panel>(block, last_lanes);
      done += width * lanes;
    }
  }
  if (call.streams) hwy::FlushStream();
}

template <class I>
RowKernel matrix_kernel_with(DType dtype) {
  switch (dtype) {
    case DType::float32: return multiply_rows<I, float, 1>;
    case DType::float64: return multiply_rows<I, double, 1>;
    case DType::complex64: return multiply_rows<I, float, 2>;
    case DType::complex128: return multiply_rows<I, double, 2>;
    default: return multiply_rows<I, std::uint64_t, 1>;
  }
}

RowKernel matrix_kernel_for(DType dtype, bool wide) {
  return wide ? matrix_kernel_with<std::int64_t>(dtype) : matrix_kernel_with<std::int32_t>(dtype);
}

}  // namespace
}  // namespace ricci::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ricci::sparse {

RowKernel matrix_kernel(Isa isa, DType dtype, bool wide, Index columns) {
  // A masked load that straddles cache lines costs two, even if its numbers lie in one.
  constexpr Index avx2_bytes = 32;
  const bool narrow = isa == Isa::avx512 && columns * size_of(dtype) <= avx2_bytes;
  return RICCI_FOR_ISA(narrow && cpu::is_compiled(Isa::avx2) ? Isa::avx2 : isa, matrix_kernel_for)(
      dtype, wide);
}

}  // namespace ricci::sparse
#endif
