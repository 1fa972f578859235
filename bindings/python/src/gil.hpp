#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include <ricci/core/context.hpp>

#include "numpy_api.hpp"

namespace ricci::python {

/// Lets other Python threads run while it lives.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease();

 private:
  PyThreadState* state_;
};

/// Holds the GIL while it lives, on a thread that is inside a `GilRelease`.
class GilHold {
 public:
  GilHold();
  GilHold(const GilHold&) = delete;
  GilHold& operator=(const GilHold&) = delete;
  ~GilHold() { PyEval_SaveThread(); }
};

/// Flops plus bytes in a run of a few microseconds. A shorter one keeps the GIL, since getting it
/// back from a busy thread takes milliseconds.
inline constexpr double least_work_without_gil = 1 << 18;

/// The work of a call that cannot tell beforehand how long it will take.
inline constexpr double unknown_work = std::numeric_limits<double>::infinity();

/// Calls `run` without the GIL, in a context that `run_work` describes.
void run_without_gil(const std::function<void(const Context&)>& run, PyObject* progress);

/// Returns `run(context)`, which does `work` flops and bytes. A run of any length releases the GIL,
/// and ends early with the exception that a signal handler raises, such as KeyboardInterrupt.
///
/// `progress` is null, True for a bar, or a callable. It is told the share that is done, and 1 at
/// the end; what it raises ends the run too.
template <class Run>
auto run_work(double work, const Run& run, PyObject* progress = nullptr) {
  using Result = std::invoke_result_t<const Run&, const Context&>;
  if (work < least_work_without_gil && progress == nullptr) return run(Context());
  if constexpr (std::is_void_v<Result>) {
    run_without_gil(std::cref(run), progress);
  } else {
    std::optional<Result> result;
    run_without_gil([&](const Context& context) { result.emplace(run(context)); }, progress);
    return std::move(*result);
  }
}

}  // namespace ricci::python
