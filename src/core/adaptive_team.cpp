#include "core/adaptive_team.hpp"

#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <optional>
#include <utility>

#include "core/reserve.hpp"
#include "core/team_size.hpp"

namespace ricci {
namespace {

/// What a thread knows as a caller. It has no destructor, so it also serves calls during exit.
struct CallerState {
  TeamSize size;
  /// The most that its affinity has allowed, since its team keeps the mask that it was born with.
  int cores = 0;
  bool is_in_region = false;
  bool is_exiting = false;
};

constinit thread_local CallerState this_caller;

struct ReserveSlot {
  ~ReserveSlot() { this_caller.is_exiting = true; }
  std::optional<Reserve> reserve;
};

std::optional<Reserve>& reserve_slot() {
  thread_local ReserveSlot slot;
  return slot.reserve;
}

/// Null if the calling thread cannot have one.
Reserve* own_reserve() {
  if (this_caller.is_exiting) return nullptr;
  std::optional<Reserve>& reserve = reserve_slot();
  try {
    return reserve ? &*reserve : &reserve.emplace();
  } catch (const std::exception&) {
    return nullptr;
  }
}

bool user_fixed_the_team() {
  // Not to be dynamic is OpenMP's default too, so only the variable shows a choice.
  static const bool fixed = (std::getenv("OMP_DYNAMIC") != nullptr && omp_get_dynamic() == 0) ||
                            omp_get_proc_bind() != omp_proc_bind_false;
  return fixed;
}

TeamSize::Time steady_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

/// How often this thread has been put off its core since it last asked. Only Linux tells.
std::int64_t new_preemptions() {
  rusage usage = {};
#ifdef RUSAGE_THREAD
  getrusage(RUSAGE_THREAD, &usage);
#endif
  thread_local std::int64_t before = 0;
  return usage.ru_nivcsw - std::exchange(before, usage.ru_nivcsw);
}

struct BoundWork {
  Executor::Work work;
  void* state;
};

/// OpenMP does not know that a thread of the reserve is inside a region.
void work_in_reserve(void* bound, int worker) noexcept {
  this_caller.is_in_region = true;
  const auto [work, state] = *static_cast<BoundWork*>(bound);
  work(state, worker);
}

}  // namespace

void AdaptiveTeam::run(int workers, Work work, void* state) {
  CallerState& caller = this_caller;
  if (caller.is_in_region || omp_get_level() > 0) return work(state, 0);
  if (user_fixed_the_team()) return run_region(workers, work, state);

  if (workers > caller.cores) caller.cores = std::max(caller.cores, omp_get_num_procs());
  const int wanted = std::min({workers, caller.cores, omp_get_thread_limit()});
  const TeamSize::Time start = steady_time();
  const int granted = caller.size.grant(wanted, start);

  BoundWork bound{work, state};
  Reserve* reserve = granted < wanted ? own_reserve() : nullptr;
  if (reserve != nullptr) reserve->open({work_in_reserve, &bound, granted, wanted});
  caller.is_in_region = true;
  granted == 1 ? work(state, 0) : run_timed(granted, work, state, start);
  caller.is_in_region = false;
  if (reserve != nullptr) reserve->close();
}

void AdaptiveTeam::run_timed(int threads, Work work, void* state, TeamSize::Time start) {
  TeamSize& size = this_caller.size;
  struct Timed {
    BoundWork bound;
    bool asks;
    TeamSize::Region region;
  } timed{{work, state}, size.asks_for_preemptions(start), {.threads = threads}};
  const Work timed_work = [](void* data, int worker) noexcept {
    auto& [bound, asks, region] = *static_cast<Timed*>(data);
    if (worker == 1 && asks) region.preemptions = new_preemptions();
    if (worker != 0) return bound.work(bound.state, worker);
    const TeamSize::Time begin = steady_time();
    bound.work(bound.state, 0);
    region.work = steady_time() - begin;
  };
  run_region(threads, timed_work, &timed);
  timed.region.end = steady_time();
  timed.region.wait = timed.region.end - start - timed.region.work;
  // A thread that the caller wakes finds no idle core, and may be queued behind the caller itself.
  if (timed.region.preemptions) *timed.region.preemptions += new_preemptions();
  size.record(timed.region);
}

void AdaptiveTeam::prepare_for_fork() {
  if (!this_caller.is_in_region && !this_caller.is_exiting) reserve_slot().reset();
}

}  // namespace ricci
