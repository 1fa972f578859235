#pragma once

#include <optional>
#include <span>

#include <ricci/runtime/plan.hpp>

#include "runtime/shared_plan.hpp"

namespace ricci::detail {

/// One run of a plan. It borrows all that it is made from.
struct PlanRun {
  /// Without tensors, it only shows what the plan holds.
  explicit PlanRun(const Plan& given)
      : plan(*given.shared_),
        constants(given.constants_.get()),
        recut(given.recut_),
        c(given.c_),
        c_residence(given.c_residence_),
        alpha(&given.alpha_),
        beta(&given.beta_),
        scales(given.scales_.data()),
        context(&given.context_) {}
  PlanRun(const Plan& given, const Output& to, std::span<const Operand> from) : PlanRun(given) {
    output = &to;
    inputs = from;
  }

  /// The plan of a request that comes with its folding. `constants_for(shared)` gives the values.
  template <class ConstantsFor>
  static Plan plan_with(const Request& request, const ConstantsFor& constants_for) {
    Plan made(request);
    made.constants_ = constants_for(*made.shared_);
    return made;
  }

  Device device() const { return plan.signature.settings.device; }
  bool reads_c() const { return plan.signature.addend && !beta->is_zero(); }
  bool reads_output() const { return !plan.signature.addend && !beta->is_zero(); }

  /// Throws `Error` unless the plan can run on these tensors.
  void check() const;
  /// Runs it by whichever way the residences need.
  void run() const;
  /// Runs its program. Every tensor is in the memory of its device.
  void run_in(std::byte* room, StepWatcher* watcher = nullptr) const;

  const SharedPlan& plan;
  const Constants* constants;
  bool recut;
  const Output* output = nullptr;
  std::span<const Operand> inputs;
  const void* c;
  Residence c_residence;
  const Scalar* alpha;
  const Scalar* beta;
  const Scalar* scales;
  const Context* context;
  std::optional<SliceRange> slices = std::nullopt;
  /// The caller's, if there is one.
  std::optional<std::span<std::byte>> workspace = std::nullopt;
};

/// The way of a run that has handles to hold, tensors to bring to its device, memory to wait for,
/// or a task to report to.
void run_routed(const PlanRun& run);

inline std::optional<Range> range_of(const std::optional<SliceRange>& slices) {
  return slices ? std::optional(Range{slices->begin, slices->end}) : std::nullopt;
}

}  // namespace ricci::detail
