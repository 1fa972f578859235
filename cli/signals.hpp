#pragma once

namespace ricci::cli {

/// From now on SIGINT, SIGTERM and SIGHUP are only noted, so that a job can stop and clean up.
/// A signal that is ignored, as under nohup, stays ignored.
void defer_stop_signals();

bool stop_requested();

/// Dies of the noted signal, which tells a calling shell to stop its script as well.
void end_by_deferred_signal();

/// Turns a fault in a mapped file into a message and an exit with `status`.
void report_bus_errors(int status);

}  // namespace ricci::cli
