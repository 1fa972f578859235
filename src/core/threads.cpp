#include "core/threads.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <pthread.h>

#include <chrono>
#include <span>
#include <thread>

#include <ricci/core/error.hpp>

#include "core/adaptive_team.hpp"

namespace ricci {
namespace {

constexpr int max_threads = 1024;

/// A wait comes at most once for each report, so this adds under 1% to a run.
constexpr std::chrono::microseconds nap{200};

std::atomic<int> chosen_threads = 0;

class OpenMpExecutor final : public AdaptiveTeam {
 public:
  // GCC's runtime would wait in a forked child for threads that only the parent has. Releasing them
  // before the fork makes both processes start new ones. LLVM's runtime has handlers of its own.
  OpenMpExecutor() {
    pthread_atfork(prepare_for_fork, nullptr, nullptr);
#ifndef KMP_VERSION_MAJOR
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
  }

 private:
  void run_region(int threads, Work work, void* state) override {
#pragma omp parallel num_threads(threads)
    work(state, omp_get_thread_num());
  }
};

// The fork handler must be there even if it was the caller who started OpenMP's threads.
[[maybe_unused]] const Executor& registered_at_load = openmp_executor();

}  // namespace

void check_thread_count(int count) {
  if (count < 0 || count > max_threads) {
    throw Error(fmt::format("the thread count must be 1 to {}, or 0 for the default, but is {}",
                            max_threads, count));
  }
}

double ChunkPool::share_done(double unfinished) {
  Index drawn = count_;
  for (Range& range : std::span(ranges_).first(range_count_)) {
    const Index next = std::atomic_ref(range.next).load(std::memory_order_relaxed);
    drawn -= std::max<Index>(range.end - next, 0);
  }
  const double done = static_cast<double>(drawn) - unfinished;
  return done > 0 ? done / static_cast<double>(count_) : 0;
}

void ChunkPool::keep_failure() noexcept {
  if (has_failed_.exchange(true)) return;
  failure_ = std::current_exception();
  for (Range& range : std::span(ranges_).first(range_count_)) {
    std::atomic_ref(range.next).store(range.end, std::memory_order_relaxed);
  }
}

void ChunkPool::report_until_idle(Progress& progress) const {
  while (helpers_ > 0 && !progress.cancelled()) {
    std::this_thread::sleep_for(nap);
    progress.report(0);
  }
}

void set_num_threads(int count) {
  check_thread_count(count);
  chosen_threads.store(count, std::memory_order_relaxed);
}

int num_threads() {
  if (const int chosen = chosen_threads.load(std::memory_order_relaxed)) return chosen;
  // Asked once, so that the plans, and with them the bits, do not depend on the calling thread.
  static const int default_threads = std::min(omp_get_max_threads(), max_threads);
  return default_threads;
}

Executor& openmp_executor() {
  static OpenMpExecutor executor;
  return executor;
}

}  // namespace ricci
