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

/// The bytes from an address to the next start of a cache line.
[[gnu::always_inline]] inline Index gap_to_line(const std::byte* p) {
  return static_cast<Index>(-reinterpret_cast<std::uintptr_t>(p) % line_bytes);
}

/// Fetches the next block's cache lines into level 2, a few at a time while the kernels work on
/// this one. A long burst would fill the line buffers and stall the arithmetic.
class Prefetch {
 public:
  /// The lines that are asked for together.
  static constexpr Index group = 4;

  /// Queues up to three tensors, each with a whole number of groups.
  void add(const std::byte* base, std::span<const Index> lines) {
    if (lines.empty()) return;
    if (now_.next != now_.end) waiting_[waiting_count_++] = now_;
    now_ = {.base = base, .next = lines.data(), .end = lines.data() + lines.size()};
    groups_ += std::ssize(lines) / group;
  }

  /// Spreads the queued lines over `sums` sums of `terms` terms each.
  void pace(Index sums, Index terms) {
    if (groups_ == 0) return;
    const Index per_sum = (groups_ + sums - 1) / sums;
    interval_ = std::max<Index>(1, (terms + per_sum - 1) / per_sum);
    const Index ticks = (terms + interval_ - 1) / interval_;
    burst_ = (per_sum + ticks - 1) / ticks;
  }

  /// Returns how many terms may pass before the next call. Each sum starts with one.
  [[gnu::always_inline]] Index tick() {
    const Index* next = now_.next;
    if (next == now_.end) return never;
    Index left = burst_;
    do {
      for (Index i = 0; i < group; ++i) __builtin_prefetch(now_.base + next[i], 0, 2);
      next += group;
    } while (next != now_.end && --left != 0);
    now_.next = next;
    if (next == now_.end && waiting_count_ > 0) now_ = waiting_[--waiting_count_];
    return interval_;
  }

  /// For a single sum: ticks as often as is due after so many more terms.
  [[gnu::always_inline]] void advance(Index terms) {
    for (due_ -= terms; due_ < 0;) due_ += tick();
  }

 private:
  static constexpr Index never = Index{1} << 30;

  struct Queue {
    const std::byte* base = nullptr;
    const Index* next = nullptr;
    const Index* end = nullptr;
  };

  Queue now_;
  Index burst_ = 1;
  Index interval_ = never;
  Index groups_ = 0;
  Index due_ = 0;
  std::size_t waiting_count_ = 0;
  std::array<Queue, 2> waiting_;
};

}  // namespace ricci::cpu
