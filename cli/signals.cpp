#include "signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <string_view>
#include <tuple>

namespace ricci::cli {
namespace {

std::atomic<bool> deferring = false;
std::atomic<bool> stderr_is_terminal = false;
std::atomic<int> deferred_signal = 0;
std::atomic<int> bus_error_status = 0;
std::atomic_flag bus_error_seen;

void tell(std::string_view text) { std::ignore = ::write(STDERR_FILENO, text.data(), text.size()); }

void on_bus_error(int /*signal*/) {
  // Every thread of a run may fault at once. The first one ends the process.
  while (bus_error_seen.test_and_set()) ::pause();
  tell("ricci: a file was shortened while in use, or its disk failed or filled up\n");
  ::_exit(bus_error_status);
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

void on_stop(int signal) {
  deferred_signal = signal;
  if (deferring) return;
  if (stderr_is_terminal) tell(erase_line);
  tell("ricci: interrupted\n");
  end_by_deferred_signal();
}

}  // namespace

void report_stop_signals() {
  stderr_is_terminal = ::isatty(STDERR_FILENO) == 1;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction current = {};
    ::sigaction(signal, nullptr, &current);
    if (current.sa_handler != SIG_IGN) handle(signal, on_stop);
  }
}

void defer_stop_signals() { deferring = true; }

bool stop_requested() { return deferred_signal != 0; }

void end_by_deferred_signal() {
  if (!stop_requested()) return;
  handle(deferred_signal, SIG_DFL);
  std::raise(deferred_signal);
}

void report_bus_errors(int status) {
  bus_error_status = status;
  handle(SIGBUS, on_bus_error);
}

}  // namespace ricci::cli
