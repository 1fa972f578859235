#pragma once

#include <functional>

#include <ricci/core/operand.hpp>

#include "core/progress.hpp"

namespace ricci::linalg::solvers {

/// Throws `Interrupted` if the monitor, when it is due, says so.
void check_monitor(Progress& progress);

/// Runs work on a matrix of this many entries that cannot be stopped, as Eigen's cannot. If it may
/// be long and there is a monitor, it runs on a thread of its own. An interrupt then throws
/// `Interrupted` at once and leaves that thread to finish, so `work` must own all that it touches.
void run_watched(Index entries, Progress& progress, const std::function<void()>& work);

}  // namespace ricci::linalg::solvers
