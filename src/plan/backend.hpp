#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "core/progress.hpp"
#include "plan/step.hpp"

namespace ricci {

/// A step with every choice made. It is immutable, and a run allocates nothing.
class PreparedStep {
 public:
  virtual ~PreparedStep() = default;

  virtual std::size_t scratch_bytes() const = 0;
  /// The memory that this object holds, which the plan cache counts.
  virtual std::size_t footprint() const = 0;
  /// The back end's estimate of one run.
  virtual double seconds() const = 0;
  /// The strategy and its block sizes, on one line.
  virtual std::string describe() const = 0;
  /// Returns early, with the output unspecified, once `progress` is cancelled.
  virtual void run(const StepData& data, const Context& context, Progress& progress) const = 0;
};

/// All that the planner knows of a device.
class Backend {
 public:
  virtual ~Backend() = default;

  /// An estimate of `prepare(step)->seconds()` that builds no tables, for comparing alternatives.
  virtual double price(const Step& step) const = 0;
  /// Needs at most `scratch_limit` bytes of scratch if any strategy can, and else the least it can.
  virtual std::unique_ptr<const PreparedStep> prepare(const Step& step,
                                                      std::size_t scratch_limit) const = 0;
};

}  // namespace ricci
