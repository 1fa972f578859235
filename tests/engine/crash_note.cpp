#include "crash_note.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <string>

namespace ricci::test {
namespace {

std::string notes;
std::array<struct sigaction, NSIG> outer_actions;

void print_notes() {
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, notes.data(), notes.size());
  notes.clear();
}

/// On return the fault recurs, or `abort` raises its signal again, under the outer handler.
void on_signal(int number) {
  print_notes();
  sigaction(number, &outer_actions[static_cast<std::size_t>(number)], nullptr);
}

void install_handlers() {
  // A handler for a stack overflow needs a stack of its own. A sanitizer has set one up already.
  static std::array<char, 65536> spare;
  stack_t stack = {};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {};
    stack.ss_sp = spare.data();
    stack.ss_size = spare.size();
    sigaltstack(&stack, nullptr);
  }
  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = on_signal;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    sigaction(number, &action, &outer_actions[static_cast<std::size_t>(number)]);
  }
}

}  // namespace

CrashNote::CrashNote(std::string_view text) : outer_length_(notes.size()) {
  static std::once_flag installed;
  std::call_once(installed, install_handlers);
  notes += text;
}

CrashNote::~CrashNote() { notes.resize(outer_length_); }

}  // namespace ricci::test

// The sanitizers call these by name.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void __asan_on_error() { ricci::test::print_notes(); }
extern "C" void __ubsan_on_report() { ricci::test::print_notes(); }
// NOLINTEND(readability-identifier-naming)
