#include "core/adaptive_team.hpp"

#include <gtest/gtest.h>
#include <omp.h>

#include <atomic>
#include <cstdlib>
#include <latch>
#include <thread>
#include <vector>

#include "core/threads.hpp"
#include "support/child.hpp"

namespace ricci {
namespace {

template <class Body>
void run_on(Executor& executor, int workers, Body body) {
  executor.run(
      workers, [](void* state, int worker) noexcept { (*static_cast<Body*>(state))(worker); },
      &body);
}

/// Each of its regions stalls, which makes the calling thread's next ones smaller on any executor.
class StallingTeam final : public AdaptiveTeam {
 public:
  /// Goes on through some failed trials, so that the next is a while off.
  void shrink_to_one() {
    for (const int enough = regions_ + 12; regions_ < enough && omp_get_num_procs() > 1;) {
      const int before = regions_;
      run_on(*this, 2, [](int /*worker*/) {});
      if (regions_ == before && ++spared_ == 60) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  bool was_spared() const { return spared_ > 0 || omp_get_num_procs() == 1; }

 private:
  void run_region(int /*threads*/, Work work, void* state) override {
    ++regions_;
    work(state, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(8));
  }

  int regions_ = 0;
  int spared_ = 0;
};

/// Hangs unless a long region gets a worker for each core. Counts the workers of nested regions.
bool long_region_has_all_cores() {
  const int cores = omp_get_num_procs();
  std::latch everyone(cores);
  std::atomic<int> calls = 0;
  run_on(openmp_executor(), 4 * cores, [&](int /*worker*/) {
    everyone.arrive_and_wait();
    run_on(openmp_executor(), 2, [&](int /*worker*/) {
      ++calls;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    });
  });
  return calls == cores;
}

class AdaptiveTeamTest : public testing::Test {
 protected:
  void SetUp() override {
    unsetenv("OMP_DYNAMIC");
    StallingTeam team;
    team.shrink_to_one();
    ASSERT_TRUE(team.was_spared());
  }
};

TEST_F(AdaptiveTeamTest, ALongRegionOfAShrunkTeamHasAllCores) {
  EXPECT_TRUE(long_region_has_all_cores());
}

TEST_F(AdaptiveTeamTest, SoItHasInAndAfterAForkedChild) {
  EXPECT_EQ(test::status_of_child([] { return long_region_has_all_cores() ? 0 : 1; }), 0);
  EXPECT_TRUE(long_region_has_all_cores());
}

TEST_F(AdaptiveTeamTest, CallersComeAndGo) {
  std::vector<std::jthread> callers;
  callers.reserve(6);
  for (int i = 0; i < 6; ++i) {
    callers.emplace_back([shrinks = i % 2 == 0] {
      if (shrinks) StallingTeam().shrink_to_one();
      EXPECT_TRUE(long_region_has_all_cores());
    });
  }
}

}  // namespace
}  // namespace ricci
