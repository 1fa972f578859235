#include "runtime/tasks/crew.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "device/per_process.hpp"

namespace ricci::detail {
namespace {

/// A GPU copies in, computes and copies out at once, while a fourth task is being prepared.
constexpr int tasks_on_a_gpu = 4;

/// About what it takes to wake a thread. The next step of a plan is usually closer.
constexpr std::chrono::microseconds spin_time{50};

template <class Done>
void spin_until(Done done) {
  const auto end = std::chrono::steady_clock::now() + spin_time;
  while (!done() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

struct Crews {
  std::mutex mutex;
  std::map<int, Crew> by_index;
};

}  // namespace

int Crew::limit() const { return device_.is_cpu() ? num_threads() : tasks_on_a_gpu; }

void Crew::summon(int count) noexcept {
  ++additions_;
  auto demand = busy_ + std::ssize(jobs_);
  for (const Region* const region : regions_) demand += region->workers - region->next;
  try {
    for (; threads_ < limit() && threads_ < demand; ++threads_) {
      std::thread([this] { serve(); }).detach();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer will do.
  }
  if (count > 1) return wanted_.notify_all();
  wanted_.notify_one();
}

Crew::Job Crew::make_job(std::function<void()> function) {
  Queue queue;
  return queue.extract(queue.emplace(0, std::move(function)).first);
}

void Crew::post(std::uint64_t number, Job job) noexcept {
  job.key() = number;
  std::unique_lock lock(mutex_);
  const auto at = jobs_.insert(std::move(job)).position;
  summon(1);
  if (threads_ > 0) return;
  const auto own = jobs_.extract(at);
  lock.unlock();
  own.mapped()();
}

void Crew::run(int workers, Work work, void* state) {
  Region region{work, state, workers};
  std::unique_lock lock(mutex_);
  if (workers > 1) {
    regions_.push_back(&region);
    summon(workers - 1);
  }
  lock.unlock();
  work(state, 0);
  lock.lock();
  std::erase(regions_, &region);
  if (region.helpers == 0) return;
  lock.unlock();
  spin_until([&] { return region.helpers == 0; });
  lock.lock();
  helped_.wait(lock, [&] { return region.helpers == 0; });
}

void Crew::help(std::unique_lock<std::mutex>& lock) {
  Region& region = *regions_.front();
  const int worker = region.next++;
  if (region.next == region.workers) regions_.erase(regions_.begin());
  ++region.helpers;
  ++busy_;
  lock.unlock();
  region.work(region.state, worker);
  lock.lock();
  --busy_;
  if (--region.helpers == 0) helped_.notify_all();
  if (!jobs_.empty() || !regions_.empty()) return;
  const std::uint64_t seen = additions_;
  lock.unlock();
  spin_until([&] { return additions_ != seen; });
  lock.lock();
}

void Crew::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    wanted_.wait(lock, [&] { return busy_ < limit() && (!jobs_.empty() || !regions_.empty()); });
    if (jobs_.empty()) {
      help(lock);
      continue;
    }
    auto job = jobs_.extract(jobs_.begin());
    ++busy_;
    lock.unlock();
    job.mapped()();
    job = {};
    lock.lock();
    --busy_;
  }
}

Crew& crew_of(Device device) {
  auto& crews = per_process<Crews>();
  const std::scoped_lock lock(crews.mutex);
  return crews.by_index.try_emplace(device.is_cpu() ? -1 : device.index, device).first->second;
}

}  // namespace ricci::detail
