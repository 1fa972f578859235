#include <fmt/format.h>

#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/plan.hpp>

#include "runtime/constants.hpp"
#include "runtime/planned_formula.hpp"
#include "runtime/run_checks.hpp"

namespace ricci {

Plan Plan::adapted(std::span<const Operand> inputs, const Output* output,
                   const Options& options) const {
  const detail::SharedPlan& plan = *shared_;
  const detail::Signature& planned = plan.signature;
  std::vector<Operand> all(planned.inputs.size());
  on_behalf_of(plan.verb(), [&] {
    if (inputs.size() != plan.input_count()) detail::refuse_count(plan, inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const AxisValues extents = plan.input(i).layout().extents;
      if (inputs[i].layout.extents != extents) {
        throw Error(fmt::format("operand {} has shape {}, but the plan was made for shape {}",
                                i + 1, format_tuple(inputs[i].layout.extents),
                                format_tuple(extents)));
      }
      all[plan.constants.empty() ? i : plan.variables[i]] = inputs[i];
    }
  });
  for (const int i : plan.constants) all[i] = planned.inputs[i].operand();
  const detail::PlannedFormula formula(planned, scales_);

  Options settings = options;
  settings.optimize = plan.choices();
  const Residence residence = output != nullptr ? output->residence : Residence();
  settings.device = device_for(inputs, options, residence);
  if (constants_ && !options.device && settings.device->is_cpu()) settings.device = device();

  detail::Request request{formula.get(),
                          all,
                          output != nullptr ? &output->layout : nullptr,
                          settings,
                          output == nullptr && options.may_alias,
                          threads_of(options.context),
                          {},
                          plan.constants,
                          plan.planned.folding.get()};
  request.keeps_cuts = true;
  Plan other(request);
  if (output != nullptr && find_overlap(*other.shared_, output->data, inputs, other.c_)) {
    request.may_alias = true;
    other = Plan(request);
  }
  other.constants_ = constants_;
  if (constants_ && constants_->device() != other.device()) {
    other.constants_ =
        std::make_shared<const detail::Constants>(*other.shared_, *constants_, options.context);
  }
  other.recut_ = recut_ || other.shared_->planned.cuts != plan.planned.cuts;
  return other;
}

}  // namespace ricci
