#pragma once

#include <chrono>

#include <ricci/core/context.hpp>

namespace ricci::cli {

/// Draws a long run's progress if standard error is a terminal, and erases it on destruction.
/// Ends the run when a stop signal has arrived.
class ProgressBar final : public Monitor {
 public:
  /// `activity` is a word such as "running", which must outlive the bar.
  explicit ProgressBar(const char* activity);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() override;

  bool keep_going(double done) noexcept override;

 private:
  using Clock = std::chrono::steady_clock;

  const char* activity_;
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_;
};

}  // namespace ricci::cli
