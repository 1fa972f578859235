#include "gil.hpp"

#include <chrono>
#include <cstdint>
#include <exception>
#include <span>
#include <thread>

#include <ricci/core/context.hpp>
#include <ricci/core/error.hpp>

namespace ricci::python {
namespace {

/// Flops plus bytes in a run of a few microseconds. A shorter one keeps the GIL, since getting it
/// back from a busy thread takes milliseconds.
constexpr double least_work_without_gil = 1 << 18;

/// Before 3.14, CPython ends a daemon thread that asks for the GIL at exit by unwinding its stack,
/// which aborts the process at the first destructor or `noexcept`. Such a thread waits instead.
void take_gil(PyThreadState* state) noexcept {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

/// Runs Python's signal handlers during a run, and keeps the exception that one of them raises.
class SignalMonitor final : public Monitor {
 public:
  bool keep_going(double /*done*/) noexcept override {
    if (thread_ == Thread::other) return true;
    take_gil(state_);
    try {
      if (PyErr_CheckSignals() < 0) throw nb::python_error();
      if (thread_ == Thread::unknown) thread_ = on_main_thread() ? Thread::main : Thread::other;
    } catch (...) {
      raised_ = std::current_exception();
    }
    PyEval_SaveThread();
    return !raised_;
  }

  void rethrow_raised() const {
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  /// Only the main thread handles signals, so no other needs the GIL a second time.
  enum class Thread : std::uint8_t { unknown, main, other };

  static bool on_main_thread() {
    const nb::object main = nb::module_::import_("threading").attr("main_thread")();
    return nb::cast<decltype(PyThread_get_thread_ident())>(main.attr("ident")) ==
           PyThread_get_thread_ident();
  }

  PyThreadState* state_ = PyThreadState_Get();
  Thread thread_ = Thread::unknown;
  std::exception_ptr raised_;
};

}  // namespace

GilRelease::~GilRelease() { take_gil(state_); }

void run_work(double work, const std::function<void(const Context&)>& run) {
  if (work < least_work_without_gil) {
    run({});
    return;
  }
  SignalMonitor monitor;
  try {
    const GilRelease release;
    run({.monitor = &monitor});
  } catch (const Interrupted&) {
    monitor.rethrow_raised();
    throw;
  }
  monitor.rethrow_raised();
}

void run_plan(const Plan& plan, const Output& output, std::span<const Operand> inputs) {
  const double work = plan.flops() + plan.bytes_moved();
  // A tiny call would notice the allocation in a `std::function`.
  if (work < least_work_without_gil) {
    plan.run(output, inputs);
    return;
  }
  run_work(work, [&](const Context& context) { plan.with_context(context).run(output, inputs); });
}

}  // namespace ricci::python
