#pragma once

#include <atomic>
#include <chrono>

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
  void report(double done) {
    if (monitor_ == nullptr || cancelled()) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < due_) return;
    const bool first = due_ == Time{};
    due_ = now + interval;
    if (!first && !monitor_->keep_going(begin_ + (share_ * done))) cancelled_ = true;
  }

  bool cancelled() const { return cancelled_.load(std::memory_order_relaxed); }

 private:
  using Time = std::chrono::steady_clock::time_point;

  /// Prompt to a person, yet rare enough for a monitor that must take a lock.
  static constexpr std::chrono::milliseconds interval{40};

  Monitor* monitor_;
  double begin_ = 0;
  double share_ = 1;
  Time due_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace ricci
