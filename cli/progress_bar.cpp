#include "progress_bar.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iterator>

#include <fmt/format.h>

#include "signals.hpp"

namespace ricci::cli {
namespace {

/// A job shorter than this shows nothing.
constexpr std::chrono::milliseconds first_delay{500};
constexpr std::chrono::milliseconds redraw_interval{200};
constexpr int bar_width = 30;
/// Before this share is done, an estimate of the time left would be noise.
constexpr double least_for_estimate = 0.01;

}  // namespace

ProgressBar::ProgressBar(const char* activity)
    : activity_(activity),
      on_terminal_(::isatty(STDERR_FILENO) == 1),
      next_draw_(start_ + first_delay) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fwrite(erase_line.data(), 1, erase_line.size(), stderr);
}

bool ProgressBar::keep_going(double done) noexcept {
  const Clock::time_point now = Clock::now();
  if (on_terminal_ && now >= next_draw_) {
    next_draw_ = now + redraw_interval;
    drawn_ = true;
    const int filled = std::clamp(static_cast<int>(done * bar_width), 0, bar_width);
    fmt::memory_buffer line;
    fmt::format_to(std::back_inserter(line), "{}{} [{:#<{}}{:<{}}] {:3}%", erase_line, activity_,
                   "", filled, "", bar_width - filled, static_cast<int>(100 * done));
    if (done >= least_for_estimate) {
      const double seconds = std::chrono::duration<double>(now - start_).count();
      fmt::format_to(std::back_inserter(line), "  {:.0f} s left", seconds * (1 - done) / done);
    }
    std::fwrite(line.data(), 1, line.size(), stderr);
  }
  return !stop_requested();
}

}  // namespace ricci::cli
