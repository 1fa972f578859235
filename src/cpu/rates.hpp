#pragma once

// The constants of the cost model, in cycles of one core unless they say otherwise. They are a fit
// to timings of random contractions under random schedules; docs/performance.md gives the method.
// Only their proportions matter, and some stand in for effects that they do not name. A first value
// of 0, or of 1 for a factor, leaves out an effect that has been measured on Zen alone.
//
// The shares of level 3 come from plain copies, and `cold_factor` from steps timed inside networks.
// For Ice Lake, so does `many_broadcast_streams_factor`; `continued_sum`, `broadcast_reread_line`
// and `l2_overflow_slope` come from large matrix products; and `finish_dot` and the rates for
// products without a sum, short sums, axpys and records are estimates. For Zen, `largest_block`,
// `write_back` and `long_tile` come from the slowest of many contractions, which are too few to
// move the fit, and `product_store_factor` from outer products on Zen 5. Most others lie halfway
// between a fit and values that were partly set in that way, which leaves fewer slow outliers than
// either.

namespace ricci::cpu::rate {

inline bool is_amd() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd") != 0;
#else
  return false;
#endif
}

/// A constant as fitted on an Ice Lake Xeon with AVX-512, and on a Zen 3 EPYC with AVX2. AMD's
/// processors take the second value, and all others the first.
struct Rate {
  /// A conditional converts it to the type of the other branch, which must not be an integer.
  operator double() const { return is_amd() ? zen : ice_lake; }

  double ice_lake;
  double zen;
};

// The kernels, with their data in level 1.

/// What each load adds to a term, beyond the units that bound it.
inline constexpr Rate load{0.066, 0.0013};
/// What a vector from a caller's tensor adds, since it mostly straddles two lines.
inline constexpr Rate direct_load{1.4, 0.39};
/// What a term adds whose offsets come from the table rather than from a stride.
inline constexpr Rate listed_term{0, 0.36};
/// Starting a run of evenly spaced terms.
inline constexpr Rate even_run{0, 8.1};
/// What a term adds for each row that is read in place, where the terms do not follow each other.
inline constexpr Rate scattered_term{0, 0.094};
/// What a vector of Y adds that comes again from level 2, and does not lie in a panel.
inline constexpr Rate strided_vector{0, 0.072};
/// What a vector adds to a batched term, where the terms evict each other's half-read lines.
inline constexpr Rate aliased_term{0, 9.4};
/// What a term of an outer tile adds for the same reason in X, and in Y.
inline constexpr Rate aliased_x_term{0, 0.74};
inline constexpr Rate aliased_y_term{0, 4.9};
/// What each vector of a tile's width adds to a term, when tiles are compared.
inline constexpr Rate tile_width{0.1, 0.3};
inline constexpr Rate kernel_call{19, 20};
inline constexpr Rate outer_tile{2.8, 8.4};
/// What an outer tile adds whose loop ends unforeseen, and that prefetches its part of D.
inline constexpr Rate long_tile{0, 25};
/// A short sum: loading a panel of Y, one element of X at the least, a row, and finishing a vector.
inline constexpr Rate short_tile{6, 9.9};
inline constexpr Rate short_broadcast{0.55, 0.86};
inline constexpr Rate short_row{1.5, 0.5};
inline constexpr Rate short_finish_dense{2, 0.42};
inline constexpr Rate short_finish{2.5, 0.54};
inline constexpr Rate batched_tile{8.9, 13};
inline constexpr Rate dot_tile{7.2, 5.1};
inline constexpr Rate dot_run{2.3, 5};
/// Finishing one vector of sums: from the registers, through the stack, and by adding up its lanes.
inline constexpr Rate finish_dense{3.7, 0.42};
inline constexpr Rate finish{3.5, 0.42};
inline constexpr Rate finish_batched{3.5, 1.2};
inline constexpr Rate finish_dot{5, 5.5};
/// A product without a sum, for each run and each vector.
inline constexpr Rate product_run{10, 11};
inline constexpr Rate product_vector{2.5, 0.8};
/// Axpys: for each vector of a term, each product with it and each run; and for a vector of sums.
inline constexpr Rate axpy_vector{0.5, 0.4};
inline constexpr Rate axpy_product{0.7, 0.31};
inline constexpr Rate axpy_run{3, 2};
inline constexpr Rate axpy_finish{4, 7.5};
/// What storing a partial vector adds.
inline constexpr Rate partial_store{0, 1};
/// For the vectors of a short block whose runs break into pieces.
inline constexpr Rate broken_run_factor{1, 1.2};
/// What a vector of sums adds that continues those of an earlier block.
inline constexpr Rate continued_sum{4, 1.3};
/// Visiting a block, apart from its work.
inline constexpr Rate block{260, 440};

// Copies, with their data in level 1.

inline constexpr Rate copy_call{94, 440};
inline constexpr Rate run{2.2, 2.5};
inline constexpr Rate run_vector{3.7, 0.88};
/// One round of a transposition, for one vector.
inline constexpr Rate transpose_round{1.1, 0.71};
/// Records: starting a run of them, a vector of a field of dense ones, and a piece of any others.
inline constexpr Rate record_run{8, 12};
inline constexpr Rate dense_field{2, 0.78};
inline constexpr Rate zipped_piece{1.3, 1.9};
inline constexpr Rate unzipped_piece{1, 1.7};
inline constexpr Rate window{3, 3.2};
inline constexpr Rate gather{1.2, 1.3};
/// For lanes that lie a multiple of `crowding_bytes` apart.
inline constexpr Rate aliased_gather_factor{1, 1.5};
inline constexpr Rate scatter{2.8, 4};
inline constexpr Rate cast{0.4, 0.4};

// One cache line from level 2.

inline constexpr Rate packed_line{0.86, 0.95};
/// From a caller's tensor: the first time in a block, and again.
inline constexpr Rate direct_line{1.8, 0.91};
inline constexpr Rate direct_reread_line{2.2, 1.7};
/// For X in the outer form: the first time, from a caller's tensor or a pack, and again.
inline constexpr Rate direct_broadcast_line{3.8, 1};
inline constexpr Rate broadcast_line{6.1, 0.68};
inline constexpr Rate broadcast_reread_line{0.8, 0.86};
/// Again, where the terms are so far apart that the level-1 prefetcher does not follow.
inline constexpr Rate strided_reread_line{3.9, 1.1};
/// The first time, from a pack in which the terms do not follow each other.
inline constexpr Rate strided_pack_line{6.1, 7.3};
inline constexpr Rate written_line{3.9, 1.9};
inline constexpr Rate direct_written_line{2.1, 0.85};
inline constexpr Rate copied_line{4.4, 4.3};
/// Runs that lie a large power of two apart share one set of a cache, which holds so many.
inline constexpr Rate ways{12, 24};
/// The shares of level 1 in which a panel of X, and then all of a block, are kept.
inline constexpr Rate l1_panel_share{0.12, 0.19};
inline constexpr Rate l1_block_share{0.46, 0.6};
/// The share of level 2 from which blocks evict each other, the further share by which they all
/// miss, and the factor by which a line then slows.
inline constexpr Rate l2_share{0.55, 0.78};
inline constexpr Rate l2_overflow_share{1.6, 0.59};
inline constexpr Rate l2_miss_factor{2.4, 1.3};
/// No block of a matrix product is larger than so many times level 2.
inline constexpr Rate largest_block{4, 1.25};
/// The share by which all work slows for each further level 2 that the blocks would fill.
inline constexpr Rate l2_overflow_slope{0.2, 0.0098};

// One cache line from further away.

/// The share of level 3 that a job can count on, beside those of other cores, and the most that it
/// can for each level 2.
inline constexpr Rate l3_share{0.5, 0.7};
inline constexpr Rate l3_over_l2{8, 48};
/// Results are written past the cache once all tensors exceed this share of that.
inline constexpr Rate streaming_share{0.5, 2};

inline constexpr Rate l3_line{1.7, 1};
inline constexpr Rate memory_line{8.7, 5.9};
/// What a line of a huge result adds that goes to memory through the caches.
inline constexpr Rate write_back{0, 4};
/// Starting a run costs as much as so many lines.
inline constexpr Rate run_start_lines{0.18, 0.045};
/// What a run waits besides, wherever beyond level 2 it lies.
inline constexpr Rate run_start{0, 0.51};
/// What it waits more in memory, for its page's address and its row.
inline constexpr Rate memory_run{0, 2.9};
/// Factors: for a line that is written, and for one that is prefetched.
inline constexpr Rate write_factor{1.1, 1.1};
inline constexpr Rate prefetched_factor{1.2, 1.1};
/// The share by which a prefetch slows where the block's runs compete for the sets of level 2.
inline constexpr Rate evicted_prefetch{0, 0.47};
/// The runs that the hardware's prefetcher follows at once.
inline constexpr Rate hardware_streams{32, 7.2};
/// So many times that number lie between the first loss and the whole of it.
inline constexpr Rate streams_ramp{1, 3.6};
/// Factors for reading in place a single run at a time, and more than the hardware follows.
inline constexpr Rate one_stream_factor{1.1, 1.1};
inline constexpr Rate many_streams_factor{1.2, 2};
/// The same where single elements are read, and each miss holds up a whole term.
inline constexpr Rate many_broadcast_streams_factor{1.9, 3};
/// For a run whose short rows one tile reads side by side, and so not in order.
inline constexpr Rate woven_factor{1, 1.9};
/// For a huge result of a product without a sum, whose loads wait behind stores that missed.
inline constexpr Rate product_store_factor{1, 2};
/// For the streams of axpys.
inline constexpr Rate axpy_disorder{1, 0.82};
/// For a tile that reads more runs from one set of level 1 than that has ways.
inline constexpr Rate aliased_streams_factor{1, 1.6};
/// For an operand that the other steps of a program have pushed out, with its pages' addresses.
inline constexpr Rate cold_factor{1.4, 1.4};
/// The hardware's prefetcher needs so many bytes of a run to get going, and shorter runs are slower
/// by up to this share, or by the next if they are prefetched.
inline constexpr Rate ramp_bytes{1500, 11000};
inline constexpr Rate ramp{0.73, 1.1};
inline constexpr Rate prefetched_ramp{0.37, 0.76};
inline constexpr Rate prefetch_issue{2.2, 3};
/// The same for a line of a pack that a span keeps.
inline constexpr Rate kept_line{2.2, 1};
inline constexpr Rate streamed_line{3.8, 6.5};
/// What that adds where a tile streams rows that lie a multiple of 2 KiB apart.
inline constexpr Rate aliased_line{0, 18};
/// Starting a run of streaming stores from a kernel, and from a buffer.
inline constexpr Rate streamed_run{4.7, 2.8};
inline constexpr Rate staged_run{32, 12};

// Of two equally long activities that run side by side, this share of one is not hidden.

inline constexpr Rate cache_leak{0.68, 0.59};
inline constexpr Rate copy_leak{0.51, 0.78};
inline constexpr Rate memory_leak{0.47, 0.3};
inline constexpr Rate copy_memory_leak{0.95, 0.91};
/// The share of an unprefetched fetch that overlaps a kernel: for D, for D where each tile fetches
/// its part, and for an operand whose block is read once or often.
inline constexpr Rate written_overlap{0.18, 0.34};
inline constexpr Rate fetched_overlap{0.18, 1};
inline constexpr Rate streamed_overlap{0.41, 0.69};
inline constexpr Rate reread_overlap{0.2, 0.35};

// Threads.

inline constexpr Rate fork{2100, 4600};
/// Cores differ in speed, so this share of a task is lost waiting for the last.
inline constexpr Rate straggle{0.013, 0.0011};
/// Where their blocks meet between two lines, since each fetches ahead into the other's.
inline constexpr Rate contended_seam{0, 49};
/// A line that two threads write, and one that one wrote and another reads.
inline constexpr Rate contended_line{59, 40};
inline constexpr Rate shared_line{10, 13};

}  // namespace ricci::cpu::rate
