#pragma once

// The contract between sparse operations, which are compiled once, and their kernels, which are
// compiled for each instruction set. Offsets and indices have the type that a kernel was asked for.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <ricci/core/operand.hpp>
#include <ricci/core/tuning.hpp>

namespace ricci::sparse {

/// Prefetches what follows an address at a distance, be it within the array or not. GCC drops a
/// call to a function that only prefetches, so every such function must be inlined by force.
[[gnu::always_inline]] inline void prefetch_beyond(const void* address, std::size_t bytes) {
  const std::uintptr_t beyond = reinterpret_cast<std::uintptr_t>(address) + bytes;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
  __builtin_prefetch(reinterpret_cast<const void*>(beyond));
}

/// Two indices that follow each other. Kernels are short of loads, so one brings both if it can.
template <class I>
inline std::pair<Index, Index> two_indices(const I* indices) {
  if constexpr (sizeof(I) == 4 && std::endian::native == std::endian::little) {
    std::uint64_t both = 0;
    std::memcpy(&both, indices, sizeof both);
    return {static_cast<std::uint32_t>(both), static_cast<Index>(both >> 32)};
  } else {
    return {indices[0], indices[1]};
  }
}

/// `y = A x` for some compressed rows of A. The rows of `x` and `y` are contiguous, and `x` is
/// aligned to its elements. No bit of the result depends on an address.
struct RowCall {
  /// Of the first row. They count from the start of the next two arrays.
  const void* offsets = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;
  /// The length of those arrays, up to which a kernel may read ahead.
  Index entries = 0;
  Index rows = 0;
  const std::byte* x = nullptr;
  std::byte* y = nullptr;
  /// In bytes. A kernel for vectors takes both to be contiguous.
  Index x_stride = 0;
  Index y_stride = 0;
  Index columns = 1;
  /// The rows of `x` are far apart and beyond level 2, so they are worth prefetching.
  bool scattered = false;
  /// `y` is too large for the caches, and has whole cache lines for rows.
  bool streams = false;
};

using RowKernel = void (*)(const RowCall&);

/// `row_length` is the mean of the whole matrix.
RowKernel vector_kernel(Isa isa, DType dtype, bool wide, double row_length);
RowKernel matrix_kernel(Isa isa, DType dtype, bool wide, Index columns);

/// The most keys that are sorted in registers.
inline constexpr Index most_sorted_keys = 64;

/// Sorts the terms of light rows by their columns. `columns`, `distinct` and `codes` have room for
/// `most_sorted_keys` more than they hold.
struct SortCall {
  /// Of all the rows' terms. They leave `position_bits` free, which can number a row's terms.
  const std::uint32_t* columns = nullptr;
  /// Where each row's terms begin, counted from `starts[0]`, and where the last row's end.
  const Index* starts = nullptr;
  Index rows = 0;
  int position_bits = 0;
  /// Receives each row's distinct columns, in order.
  std::uint32_t* distinct = nullptr;
  /// Receives for each place in that order twice the distance to the term that belongs there, plus
  /// 1 if it is the first of its column.
  std::int8_t* codes = nullptr;
  /// Receives the number of distinct columns of each row.
  void* lengths = nullptr;
  bool wide = false;
};

inline constexpr int word_bits = 64;

/// The columns of one row within one word of a bitmap.
struct Mask {
  std::uint64_t bits;
  std::uint64_t word;
};

/// A bitmap of columns, then one of its words, and so on. All are zero between calls.
struct ColumnSet {
  /// Of one level, with room to spare for sorting.
  static constexpr Index level_words(Index width) {
    return (width / word_bits) + 1 + most_sorted_keys;
  }
  static constexpr std::size_t words_for(Index width) {
    const auto own = static_cast<std::size_t>(level_words(width));
    return width / word_bits < most_sorted_keys ? own : own + words_for((width / word_bits) + 1);
  }

  std::uint64_t* words = nullptr;
  /// As long as `words`: the numbers of those that are not zero.
  std::uint32_t* touched = nullptr;
  Index width = 0;
};

/// The union of some rows of a matrix.
struct SetCall {
  /// Which rows. A kernel may read ahead up to `readable`.
  const void* picks = nullptr;
  Index count = 0;
  Index readable = 0;
  const void* offsets = nullptr;
  const void* indices = nullptr;
  /// Unless null, the same rows as masks: where each begins and ends among those.
  const void* spans = nullptr;
  const Mask* masks = nullptr;
  ColumnSet set;
};

struct ColumnKernels {
  /// These two return the number of distinct columns.
  Index (*sort)(const SortCall&) = nullptr;
  Index (*count)(const SetCall&) = nullptr;
  /// Writes that many columns, in order.
  void (*list)(const SetCall&, void* columns, Index count) = nullptr;
};

ColumnKernels column_kernels(Isa isa, bool wide);

}  // namespace ricci::sparse
