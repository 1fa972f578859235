#include "linalg/solvers/watched.hpp"

#include <chrono>
#include <future>
#include <system_error>
#include <thread>

#include <ricci/core/error.hpp>

namespace ricci::linalg::solvers {
namespace {

/// Fewer entries take a fraction of a second under a fill-reducing ordering.
constexpr Index entries_worth_a_thread = 10'000;

constexpr std::chrono::milliseconds between_looks{10};

}  // namespace

void check_monitor(Progress& progress) {
  progress.report(0);
  if (progress.cancelled()) throw Interrupted();
}

void run_watched(Index entries, Progress& progress, const std::function<void()>& work) {
  if (!progress.is_watched() || entries < entries_worth_a_thread) return work();
  check_monitor(progress);
  std::packaged_task<void()> task(work);
  std::future<void> done = task.get_future();
  std::thread thread;
  try {
    thread = std::thread(std::move(task));
  } catch (const std::system_error&) {
    return work();
  }
  while (done.wait_for(between_looks) == std::future_status::timeout) {
    progress.report(0);
    if (progress.cancelled()) {
      thread.detach();
      throw Interrupted();
    }
  }
  thread.join();
  done.get();
}

}  // namespace ricci::linalg::solvers
