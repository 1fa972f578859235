#pragma once

// A kernel is a type with `most_threads`, `least_blocks` for each multiprocessor, and
//
//   template <class Block> static void run(Block& block, const Plan& plan, const Run& run);
//
// The body speaks for a whole block, so that the CPU can run it as plain loops. A `Block` has:
//
//   tile(), part()          its place in the grid
//   size(), shared()        its threads, and its shared memory
//   locals<T>()             a `T` for each thread
//   each(locals, work)      `work(thread, T&)` for each thread, with no barrier
//   sync()                  a barrier
//   copy<Bytes>(to, from, inside), commit(), wait(n)
//                           a copy to shared memory, or zeros, which is done once no more than `n`
//                           committed groups are pending
//   multiply(locals, pick)  the 16 x 8 x 8 float64 product of each warp's `Fragments`

#include <ricci/core/operand.hpp>
#include <ricci/core/operator_kinds.hpp>

#include "cuda/kernels/tensor_memory.hpp"

namespace ricci::cuda {

inline constexpr int warp_size = 32;

struct Grid {
  std::uint32_t tiles;
  /// Of the sum.
  std::uint32_t parts;
  int threads;
  int shared_bytes;
};

/// A factor, as the bits of a lane.
struct Factor {
  /// A complex 1 would turn the other part of an infinity into NaN.
  template <class T>
  RICCI_DEVICE T of(T value) const {
    if (is_complex_lane<T> && is_one) return value;
    return times(from_bits<T>(bits), value);
  }

  Bits bits;
  bool is_zero;
  bool is_one;
};

/// What changes from one launch of a plan to the next.
struct Run {
  const std::byte* inputs[max_map_operands];
  std::byte* output;
  const std::byte* addend;
  /// Whether every element starts on a multiple of its size.
  bool aligned;
  Factor alpha;
  Factor beta;
  Factor scales[max_map_operands];
};

/// One thread's share of `c += a * b`. With `g = lane / 4` and `t = lane % 4`:
/// `a[i]` is at row `g + 8 * (i % 2)` and term `t + 4 * (i / 2)`, `b[i]` at term `t + 4 * i` and
/// column `g`, and `c[i]` at row `g + 8 * (i / 2)` and column `2 * t + i % 2`.
struct Fragments {
  const double* a;
  const double* b;
  double* c;
};

/// `D = alpha * value + beta * C` for tensors of the lane's dtype, where C lies as D does.
template <class T, int N, class Offset, class Inside>
RICCI_DEVICE void finish_plainly(const Run& run, Index origin, T (&values)[N], Offset offset,
                                 Inside inside) {
  if (!run.alpha.is_one) {
    RICCI_UNROLL
    for (int i = 0; i < N; ++i) values[i] = run.alpha.of(values[i]);
  }
  if (!run.beta.is_zero) {
    const std::byte* const c = pinned(run.addend + origin);
    RICCI_UNROLL
    for (int i = 0; i < N; ++i) {
      const T old = load_if<T>(inside(i), c + offset(i));
      values[i] = plus(values[i], run.beta.of(old));
    }
  }
  std::byte* const d = pinned(run.output + origin);
  RICCI_UNROLL
  for (int i = 0; i < N; ++i) store_if(inside(i), d + offset(i), values[i]);
}

}  // namespace ricci::cuda
