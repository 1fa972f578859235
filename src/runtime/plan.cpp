#include <fmt/format.h>

#include <array>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/plan.hpp>

#include "core/block.hpp"
#include "core/memory.hpp"
#include "plan/explain.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/run_checks.hpp"

namespace ricci {
namespace {

/// A workspace up to this size lives on the stack.
constexpr std::size_t stack_workspace = 4 * kibibyte;

int threads_of(const Options& options) {
  return options.context.threads != 0 ? options.context.threads : num_threads();
}

/// Pooled blocks count against the memory limit, so those that it has no room for go back.
void trim_pool(const detail::SharedPlan& plan) {
  const std::size_t limit = plan.signature.settings.memory_limit;
  if (limit == unlimited) return;
  release_pooled_memory(limit - plan.result_bytes - plan.planned.program.workspace_bytes());
}

/// Where a run finds C. One that is never read may be null, and the output then stands in.
const void* addend_of(const void* c, const Output& output) {
  return c != nullptr ? c : output.data;
}

}  // namespace

Plan::Plan(const Formula& formula, std::span<const Operand> inputs, const Layout* output,
           const Options& options)
    : Plan(detail::Request{formula, inputs, output, options, options.may_alias,
                           threads_of(options)}) {}

Plan::Plan(const detail::Request& request)
    : shared_(detail::plan_cache().get(request)),
      alpha_(request.options.alpha),
      beta_(request.options.beta),
      c_(request.options.c ? request.options.c->data : nullptr),
      context_(request.options.context) {
  const std::span<const Transform> transforms = request.formula.transforms;
  for (std::size_t i = 0; i < transforms.size(); ++i) scales_[i] = transforms[i].scale;
  on_behalf_of(request.name.empty() ? shared_->verb() : request.name, [&] {
    detail::check_factors(*shared_, alpha_, beta_, {scales_.data(), transforms.size()});
  });
}

const Layout& Plan::result_layout() const { return shared_->result; }

const Layout* Plan::view_layout() const {
  return alpha_.is_one() && beta_.is_zero() && scales_[0].is_one() ? shared_->view.get() : nullptr;
}

bool Plan::repeats() const { return shared_->repeats; }

void Plan::check_new_result() const {
  if (beta_.is_zero() || shared_->signature.addend) return;
  throw Error(
      fmt::format("{}: beta is not 0, but there is neither an output nor a C for it to scale",
                  shared_->verb()));
}

std::size_t Plan::workspace_bytes() const { return shared_->planned.program.workspace_bytes(); }

double Plan::flops() const { return shared_->planned.program.flops(); }

double Plan::bytes_moved() const { return shared_->planned.program.bytes_moved(); }

const Path& Plan::path() const { return shared_->planned.path; }

std::string Plan::explain() const {
  const detail::SharedPlan& plan = *shared_;
  return fmt::format(
      "{} {} in {}, result {}\n{}", plan.verb(), plan.signature.pattern, name_of(plan.dtype),
      format_tuple(plan.result.extents),
      ricci::explain(plan.planned.program, plan.names, plan.signature.settings.threads));
}

void Plan::run(const Output& output, std::span<const Operand> inputs,
               std::span<std::byte> workspace, const RunOptions& options) const {
  const detail::SharedPlan& plan = *shared_;
  const Scalar& alpha = options.alpha ? *options.alpha : alpha_;
  const Scalar& beta = options.beta ? *options.beta : beta_;
  const void* c = options.c != nullptr ? options.c : c_;
  on_behalf_of(plan.verb(), [&] {
    const std::size_t scaled = plan.signature.operators.verb == Verb::map ? inputs.size() : 0;
    if (!options.scales.empty() && options.scales.size() != scaled) {
      throw Error(
          fmt::format("the run was given {} scales, but takes {}", options.scales.size(), scaled));
    }
    detail::check_factors(plan, alpha, beta, options.scales);
    if (options.c != nullptr && !plan.signature.addend) {
      throw Error("the run was given a C, but the plan was made without one");
    }
    const bool reads_c = plan.signature.addend && !beta.is_zero();
    detail::check_tensors(plan, output, inputs, c, reads_c);
    detail::check_workspace(plan, workspace, output.data, inputs, reads_c ? c : nullptr);
  });
  const Scalar* scales = options.scales.empty() ? scales_.data() : options.scales.data();
  plan.planned.program.run(
      {inputs, output.data, addend_of(c, output), alpha, beta, scales, workspace.data()},
      options.context ? *options.context : context_);
}

void Plan::run(const Output& output, std::span<const Operand> inputs) const {
  const detail::SharedPlan& plan = *shared_;
  const Program& program = plan.planned.program;
  on_behalf_of(plan.verb(), [&] {
    detail::check_tensors(plan, output, inputs, c_, plan.signature.addend && !beta_.is_zero());
  });
  const auto run_in = [&](std::byte* workspace) {
    trim_pool(plan);
    program.run(
        {inputs, output.data, addend_of(c_, output), alpha_, beta_, scales_.data(), workspace},
        context_);
  };
  if (program.workspace_bytes() <= stack_workspace) {
    std::array<std::byte, stack_workspace> workspace;
    run_in(workspace.data());
  } else {
    run_in(Block(context_, program.workspace_bytes()).data());
  }
}

Plan detail::plan_for_output(std::string_view name, const Formula& formula,
                             std::span<const Operand> inputs, const Output& output,
                             const Options& options) {
  Request request{formula, inputs, &output.layout, options, false, threads_of(options), name};
  Plan plan(request);
  if (find_overlap(*plan.shared_, output.data, inputs, plan.c_)) {
    request.may_alias = true;
    plan = Plan(request);
  }
  return plan;
}

Plan plan_for_call(const Formula& formula, std::span<const Operand> inputs,
                   const Options& options) {
  return Plan(
      detail::Request{formula, inputs, nullptr, options, options.may_alias, threads_of(options)});
}

void clear_plan_cache() { detail::plan_cache().clear(); }

}  // namespace ricci
