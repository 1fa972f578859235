#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#include <ricci/core/context.hpp>

namespace ricci {

/// One run's link to its `Monitor`: it paces the reports and spreads a cancellation to all threads.
class Progress {
 public:
  explicit Progress(Monitor* monitor) : monitor_(monitor) {}

  /// Later reports describe the part of the run from `begin` to `begin + share`.
  void enter(double begin, double share) {
    begin_ = begin;
    share_ = share;
  }

  /// Says how much of the current part is done. Only the thread that started the run may call it.
  /// The first call only starts the clock, so that a short run never disturbs the monitor. What the
  /// monitor hears never falls, so a step may count from 0 again in a later phase.
  void report(double done) {
    if (!is_due()) return;
    const bool first = due_ == Time{};
    due_ = std::chrono::steady_clock::now() + interval;
    if (first) return;
    ++reports_;
    reported_ = std::max(reported_, begin_ + (share_ * done));
    if (!monitor_->keep_going(reported_)) cancelled_ = true;
  }

  bool is_watched() const { return monitor_ != nullptr; }
  /// Whether `report` would do anything now. For the same thread as `report`.
  bool is_due() const {
    return is_watched() && !cancelled() && std::chrono::steady_clock::now() >= due_;
  }
  /// How often the monitor has been called. For the same thread as `report`.
  std::int64_t reports() const { return reports_; }
  bool cancelled() const { return cancelled_.load(std::memory_order_relaxed); }

 private:
  using Time = std::chrono::steady_clock::time_point;

  /// Prompt to a person, yet rare enough for a monitor that must take a lock.
  static constexpr std::chrono::milliseconds interval{40};

  Monitor* monitor_;
  double begin_ = 0;
  double share_ = 1;
  double reported_ = 0;
  std::int64_t reports_ = 0;
  Time due_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace ricci
