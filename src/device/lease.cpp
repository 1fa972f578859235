#include "device/lease.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <new>
#include <vector>

#include "core/check_in.hpp"
#include "device/eviction.hpp"
#include "device/per_process.hpp"
#include "device/resources.hpp"

namespace ricci::device {
namespace {

/// Until then, a pause need not make the register, which could fail.
constinit thread_local bool has_leased = false;

}  // namespace

/// The leases of the process.
class Lease::Register {
 public:
  void enter(Lease& lease, Progress& progress) {
    std::unique_lock lock(mutex_);
    lease.relieved_ = false;
    // One that is in already may be what the urgent one waits for.
    if (lease.state_ != State::absent) return;
    if (!is_nested(lease)) wait(lock, progress, [&] { return !is_kept_out(lease); });
    leases_.push_back(&lease);
    lease.state_ = State::at_work;
  }

  void admit(Lease& lease) {
    if (!lease.urgent_) return;  // Only its own thread changes this.
    const std::scoped_lock lock(mutex_);
    lease.urgent_ = false;
    changed_.notify_all();
  }

  void leave(Lease& lease) {
    const std::scoped_lock lock(mutex_);
    remove(lease);
  }

  /// After an attempt has failed. Returns whether to try again.
  bool await_relief(Lease& lease, Progress& progress) {
    std::unique_lock lock(mutex_);
    if (is_nested(lease)) return await_in_nest(lock, lease, progress);
    if (lease.urgent_) {
      wait(lock, progress,
           [&] { return lease.relieved_ || !any_other(lease, State::awaits_memory); });
      return lease.relieved_;
    }
    // What it took for a moment may be what another has lacked.
    remove(lease);
    wait(lock, progress, [&] { return !is_kept_out(lease); });
    leases_.push_back(&lease);
    lease.state_ = State::at_work;
    lease.urgent_ = true;
    return true;
  }

  void set_own_state(State from, State to) {
    const std::scoped_lock lock(mutex_);
    change_own(from, to);
  }

 private:
  static constexpr std::chrono::milliseconds monitor_interval{20};

  void remove(Lease& lease) {
    if (std::erase(leases_, &lease) == 0) return;
    for (Lease* const other : leases_) {
      if (other->thread_ != lease.thread_ && other->device_ == lease.device_)
        other->relieved_ = true;
    }
    lease.state_ = State::absent;
    lease.urgent_ = false;
    changed_.notify_all();
  }

  /// A thread that holds memory already cannot queue behind one that waits for that memory.
  bool await_in_nest(std::unique_lock<std::mutex>& lock, const Lease& lease, Progress& progress) {
    change_own(State::at_work, State::awaits_memory);
    std::exception_ptr interruption;
    try {
      wait(lock, progress, [&] { return lease.relieved_ || !any_other(lease, State::at_work); });
    } catch (const Interrupted&) {
      interruption = std::current_exception();
    }
    change_own(State::awaits_memory, State::at_work);
    if (interruption) std::rethrow_exception(interruption);
    return lease.relieved_;
  }

  void change_own(State from, State to) {
    for (Lease* const lease : leases_) {
      if (lease->thread_ != std::this_thread::get_id() || lease->state_ != from) continue;
      lease->state_ = to;
      changed_.notify_all();
    }
  }

  bool is_nested(const Lease& lease) const {
    return std::ranges::any_of(leases_, [&](const Lease* other) {
      return other != &lease && other->thread_ == lease.thread_;
    });
  }

  bool is_kept_out(const Lease& lease) const {
    return std::ranges::any_of(leases_, [&](const Lease* other) {
      return other != &lease && other->urgent_ && other->device_ == lease.device_;
    });
  }

  /// Whether another thread has a lease on the same device that is no further from work than this.
  bool any_other(const Lease& lease, State furthest) const {
    return std::ranges::any_of(leases_, [&](const Lease* other) {
      return other->thread_ != lease.thread_ && other->device_ == lease.device_ &&
             other->state_ <= furthest && !(other->urgent_ && furthest == State::at_work);
    });
  }

  template <class Done>
  void wait(std::unique_lock<std::mutex>& lock, Progress& progress, Done done) {
    if (!progress.is_watched()) return changed_.wait(lock, done);
    while (!changed_.wait_for(lock, monitor_interval, done)) {
      lock.unlock();
      progress.report(0);
      lock.lock();
      if (progress.cancelled()) throw Interrupted();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Lease*> leases_;
};

Lease::~Lease() {
  if (state_ != State::absent) per_process<Register>().leave(*this);
}

void Lease::take(const Need& need, const std::function<void()>& attempt) {
  auto& all = per_process<Register>();
  has_leased = true;
  Progress progress(monitor_);
  const bool evicts = !device_.is_cpu();
  while (true) {
    all.enter(*this, progress);
    std::exception_ptr lack;
    try {
      attempt();
      return all.admit(*this);
    } catch (const OutOfMemory&) {
      lack = std::current_exception();
    } catch (const std::bad_alloc&) {
      lack = std::current_exception();
    }
    if (evicts && evict(device_, {.bytes = need.bytes})) continue;
    if (all.await_relief(*this, progress)) continue;
    if (evicts && need.spills && evict(device_, {.bytes = need.bytes, .spills = true})) continue;
    all.leave(*this);
    std::rethrow_exception(lack);
  }
}

Lease::Pause::Pause() {
  if (has_leased) per_process<Register>().set_own_state(State::at_work, State::awaits_tasks);
}

Lease::Pause::~Pause() {
  if (has_leased) per_process<Register>().set_own_state(State::awaits_tasks, State::at_work);
}

}  // namespace ricci::device
