#include "runtime/tiling/restated.hpp"

namespace ricci::tiling {

Restated::Restated(const detail::SharedPlan& plan) : plan_(plan), formula_(plan.signature) {
  const detail::Signature& planned = plan.signature;
  inputs_.reserve(planned.inputs.size());
  for (const PlannedLayout& input : planned.inputs) inputs_.push_back(input.operand());
  if (planned.addend) options_.c = planned.addend->operand();
  options_.precision = planned.settings.precision;
  options_.dtype = planned.settings.dtype;
  options_.opaque = planned.settings.opaque;

  const Layout* const output = planned.output ? &plan.result : nullptr;
  binding_ = detail::bind_request({formula_.get(), inputs_, output, options_, false, 1});
  passes_ = find_passes(formula_.get(), binding_, inputs_, output, options_);
}

Problem Restated::problem(bool may_alias) const {
  return make_problem({formula_.get(), binding_, inputs_, plan_.result, passes_, may_alias,
                       options_, plan_.constants});
}

}  // namespace ricci::tiling
