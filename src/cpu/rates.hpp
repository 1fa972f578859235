#pragma once

// The constants of the cost model, in cycles of one core unless they say otherwise. They are a fit
// to timings of random contractions under random schedules; docs/performance.md gives the method.
// Only their proportions matter. `continued_tile`, `broadcast_reread_line` and `l2_overflow_slope`
// are set from timings of large matrix products instead, whose long sums gain a tenth that the fit
// does not see. `cold_factor` and `many_broadcast_streams_factor` come from steps timed inside
// networks.

namespace ricci::cpu::rate {

// The kernels, with their data in level 1.

/// What each load adds to a term, beyond the units that bound it.
inline constexpr double load = 0.066;
/// What a vector from a caller's tensor adds, since it mostly straddles two lines.
inline constexpr double direct_load = 1.4;
inline constexpr double kernel_call = 19;
inline constexpr double outer_tile = 2.8;
inline constexpr double batched_tile = 8.9;
inline constexpr double dot_tile = 7.2;
inline constexpr double dot_run = 2.3;
/// Finishing one vector of sums: from the registers, through the stack, and by adding up its lanes.
inline constexpr double finish_dense = 3.7;
inline constexpr double finish = 3.5;
inline constexpr double finish_dot = 6.8;
/// What a tile adds that continues a sum from an earlier block.
inline constexpr double continued_tile = 100;
/// Visiting a block, apart from its work.
inline constexpr double block = 260;

// Copies, with their data in level 1.

inline constexpr double copy_call = 94;
inline constexpr double run = 2.2;
inline constexpr double run_vector = 3.7;
/// One round of a transposition, for one vector.
inline constexpr double transpose_round = 1.1;
inline constexpr double window = 3;
inline constexpr double gather = 1.2;
inline constexpr double scatter = 2.8;
inline constexpr double cast = 0.4;

// One cache line from level 2.

inline constexpr double packed_line = 0.86;
/// From a caller's tensor: the first time in a block, and again.
inline constexpr double direct_line = 1.8;
inline constexpr double direct_reread_line = 2.2;
/// For X in the outer form: the first time, from a caller's tensor or a pack, and again.
inline constexpr double direct_broadcast_line = 3.8;
inline constexpr double broadcast_line = 6.1;
inline constexpr double broadcast_reread_line = 0.8;
/// Again, where the terms are so far apart that the level-1 prefetcher does not follow.
inline constexpr double strided_reread_line = 3.9;
inline constexpr double written_line = 3.9;
inline constexpr double direct_written_line = 2.1;
inline constexpr double copied_line = 4.4;
/// The shares of level 1 in which a panel of X, and then all of a block, are kept.
inline constexpr double l1_panel_share = 0.12;
inline constexpr double l1_block_share = 0.46;
/// The share of level 2 from which blocks evict each other, the further share by which they all
/// miss, and the factor by which a line then slows.
inline constexpr double l2_share = 0.55;
inline constexpr double l2_overflow_share = 1.6;
inline constexpr double l2_miss_factor = 2.4;
/// The share by which all work slows for each further level 2 that the blocks would fill.
inline constexpr double l2_overflow_slope = 0.2;

// One cache line from further away.

inline constexpr double l3_line = 1.7;
inline constexpr double memory_line = 8.7;
/// Starting a run costs as much as so many lines.
inline constexpr double run_start_lines = 0.18;
/// Factors: for a line that is written, and for one that is prefetched.
inline constexpr double write_factor = 1.1;
inline constexpr double prefetched_factor = 1.2;
/// Factors for reading in place a single run at a time, and more than the hardware follows.
inline constexpr double one_stream_factor = 1.1;
inline constexpr double many_streams_factor = 1.2;
/// The same where single elements are read, and each miss holds up a whole term.
inline constexpr double many_broadcast_streams_factor = 1.9;
/// For an operand that the other steps of a program have pushed out, with its pages' addresses.
inline constexpr double cold_factor = 1.4;
/// The hardware's prefetcher needs so many bytes of a run to get going, and shorter runs are slower
/// by up to this share, or by the next if they are prefetched.
inline constexpr double ramp_bytes = 1500;
inline constexpr double ramp = 0.73;
inline constexpr double prefetched_ramp = 0.37;
inline constexpr double prefetch_issue = 2.2;
inline constexpr double streamed_line = 3.8;
/// Starting a run of streaming stores from a kernel, and from a buffer.
inline constexpr double streamed_run = 4.7;
inline constexpr double staged_run = 32;

// Of two equally long activities that run side by side, this share of one is not hidden.

inline constexpr double cache_leak = 0.68;
inline constexpr double copy_leak = 0.51;
inline constexpr double memory_leak = 0.47;
inline constexpr double copy_memory_leak = 0.95;
/// The share of an unprefetched fetch that overlaps a kernel: for D, and for an operand whose block
/// is read once or often.
inline constexpr double written_overlap = 0.18;
inline constexpr double streamed_overlap = 0.41;
inline constexpr double reread_overlap = 0.2;

// Threads.

inline constexpr double fork = 2100;
/// Cores differ in speed, so this share of a task is lost waiting for the last.
inline constexpr double straggle = 0.013;
/// A line that two threads write, and one that one wrote and another reads.
inline constexpr double contended_line = 59;
inline constexpr double shared_line = 10;

}  // namespace ricci::cpu::rate
