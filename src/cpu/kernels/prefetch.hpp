#pragma once

#include <array>
#include <cstddef>
#include <span>

#include <ricci/core/operand.hpp>

namespace ricci::cpu {

inline constexpr Index line_bytes = 64;

/// Fetches the next block's cache lines into level 2, a few at a time while the kernels work on
/// this one. A burst would fill the line buffers and stall the arithmetic.
class Prefetch {
 public:
  /// Queues up to three tensors.
  void add(const std::byte* base, std::span<const Index> lines) {
    if (lines.empty()) return;
    if (now_.next != now_.end) waiting_[waiting_count_++] = now_;
    now_ = {.base = base, .next = lines.data(), .end = lines.data() + lines.size()};
    total_ += static_cast<Index>(lines.size());
  }

  /// Spreads the queued lines over so many calls of `tick`.
  void pace(Index ticks) { burst_ = (total_ + ticks - 1) / ticks; }

  [[gnu::always_inline]] void tick() {
    const Index* next = now_.next;
    if (next == now_.end) return;
    const Index* stop = now_.end - next > burst_ ? next + burst_ : now_.end;
    for (; next != stop; ++next) __builtin_prefetch(now_.base + *next, 0, 2);
    now_.next = next;
    if (next == now_.end && waiting_count_ > 0) now_ = waiting_[--waiting_count_];
  }

 private:
  struct Queue {
    const std::byte* base = nullptr;
    const Index* next = nullptr;
    const Index* end = nullptr;
  };

  Queue now_;
  Index burst_ = 0;
  Index total_ = 0;
  std::size_t waiting_count_ = 0;
  std::array<Queue, 2> waiting_;
};

}  // namespace ricci::cpu
