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

namespace hn = hwy::HWY_NAMESPACE;
using cpu::HWY_NAMESPACE::Part;
using cpu::HWY_NAMESPACE::Vectors;

constexpr int widest_panel = 4;
/// Entries between the prefetch of a row of x and its use.
constexpr Index rows_ahead = 12;
/// Rows that take all panels in turn, so that their entries stay in level 1.
constexpr Index block_rows = 16;

/// `Width` vectors of each row. `Reals` is 2 for complex numbers, which stay interleaved.
template <class I, class T, int Reals, int Width>
class Panel {
  using S = Vectors<T>;
  using Vec = typename S::Vec;
  static constexpr Index vector_bytes = S::lanes * sizeof(T);

 public:
  /// The last vector has `last_lanes` numbers.
  static void run(const RowCall& erased, Index last_lanes) {
    const RowCall call = erased;
    const Part<T> last(last_lanes);
    const bool streams =
        call.streams && last.whole() &&
        (reinterpret_cast<std::intptr_t>(call.y) | call.y_stride) % vector_bytes == 0;
    for (Index row = 0; row < call.rows; ++row) {
      Vec sums[Width];
      sum_row<Width>(call, row, sums, [&](const std::byte* x, int i) HWY_ATTR {
        return i + 1 < Width ? S::load(x + (i * vector_bytes)) : last.load(x + (i * vector_bytes));
      });
      std::byte* y = call.y + (row * call.y_stride);
      RICCI_UNROLL
      for (int i = 0; i < Width; ++i) {
        if (streams) {
          S::stream(y + (i * vector_bytes), sums[i]);
        } else if (i + 1 < Width) {
          S::store(y + (i * vector_bytes), sums[i]);
        } else {
          last.store(y + (i * vector_bytes), sums[i]);
        }
      }
    }
  }

 private:
  /// Two sets of sums hide the latency of the additions: they take the real and the imaginary parts
  /// of complex values, and real values by turns.
  template <int Count, class Load>
  static HWY_INLINE void sum_row(const RowCall& call, Index row, Vec* sums, const Load& load) {
    const auto* indices = static_cast<const I*>(call.indices);
    const auto* values = static_cast<const T*>(call.values);
    const auto row_of_x = [&](Index entry) HWY_ATTR {
      if (call.scattered) {
        const std::byte* later =
            call.x + (indices[std::min(entry + rows_ahead, call.entries - 1)] * call.x_stride);
        RICCI_UNROLL
        for (Index at = 0; at < Width * vector_bytes; at += cpu::line_bytes)
          __builtin_prefetch(later + at);
        __builtin_prefetch(later + (Width * vector_bytes) - 1);
      }
      return call.x + (indices[entry] * call.x_stride);
    };
    const auto add = [&](Vec* to, const std::byte* x, T value) HWY_ATTR {
      RICCI_UNROLL
      for (int i = 0; i < Count; ++i) to[i] = S::multiply_add(S::splat(value), load(x, i), to[i]);
    };
    Vec others[Count];
    RICCI_UNROLL
    for (int i = 0; i < Count; ++i) sums[i] = others[i] = S::zero();
    Index entry = static_cast<const I*>(call.offsets)[row];
    const Index end = static_cast<const I*>(call.offsets)[row + 1];
    if constexpr (Reals == 2) {
      for (; entry < end; ++entry) {
        const std::byte* x = row_of_x(entry);
        add(sums, x, values[2 * entry]);
        add(others, x, values[(2 * entry) + 1]);
      }
      RICCI_UNROLL
      for (int i = 0; i < Count; ++i) {
        const Vec crossed = S::swap_pairs(others[i]);
        sums[i] = S::interleave(sums[i] - crossed, sums[i] + crossed);
      }
    } else {
      while (entry < end) {
        add(sums, row_of_x(entry), values[entry]);
        if (++entry == end) break;
        add(others, row_of_x(entry), values[entry]);
        ++entry;
      }
      RICCI_UNROLL
      for (int i = 0; i < Count; ++i) sums[i] = sums[i] + others[i];
    }
  }
};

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
      const Index width = needed >= widest_panel ? widest_panel : std::min<Index>(needed, 2);
      const Index last_lanes = std::min(lanes, reals - done - ((width - 1) * lanes));
      if (width == 1) Panel<I, T, Reals, 1>::run(block, last_lanes);
      if (width == 2) Panel<I, T, Reals, 2>::run(block, last_lanes);
      if (width == widest_panel) Panel<I, T, Reals, widest_panel>::run(block, last_lanes);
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

RowKernel matrix_kernel(Isa isa, DType dtype, bool wide) {
  return RICCI_FOR_ISA(isa, matrix_kernel_for)(dtype, wide);
}

}  // namespace ricci::sparse
#endif
