#include "gil.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <exception>
#include <thread>

#include <ricci/core/context.hpp>
#include <ricci/core/error.hpp>

namespace ricci::python {
namespace {

/// Before 3.14, CPython ends a daemon thread that asks for the GIL at exit by unwinding its stack,
/// which aborts the process at the first destructor or `noexcept`. Such a thread waits instead.
void take_gil(PyThreadState* state) noexcept {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

/// Runs Python's signal handlers and reports progress during a run, and keeps the exception that
/// either raises.
class SignalMonitor final : public Monitor {
 public:
  explicit SignalMonitor(PyObject* progress)
      : progress_(progress == Py_True ? nb::module_::import_("ricci._progress").attr("Bar")()
                                      : nb::borrow(progress)) {}

  bool keep_going(double done) noexcept override {
    if (thread_ == Thread::other && !progress_) return true;
    const GilHold hold;
    try {
      if (PyErr_CheckSignals() < 0) throw nb::python_error();
      if (thread_ == Thread::unknown) thread_ = on_main_thread() ? Thread::main : Thread::other;
      // The share of 1 is kept for the very end.
      if (progress_) progress_(std::min(done, std::nextafter(1.0, 0.0)));
    } catch (...) {
      raised_ = std::current_exception();
    }
    return !raised_;
  }

  void finish() const {
    rethrow_raised();
    if (progress_) progress_(1.0);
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

  nb::object progress_;
  Thread thread_ = Thread::unknown;
  std::exception_ptr raised_;
};

}  // namespace

GilRelease::~GilRelease() { take_gil(state_); }

GilHold::GilHold() { take_gil(PyGILState_GetThisThreadState()); }

void run_without_gil(const std::function<void(const Context&)>& run, PyObject* progress) {
  SignalMonitor monitor(progress);
  try {
    const GilRelease release;
    run({.monitor = &monitor});
  } catch (const Interrupted&) {
    monitor.rethrow_raised();
    throw;
  }
  monitor.finish();
}

}  // namespace ricci::python
