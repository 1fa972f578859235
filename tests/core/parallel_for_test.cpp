#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "core/threads.hpp"

namespace ricci::test {
namespace {

/// Grants so many of the workers that are asked for, and runs the last one first.
struct InTurn : Executor {
  explicit InTurn(int workers) : granted(workers) {}

  void run(int /*workers*/, Work work, void* state) override {
    for (int worker = granted - 1; worker > 0; --worker) std::thread(work, state, worker).join();
    work(state, 0);
  }

  int granted;
};

struct LastReport : Monitor {
  bool keep_going(double done) noexcept override {
    last = done;
    return true;
  }

  double last = -1;
};

void wait_until_due(const Progress& progress) {
  while (!progress.is_due()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

TEST(ParallelFor, ReportsTheShareOfAllChunksWhenOneWorkerOfFourIsGranted) {
  InTurn executor(1);
  LastReport monitor;
  Progress progress(&monitor);
  parallel_for(8, 4, 4, {.executor = &executor}, progress, [&](ChunkPool::Hand& hand) {
    for (int i = 0; i < 3; ++i) ASSERT_TRUE(hand.next());
    wait_until_due(progress);
    ASSERT_TRUE(hand.next());
    EXPECT_EQ(monitor.last, 3.0 / 8);
    wait_until_due(progress);
    hand.keep_going(0.25);
    EXPECT_EQ(monitor.last, 3.75 / 8);
  });
}

TEST(ParallelFor, CountsTheChunksThatAHelperHasFinished) {
  InTurn executor(2);
  LastReport monitor;
  Progress progress(&monitor);
  parallel_for(8, 2, 2, {.executor = &executor}, progress, [&](ChunkPool::Hand& hand) {
    for (int i = 0; i < (hand.worker() == 0 ? 1 : 6); ++i) ASSERT_TRUE(hand.next());
    if (hand.worker() != 0) return;
    wait_until_due(progress);
    hand.next();
    EXPECT_EQ(monitor.last, 7.0 / 8);
  });
}

TEST(ParallelFor, ThrowsWhatAWorkerThrewAndDealsNoMore) {
  for (const int workers : {1, 3}) {
    InTurn executor(workers);
    Progress progress(nullptr);
    std::atomic<int> drawn = 0;
    const auto body = [&](ChunkPool::Hand& hand) {
      while (hand.next()) {
        if (++drawn == 2) throw std::range_error("the second chunk");
      }
    };
    EXPECT_THROW(parallel_for(9, workers, workers, {.executor = &executor}, progress, body),
                 std::range_error);
    EXPECT_EQ(drawn, 2);
  }
}

}  // namespace
}  // namespace ricci::test
