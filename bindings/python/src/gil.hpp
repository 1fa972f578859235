#pragma once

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

/// Runs a plan. A run of any length releases the GIL, and ends early with the exception that a
/// signal handler raises, such as KeyboardInterrupt.
void run_plan(const Plan& plan, const Output& output, std::span<const Operand> inputs);

}  // namespace ricci::python
