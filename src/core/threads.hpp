#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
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
      if (!goes_on(0, 1)) return std::nullopt;
      for (; visited_ < pool_.range_count_; ++visited_) {
        Range& range = pool_.ranges_[(worker_ + visited_) % pool_.range_count_];
        const Index chunk = std::atomic_ref(range.next).fetch_add(1, std::memory_order_relaxed);
        if (chunk < range.end) return chunk;
      }
      return std::nullopt;
    }

    /// For a long chunk to call now and then, with the share of it that is left.
    bool keep_going(double left) { return goes_on(left, left); }

   private:
    /// With the share that is left of this hand's chunk, and a guess at that of each helper's.
    bool goes_on(double left, double left_to_helpers) {
      if (worker_ == 0 && progress_.is_due()) {
        progress_.report(pool_.share_done(left + (left_to_helpers * pool_.helpers_)));
      }
      return !progress_.cancelled();
    }

    ChunkPool& pool_;
    Progress& progress_;
    int worker_;
    int visited_ = 0;
  };

  /// Calls `body(hand)` as one worker. What it throws is kept, and ends the dealing.
  template <class Body>
  void work(int worker, Progress& progress, const Body& body) noexcept {
    const bool counted = worker > 0 && progress.is_watched();
    const std::int64_t reports = worker == 0 ? progress.reports() : 0;
    if (counted) ++helpers_;
    try {
      Hand hand(*this, worker, progress);
      body(hand);
    } catch (...) {
      keep_failure();
    }
    if (counted) --helpers_;
    // If no report fell due in this worker's chunks, the others' are short too.
    if (worker == 0 && progress.reports() > reports) report_until_idle(progress);
  }

  /// Throws the first exception that was kept, if any. No worker may be at work.
  void throw_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  /// More workers than this share ranges.
  static constexpr int max_ranges = 64;

  struct alignas(64) Range {
    Index next;
    Index end;
  };

  /// The share of all chunks that have been drawn, but for `unfinished` ones.
  double share_done(double unfinished);
  void keep_failure() noexcept;
  /// Keeps the monitor in touch while the thread that started the run has nothing left to do.
  void report_until_idle(Progress& progress) const;

  Index count_;
  int range_count_;
  /// The workers but the first that are at work, if the run has a monitor.
  std::atomic<int> helpers_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  std::array<Range, max_ranges> ranges_;
};

/// Calls `body(hand)` on up to `workers` threads, which between them draw every chunk once.
/// `team` is the plan's thread count: a team of changing size would make OpenMP respawn threads.
/// Once a body throws no chunk is dealt, and its exception comes out when all have returned.
template <class Body>
void parallel_for(Index count, int workers, int team, const Context& context, Progress& progress,
                  const Body& body) {
  ChunkPool pool(count, workers);
  auto work = [&](int worker) {
    if (worker < workers) pool.work(worker, progress, body);
  };
  if (workers == 1) {
    work(0);
  } else {
    Executor& executor = context.executor != nullptr ? *context.executor : openmp_executor();
    executor.run(
        team,
        [](void* state, int worker) noexcept { (*static_cast<decltype(work)*>(state))(worker); },
        &work);
  }
  pool.throw_failure();
}

}  // namespace ricci
