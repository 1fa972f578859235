#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <ricci/core/operand.hpp>

namespace ricci::cpu {

inline constexpr Index line_bytes = 64;
/// The usual page. The hardware's prefetcher follows one stream in each.
inline constexpr Index page_bytes = 4096;

inline constexpr Index l1_ways = 8;
/// Lines that lie a multiple of this apart have only a few sets of level 1 between them.
inline constexpr Index crowding_bytes = 1024;

/// The bytes from an address to the next start of a cache line.
[[gnu::always_inline]] inline Index gap_to_line(const std::byte* p) {
  return static_cast<Index>(-reinterpret_cast<std::uintptr_t>(p) % line_bytes);
}

/// The partial lines at the ends of a streamed run are stored through the cache. A miss there would
/// hold up every store behind it, so they are fetched this many runs early.
inline constexpr Index ends_lead = 4;

[[gnu::always_inline]] inline void fetch_ends(const std::byte* run, Index bytes) {
  if (gap_to_line(run) != 0) __builtin_prefetch(run, 1);
  if (gap_to_line(run + bytes) != 0) __builtin_prefetch(run + bytes, 1);
}

/// Fetches the next block's cache lines into level 2, a few at a time while the kernels and
/// copies work on this one. A long burst would fill the line buffers and stall the arithmetic.
class Prefetch {
 public:
  /// The lines that are asked for together.
  static constexpr Index group = 4;

  /// Queues up to three tensors, each with a whole number of groups. The last comes first.
  void add(const std::byte* base, std::span<const Index> lines) {
    if (lines.empty()) return;
    if (now_.next != now_.end) waiting_[waiting_count_++] = now_;
    now_ = {.base = base, .next = lines.data(), .end = lines.data() + lines.size()};
  }

  /// Spreads a share of the lines that are left over so many units of `advance`.
  void pace(Index work, double share) {
    const double groups = share * static_cast<double>(groups_left());
    due_ = never;
    if (groups >= 1) {
      due_ = 0;
      interval_ = 1 + static_cast<Index>(static_cast<double>(work * unit) / groups);
    }
  }

  /// The same for `sums` sums of `terms` terms each, whose loops call `tick`.
  void pace_sums(Index sums, Index terms, double share) {
    const auto per_sum = static_cast<Index>(share * static_cast<double>(groups_left())) / sums;
    stride_ = (terms + per_sum) / (per_sum + 1);
    pace(sums * ((terms + stride_ - 1) / stride_), share);
  }

  /// Returns how many terms may pass before the next call. Each sum starts with one.
  [[gnu::always_inline]] Index tick(Index sums = 1) {
    advance(sums);
    return stride_;
  }

  /// Asks for the lines that are due after so much more work.
  [[gnu::always_inline]] void advance(Index work) {
    Index due = due_ - (work * unit);
    for (; due < 0; due += interval_) {
      for (Index i = 0; i < group; ++i) __builtin_prefetch(now_.base + now_.next[i], 0, 2);
      now_.next += group;
      if (now_.next != now_.end) continue;
      if (waiting_count_ == 0) due = never;
      if (waiting_count_ > 0) now_ = waiting_[--waiting_count_];
    }
    due_ = due;
  }

 private:
  /// Work is counted in fixed point, since several groups may be due for one unit of it.
  static constexpr Index unit = 256;
  static constexpr Index never = Index{1} << 60;

  struct Queue {
    const std::byte* base = nullptr;
    const Index* next = nullptr;
    const Index* end = nullptr;
  };

  Index groups_left() const {
    Index lines = now_.end - now_.next;
    for (std::size_t i = 0; i < waiting_count_; ++i) lines += waiting_[i].end - waiting_[i].next;
    return lines / group;
  }

  Queue now_;
  /// The work until the next group, and between two of them.
  Index due_ = never;
  Index interval_ = 0;
  Index stride_ = 1;
  std::size_t waiting_count_ = 0;
  std::array<Queue, 2> waiting_;
};

}  // namespace ricci::cpu
