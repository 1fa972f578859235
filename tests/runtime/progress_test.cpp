#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <thread>

#include <ricci/core/error.hpp>

#include "array.hpp"
#include "core/threads.hpp"
#include "support/executors.hpp"

namespace ricci::test {
namespace {

struct TwoThreads : Executor {
  void run(int /*workers*/, Work work, void* state) override {
    const std::jthread helper(work, state, 1);
    work(state, 0);
  }
};

struct CountingMonitor : Monitor {
  explicit CountingMonitor(int limit) : patience(limit) {}

  bool keep_going(double done) noexcept override {
    EXPECT_GE(done, last);
    last = done;
    return ++reports < patience;
  }

  int patience;
  int reports = 0;
  double last = 0;
};

TEST(Progress, ReachesAHelperAfterTheCallerHasRunOutOfWork) {
  TwoThreads executor;
  CountingMonitor monitor(3);
  Progress progress(&monitor);
  std::atomic<bool> helper_has_chunk = false;
  parallel_for(2, 2, 2, {.executor = &executor}, progress, [&](ChunkPool::Hand& hand) {
    while (hand.next()) {
      if (hand.worker() == 0) {
        while (hand.keep_going(0.5) && (monitor.reports == 0 || !helper_has_chunk)) {
          monitor.patience = monitor.reports + 3;
          std::this_thread::yield();
        }
        continue;
      }
      helper_has_chunk = true;
      // A chunk of half a minute.
      for (int i = 0; i < 30'000 && hand.keep_going(0.5); ++i) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
  });
  EXPECT_TRUE(progress.cancelled());
}

TEST(Progress, GoesOnWhileThePartsOfASumAreAddedUp) {
  // Lets the first loop finish, and stops the second.
  struct Stopper : Monitor {
    bool keep_going(double /*done*/) noexcept override { return executor.loops() == 0; }
    SlowExecutor executor;
  };
  const Array input({64, 4096});
  Array result({4096});
  for (const Reducer reducer : {Reducer::sum, Reducer::norm2}) {
    Stopper stopper;
    const Plan plan({.pattern = "i j -> j", .verb = Verb::reduce, .reducer = reducer},
                    operands({input}), nullptr,
                    {.context = {.executor = &stopper.executor, .monitor = &stopper, .threads = 2},
                     .tuning = {.sum_parts = 8, .cache_bytes = 16384}});
    EXPECT_THROW(plan.run(result, {input}), Interrupted) << plan.explain();
  }
}

}  // namespace
}  // namespace ricci::test
