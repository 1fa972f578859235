#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/plan.hpp>

#include "core/free_memory.hpp"
#include "plan/explain.hpp"
#include "runtime/constants.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/run_checks.hpp"

namespace ricci {
namespace {

/// The plan of a request, or a more frugal one if the memory that is free now cannot hold it.
[[gnu::noinline]] std::shared_ptr<const detail::SharedPlan> in_free_memory(
    std::shared_ptr<const detail::SharedPlan> plan, const detail::Request& request) {
  // Constants that another plan has taken in are in memory already.
  const std::size_t shared = request.folding != nullptr ? plan->planned.constant_bytes() : 0;
  std::size_t own = plan->own_bytes - shared;
  // Slices that nobody asked for grow to whatever room they are given, and their runs are long.
  if (!plan->planned.cuts.empty() && !asks_for_slices(request.options)) own += own / 3;
  const std::optional<std::size_t> free = lack_of_memory(own + plan->result_bytes);
  if (!free) return plan;
  // A result that cannot fit may be meant for a file. `check_new_result` refuses any other.
  const std::size_t spare = *free - (plan->result_bytes < *free ? plan->result_bytes : 0);
  if (own <= spare) return plan;

  // Half to three quarters of it, in steps, so that the cache serves while memory comes and goes.
  const std::size_t most = spare / 4 * 3;
  const std::size_t unit = std::max<std::size_t>(std::bit_floor(most) / 2, 1);
  detail::Request frugal = request;
  frugal.free_bytes = (most / unit * unit) + shared;
  return detail::plan_cache().get(frugal);
}

/// The temporary for an aliased output, and the intermediates between two reducers, are never
/// sliced. If a GPU has no room for them, the tiler can still serve tensors that are elsewhere.
[[gnu::noinline]] std::shared_ptr<const detail::SharedPlan> only_tiled(
    const detail::Request& request) {
  const Device device = device_for(request.inputs, request.options, request.output_residence);
  const auto is_elsewhere = [&](const Operand& input) {
    return device_of(input.residence) != device;
  };
  const bool may_help = request.may_alias || !is_contraction(request.formula.verb);
  if (device.is_cpu() || !may_help || std::ranges::none_of(request.inputs, is_elsewhere))
    return nullptr;
  detail::Request tiled = request;
  tiled.only_tiled = true;
  return detail::plan_cache().get(tiled);
}

std::shared_ptr<const detail::SharedPlan> shared_plan_for(const detail::Request& request) {
  try {
    return detail::plan_cache().get(request);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error&) {
    if (auto plan = only_tiled(request)) return plan;
    throw;
  }
}

[[gnu::noinline]] std::shared_ptr<const detail::Constants> take_in(const detail::SharedPlan& plan,
                                                                   const detail::Request& request) {
  return on_behalf_of(plan.verb(), [&] {
    return std::make_shared<const detail::Constants>(plan, request.inputs, request.options.context);
  });
}

[[gnu::noinline]] void check_room_for_result(const detail::SharedPlan& plan) {
  const bool on_host = plan.signature.settings.device.is_cpu();
  const std::size_t workspace = on_host ? plan.planned.program.workspace_bytes() : 0;
  if (const std::optional<std::size_t> free = lack_of_memory(plan.result_bytes + workspace)) {
    throw Error(fmt::format(
        "{}: the call needs {} bytes ({} of workspace and {} for the result), but only {} bytes of "
        "memory are free",
        plan.verb(), plan.result_bytes + workspace, workspace, plan.result_bytes, *free));
  }
}

}  // namespace

Plan::Plan(const Formula& formula, std::span<const Operand> inputs, const Layout* output,
           const Options& options)
    : Plan(detail::Request{formula,
                           inputs,
                           output,
                           options,
                           options.may_alias,
                           threads_of(options.context),
                           {},
                           options.constants}) {}

Plan::Plan(const detail::Request& request)
    : shared_(shared_plan_for(request)),
      alpha_(request.options.alpha),
      beta_(request.options.beta),
      c_(request.options.c ? request.options.c->data : nullptr),
      c_residence_(request.options.c ? request.options.c->residence : Residence()),
      context_(request.options.context) {
  // What is free on a GPU changes with every task, so a run finds out, and tiles if it must.
  if (!device().is_cpu()) {
    result_on_gpu_ = !ricci::result_device(request.inputs, request.options).is_cpu();
  } else if (shared_->own_bytes >= min_checked_bytes) {
    shared_ = in_free_memory(shared_, request);
  }
  const std::span<const Transform> transforms = request.formula.transforms;
  for (std::size_t i = 0; i < transforms.size(); ++i) scales_[i] = transforms[i].scale;
  on_behalf_of(request.name.empty() ? shared_->verb() : request.name, [&] {
    detail::check_factors(*shared_, alpha_, beta_, {scales_.data(), transforms.size()});
  });
  if (!shared_->planned.folders.empty()) constants_ = take_in(*shared_, request);
}

Device Plan::device() const { return shared_->signature.settings.device; }

Plan Plan::with_factors(const std::optional<Scalar>& alpha,
                        const std::optional<Scalar>& beta) const {
  Plan plan = *this;
  plan.alpha_ = alpha.value_or(alpha_);
  plan.beta_ = beta.value_or(beta_);
  on_behalf_of(shared_->verb(),
               [&] { detail::check_factors(*shared_, plan.alpha_, plan.beta_, {}); });
  return plan;
}

const Layout& Plan::result_layout() const { return shared_->result; }

const Layout* Plan::view_layout() const {
  return alpha_.is_one() && beta_.is_zero() && scales_[0].is_one() ? shared_->view.get() : nullptr;
}

bool Plan::repeats() const { return shared_->repeats; }

void Plan::check_new_result() const {
  const detail::SharedPlan& plan = *shared_;
  if (!beta_.is_zero() && !plan.signature.addend) {
    on_behalf_of(plan.verb(), detail::refuse_lone_beta);
  }
  if (plan.result_bytes + plan.own_bytes >= min_checked_bytes && !result_on_gpu_)
    check_room_for_result(plan);
}

std::size_t Plan::workspace_bytes() const { return shared_->planned.program.workspace_bytes(); }

std::size_t Plan::constant_bytes() const { return shared_->planned.constant_bytes(); }

std::size_t Plan::peak_bytes() const { return shared_->peak_bytes(); }

double Plan::flops() const { return shared_->planned.program.flops(); }

double Plan::bytes_moved() const { return shared_->planned.program.bytes_moved(); }

const Path& Plan::path() const { return shared_->planned.path; }

std::span<const Cut> Plan::cuts() const { return shared_->planned.cuts; }

Index Plan::slices() const { return shared_->planned.program.loop().pieces.count(); }

double Plan::slicing_overhead() const { return shared_->planned.overhead; }

std::span<const int> Plan::constants() const { return shared_->constants; }

std::string Plan::explain() const {
  const detail::SharedPlan& plan = *shared_;
  return fmt::format("{} {} in {}, result {}\n{}", plan.verb(), plan.signature.pattern,
                     name_of(plan.dtype), format_tuple(plan.result.extents),
                     ricci::explain(plan.planned, plan.names, plan.signature.settings.threads));
}

Plan detail::plan_for_output(std::string_view name, const Formula& formula,
                             std::span<const Operand> inputs, const Output& output,
                             const Options& options) {
  Request request{formula, inputs, &output.layout, options, false, threads_of(options.context),
                  name};
  request.output_residence = output.residence;
  Plan plan(request);
  if (find_overlap(*plan.shared_, output.data, inputs, plan.c_)) {
    request.may_alias = true;
    plan = Plan(request);
  }
  return plan;
}

Plan plan_for_call(const Formula& formula, std::span<const Operand> inputs,
                   const Options& options) {
  return Plan(detail::Request{formula, inputs, nullptr, options, options.may_alias,
                              threads_of(options.context)});
}

void clear_plan_cache() { detail::plan_cache().clear(); }

}  // namespace ricci
