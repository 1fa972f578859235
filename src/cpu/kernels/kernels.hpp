#pragma once

// The contract between the CPU back end, which is compiled once, and its kernels, which are
// compiled for each instruction set. All offsets count bytes, and no address need be aligned.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <ricci/core/operand.hpp>
#include <ricci/core/tuning.hpp>

#include "cpu/kernels/factors.hpp"
#include "cpu/kernels/prefetch.hpp"

namespace ricci::cpu {

/// Which labels run along the lanes of a vector when a tile of `D = X * Y` is formed.
enum class Form : std::uint8_t {
  outer,    ///< Y's own labels. Elements of X are broadcast, so X may have any layout.
  batched,  ///< Batch labels.
  dot,      ///< Summed labels. The lanes are added up at the end.
};

/// Where an index, or a run of indices that is contiguous in every tensor, lies in X, Y and D.
struct Site {
  Index x = 0;
  Index y = 0;
  Index d = 0;
  /// The length of a run in real numbers. For an outer tile it is at most one vector.
  Index count = 1;
};

/// Where a summed index lies in X and Y. For `Form::dot` it is the start of a run.
struct Term {
  Index x = 0;
  Index y = 0;
};

/// The work of one kernel call: for `repeats` tiles side by side, and each entry of `batch`,
/// `D[row, column] = alpha * sum over terms of X[row, term] * Y[term, column] + beta * D`.
struct TileCall {
  const std::byte* x = nullptr;
  const std::byte* y = nullptr;
  std::byte* d = nullptr;
  std::span<const Site> batch;
  const Site* rows = nullptr;
  const Site* columns = nullptr;
  Index repeats = 0;
  /// For `TileKernels::short_sums`, and for the kernels without a tile, which also take `repeats`
  /// for the number of columns.
  Index row_count = 0;
  /// Never empty.
  std::span<const Term> terms;
  /// For `Form::outer`: each tile's rows are whole vectors that follow each other in D.
  bool dense_rows = false;
  /// For `Form::dot`, and the kernels without a tile: the real numbers in each run. For
  /// `TileKernels::outer`: the terms come in runs of so many, each evenly spaced.
  Index run_length = 0;
  /// In such runs: from the vectors of Y that a term loads to those that a tall tile prefetches.
  Index lead = 0;
  /// In such runs: a tile prefetches its part of D as it starts.
  bool fetches_d = false;
  const Factors* factors = nullptr;
  Prefetch* prefetch = nullptr;
};

/// Axpys read so many terms side by side, for at most so many real rows.
inline constexpr int fused_terms = 4;
inline constexpr int max_axpy_height = 4;

/// How much of a run they take at a time. Their sums lie on the stack.
constexpr Index axpy_strip_bytes(Index height) { return 32768 / height / line_bytes * line_bytes; }

inline constexpr int max_sum_sets = 4;

/// The sets of sums that a batched or a dot tile keeps, if one set has so many vectors.
constexpr int sum_sets(int sums) { return sums <= 2 ? max_sum_sets / sums : 1; }

/// Whether each set of a dot tile takes a part of such a run, as a stream of its own.
constexpr bool splits_run(int sets, Index run_bytes) {
  return sets > 1 && run_bytes >= sets * page_bytes;
}

inline constexpr int max_tile_height = 8;
inline constexpr int max_tile_width = 4;

using TileKernel = void (*)(const TileCall&);

/// Kernels by rows and columns, less one. Null where the tile would not fit the registers; if a
/// tile is there, so is every smaller one.
using TileTable = std::array<std::array<TileKernel, max_tile_width>, max_tile_height>;

/// The kernels for one dtype.
struct TileKernels {
  /// Reads the columns of a tile as whole vectors that follow each other in Y.
  TileTable outer{};
  /// Reads only what each column's site names.
  TileTable ragged_outer{};
  /// For `Form::outer`, by terms instead of rows, and for any number of those. It may be all null.
  TileTable short_sums{};
  TileTable batched{};
  TileTable dot{};
  /// For a single term at offset 0, any number of rows and columns, and sites that start runs.
  TileKernel outer_runs = nullptr;
  TileKernel batched_runs = nullptr;
  /// For any terms, and sites that start runs. By rows less one, and null where there are too many.
  std::array<TileKernel, max_axpy_height> outer_axpys{};
  /// The same for one row and one column.
  TileKernel batched_axpys = nullptr;
};

/// An offset in the source of a copy, and the matching one in its target.
struct Move {
  Index from = 0;
  Index to = 0;
};

/// A stretch of the source, one vector at most, from which a vector of the target takes some units.
/// Elements of 4 bytes or more move as 4-byte units. Smaller ones move as bytes, in whole vectors
/// of `byte_shuffle_bytes`.
struct Window {
  Index from = 0;
  Index units = 0;
  /// For each unit of the target's vector: which unit of the stretch it is, or -1.
  std::array<std::int8_t, 16> source{};
};

inline constexpr Index byte_shuffle_bytes = 16;
inline constexpr Index piece_bytes = 16;

/// Each field of a record is a stream of its own, whose lines must stay in level 1.
inline constexpr Index max_fields = 31;
inline constexpr Index max_dense_fields = 4;

/// Whether records that start `pitch` bytes apart move as whole vectors.
inline bool are_dense_records(Index fields, Index element_bytes, Index pitch) {
  return fields <= max_dense_fields && element_bytes < piece_bytes &&
         pitch == fields * element_bytes;
}

/// One vector of the target, as the few windows that fill it.
struct Shuffle {
  static constexpr std::size_t max_windows = 4;

  Index to = 0;
  Index units = 0;
  std::size_t window_count = 0;
  std::array<Window, max_windows> windows;
};

/// A copy of the element at `outer + row + lane` for every choice of the three.
struct CopyCall {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  std::span<const Move> outer;
  std::span<const Move> rows;
  std::span<const Move> lanes;
  Index element_bytes = 0;
  /// For the kernels with an inner loop of their own: its turns, and its stride on the side where
  /// it is not contiguous.
  Index count = 1;
  Index pitch = 0;
  /// Stands in for `lanes` in `CopyKernels::shuffle`.
  std::span<const Shuffle> shuffles;
  /// Advanced by the bytes copied.
  Prefetch* prefetch = nullptr;
};

using CopyKernel = void (*)(const CopyCall&);
using ConvertKernel = void (*)(const std::byte* from, std::byte* to, Index count);

struct CopyKernels {
  /// Elements of any size, and one lane.
  CopyKernel runs = nullptr;
  /// The same past the cache, for elements of a cache line or more. Needs `finish_streams`.
  CopyKernel stream_runs = nullptr;
  /// Elements of 4 or 8 bytes, and one lane. The inner loop takes every second element of the
  /// source, and more than a vector of them.
  CopyKernel halve = nullptr;
  /// The inner loop counts records, at least a vector's worth, and the lanes are their fields.
  /// Records are dense, or have at least `piece_bytes` in elements of 4, 8 or 16 bytes. `zip`
  /// writes them, and `unzip` reads them. Null for the fallback.
  CopyKernel zip = nullptr;
  CopyKernel unzip = nullptr;
  /// `zip` past the cache, for records without gaps. Needs `finish_streams`.
  CopyKernel stream_zip = nullptr;
  /// Elements of 4 or 8 bytes, with rows contiguous in the source and lanes in the target.
  CopyKernel transpose = nullptr;
  /// The same past the cache, for at least a line's worth of lanes and of rows. Larger elements
  /// are cut into lanes of `piece_bytes`. Needs `finish_streams`. Null without streaming stores.
  CopyKernel stream_transpose = nullptr;
  /// Elements of any of the sizes below, with lanes contiguous in the target and near each other in
  /// the source. Null for the fallback.
  CopyKernel shuffle = nullptr;
  /// Elements of 1, 2, 4, 8 or 16 bytes, with lanes contiguous in the target.
  CopyKernel gather = nullptr;
  /// Elements of those sizes, anywhere.
  CopyKernel scatter = nullptr;
  /// Null where the instruction set has no such conversion.
  ConvertKernel widen_float16 = nullptr;
  ConvertKernel narrow_to_float16 = nullptr;
  /// Orders this thread's streaming stores before its later stores.
  void (*finish_streams)() = nullptr;
  Index vector_bytes = 0;
};

/// Whether this build has kernels for `isa`.
bool is_compiled(Isa isa);

// For these, `isa` must be compiled and the host must have it.
const CopyKernels& copy_kernels(Isa isa);
/// `wide` asks for real numbers of 8 bytes rather than 4. Integers are unsigned.
const TileKernels& real_tiles(Isa isa, bool wide);
const TileKernels& complex_tiles(Isa isa, bool wide);
const TileKernels& integer_tiles(Isa isa, bool wide);

}  // namespace ricci::cpu
