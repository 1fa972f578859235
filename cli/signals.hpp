#pragma once

#include <string_view>

namespace ricci::cli {

/// Takes a progress bar off a terminal.
inline constexpr std::string_view erase_line = "\r\x1b[K";

/// Makes SIGINT, SIGTERM and SIGHUP end the process at once, with a message, even within LAPACK or
/// a factorisation. A signal that is ignored, as under nohup, stays ignored.
void report_stop_signals();

/// From now on they are only noted, so that a job that has begun its files can stop and clean up.
void defer_stop_signals();

bool stop_requested();

/// Dies of the noted signal, which tells a calling shell to stop its script as well.
void end_by_deferred_signal();

/// Turns a fault in a mapped file into a message and an exit with `status`.
void report_bus_errors(int status);

}  // namespace ricci::cli
