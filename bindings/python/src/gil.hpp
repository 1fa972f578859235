#pragma once

#include <functional>
#include <span>

#include <ricci/runtime/plan.hpp>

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

/// Calls `run`, which does `work` flops and bytes in the context that it is given. A run of any
/// length releases the GIL, and ends early with the exception that a signal handler raises, such as
/// KeyboardInterrupt.
void run_work(double work, const std::function<void(const Context&)>& run);

/// The same for a plan.
void run_plan(const Plan& plan, const Output& output, std::span<const Operand> inputs);

}  // namespace ricci::python
