#pragma once

#include <chrono>
#include <limits>

#include <ricci/core/context.hpp>

#include "core/progress.hpp"

namespace ricci {

/// What all parts of one search share: its clock, if it has a time limit, and its monitor.
/// Work is measured in nanoseconds of one core. Without a time limit these are only counted, by
/// rough prices, so that nothing depends on the machine's speed.
class Budget {
 public:
  /// 0 seconds set no limit.
  Budget(double seconds, const Context& context);

  bool is_timed() const { return limit_ > 0; }
  /// The nanoseconds since the start, and those until the limit. Both need a time limit.
  double elapsed() const;
  double left() const { return limit_ - reserved_ - elapsed(); }
  /// Brings the limit forward, to leave time for finishing a tree that took `work` to build. False
  /// if it is too late for that. For the calling thread, while no other is at work.
  bool reserve_for(double work);

  /// Tells the monitor how far the time has run. For the calling thread.
  void report();
  /// Throws `Interrupted` if the monitor has asked to stop.
  void check() const;

  int threads() const { return threads_of(context_); }
  const Context& context() const { return context_; }
  Progress& progress() { return progress_; }

 private:
  Context context_;
  Progress progress_;
  double limit_;
  double reserved_ = 0;
  std::chrono::steady_clock::time_point start_;
};

/// One thread's account of the work on one job.
class Meter {
 public:
  /// Only the meter of the thread that started the search `reports` to the monitor.
  explicit Meter(Budget& budget, double allowance = std::numeric_limits<double>::infinity(),
                 bool reports = true);

  /// Counts some work. False once the whole search must end, for its time limit or its monitor.
  bool spend(double work) {
    work_ += work;
    if (work_ >= next_look_) look();
    return !stopped_;
  }
  /// Whether the job may go on: it has work left, and the search has not ended.
  bool allows(double work) { return spend(work) && spent() < allowance_; }

  double spent() const { return budget_->is_timed() ? seen_ - start_ : work_; }
  double allowance() const { return allowance_; }
  bool is_cancelled() const { return budget_->progress().cancelled(); }

 private:
  void look();

  Budget* budget_;
  double allowance_;
  bool reports_;
  bool stopped_ = false;
  double work_ = 0;
  double next_look_ = 0;
  // By the budget's clock.
  double start_ = 0;
  double seen_ = 0;
};

}  // namespace ricci
