#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include <ricci/core/context.hpp>
#include <ricci/core/operand.hpp>

#include "core/progress.hpp"

namespace ricci {

/// OpenMP ends the process when it cannot start a thread, so absurd counts are refused.
/// Throws `Error` for those, and for a negative one.
void check_thread_count(int count);

/// OpenMP's threads. Inside a caller's parallel region it uses the calling thread alone.
Executor& openmp_executor();

/// Deals the chunks `0 .. count - 1` to workers. Each has a range of its own, so that it meets the
/// same memory in every run, and helps with the others' once that is done.
class ChunkPool {
 public:
  ChunkPool(Index count, int workers) : count_(count), range_count_(std::min(workers, max_ranges)) {
    for (int i = 0; i < range_count_; ++i) {
      ranges_[i].next = count * i / range_count_;
      ranges_[i].end = count * (i + 1) / range_count_;
    }
  }

  /// One worker's hand of chunks.
  class Hand {
   public:
    Hand(ChunkPool& pool, int worker, Progress& progress)
        : pool_(pool), progress_(progress), worker_(worker) {}

    /// Below the worker count, and unique among the hands in use.
    int worker() const { return worker_; }

    std::optional<Index> next() {
      if (!keep_going(0)) return std::nullopt;
      for (; visited_ < pool_.range_count_; ++visited_) {
        Range& range = pool_.ranges_[(worker_ + visited_) % pool_.range_count_];
        const Index chunk = std::atomic_ref(range.next).fetch_add(1, std::memory_order_relaxed);
        if (chunk >= range.end) continue;
        ++taken_;
        return chunk;
      }
      return std::nullopt;
    }

    /// For a long chunk to call now and then, with the share of it that is left.
    bool keep_going(double left) {
      if (worker_ == 0) {
        const double done = (static_cast<double>(taken_) - left) * pool_.range_count_;
        progress_.report(std::min(1.0, done / static_cast<double>(pool_.count_)));
      }
      return !progress_.cancelled();
    }

   private:
    ChunkPool& pool_;
    Progress& progress_;
    int worker_;
    int visited_ = 0;
    Index taken_ = 0;
  };

 private:
  /// More workers than this share ranges.
  static constexpr int max_ranges = 64;

  struct alignas(64) Range {
    Index next;
    Index end;
  };

  Index count_;
  int range_count_;
  std::array<Range, max_ranges> ranges_;
};

/// Keeps the monitor in touch while the thread that started the run has nothing left to do, and
/// returns once no helper is at work.
void report_until_idle(const std::atomic<int>& helpers, Progress& progress);

/// Calls `body(hand)` on up to `workers` threads, which between them draw every chunk once.
/// `team` is the plan's thread count: a team of changing size would make OpenMP respawn threads.
template <class Body>
void parallel_for(Index count, int workers, int team, const Context& context, Progress& progress,
                  const Body& body) {
  ChunkPool pool(count, workers);
  std::atomic<int> helpers = 0;
  const std::int64_t reports = progress.reports();
  auto work = [&](int worker) {
    if (worker >= workers) return;
    const bool counted = worker > 0 && progress.is_watched();
    if (counted) ++helpers;
    ChunkPool::Hand hand(pool, worker, progress);
    body(hand);
    if (counted) --helpers;
    // If no report fell due in this worker's chunks, the others' are short too.
    if (worker == 0 && progress.reports() > reports) report_until_idle(helpers, progress);
  };
  if (workers == 1) return work(0);
  Executor& executor = context.executor != nullptr ? *context.executor : openmp_executor();
  executor.run(
      team,
      [](void* state, int worker) noexcept { (*static_cast<decltype(work)*>(state))(worker); },
      &work);
}

}  // namespace ricci
