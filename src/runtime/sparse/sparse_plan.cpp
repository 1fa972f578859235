#include <ricci/runtime/sparse_plan.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/hold.hpp>

#include "core/free_memory.hpp"
#include "plan/sparse/estimate.hpp"
#include "plan/sparse/sparse_explain.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/run_checks.hpp"
#include "runtime/sparse/gpu_execution.hpp"

namespace ricci {
namespace {

using detail::SharedSparsePlan;

/// Keeps an estimate within a `std::size_t`.
constexpr double most_bytes = 0x1p63;

mixed::Totals totals_of(const SharedSparsePlan& plan) {
  return mixed::totals_of(plan.program, plan.step_dtype, plan.binding.extents);
}

void check_operand(Role role, const PlannedLayout& planned, const Operand& operand) {
  if (!planned.matches(operand)) {
    detail::refuse_layout(role, planned, operand.layout, operand.conjugate,
                          operand.sparse != nullptr);
  }
  if (operand.sparse != nullptr) return check_sparse_layout(operand, role);
  if (operand.data == nullptr && !planned.range().empty()) detail::refuse_null(role);
}

/// Calls `body(data, output)` with the dense tensors of a run held on a device.
template <class Body>
void run_held(Device device, detail::SparseRunData data, const std::optional<Operand>& c,
              std::span<const Output> output, Old old, const Body& body) {
  std::vector<Operand> with_c;
  const bool holds_c = c && c->sparse == nullptr && !(device.is_cpu() && c->residence.is_plain());
  if (holds_c) {
    with_c.assign(data.inputs.begin(), data.inputs.end());
    with_c.push_back(*c);
  }
  Hold hold(device, holds_c ? with_c : data.inputs, output, data.context, old);
  data.inputs = hold.inputs().first(data.inputs.size());
  if (holds_c) data.c = hold.inputs().back().data;
  body(data, hold.outputs());
  hold.finish();
}

Context with_threads(Context context, const SharedSparsePlan& plan) {
  context.threads = plan.signature.settings.threads;
  return context;
}

}  // namespace

SparsePlan::SparsePlan(const Formula& formula, std::span<const Operand> inputs,
                       const Layout* output, const Options& options)
    : shared_(detail::plan_cache().get({.formula = formula,
                                        .inputs = inputs,
                                        .output = output,
                                        .options = options,
                                        .may_alias = false,
                                        .threads = threads_of(options.context),
                                        .sparse = true},
                                       detail::make_shared_sparse_plan)),
      alpha_(options.alpha),
      beta_(options.beta),
      c_(options.c ? options.c->data : nullptr),
      sparse_c_(options.c ? options.c->sparse : nullptr),
      c_residence_(options.c ? options.c->residence : Residence{}),
      context_(options.context) {
  on_behalf_of(shared_->verb(), [&] {
    detail::check_fits("alpha", alpha_, shared_->dtype);
    detail::check_fits("beta", beta_, shared_->dtype);
  });
}

Device SparsePlan::device() const { return shared_->device(); }

std::optional<Operand> SparsePlan::addend() const {
  const auto& c = shared_->signature.addend;
  if (!c || beta_.is_zero()) return std::nullopt;
  return Operand{c_, c->layout(), c->conjugate(), sparse_c_, c_residence_};
}

bool SparsePlan::reads_output() const { return !beta_.is_zero() && !shared_->signature.addend; }

Format SparsePlan::format() const { return shared_->format; }

const Layout& SparsePlan::result_layout() const { return shared_->result; }

void SparsePlan::check_new_result() const {
  if (device().is_cpu()) {
    on_behalf_of(shared_->verb(), [&] { check_free_memory(shared_->result_bytes, "the result"); });
  }
  if (reads_output()) on_behalf_of(shared_->verb(), detail::refuse_lone_beta);
}

std::size_t SparsePlan::workspace_bytes() const {
  return static_cast<std::size_t>(std::min(totals_of(*shared_).workspace_bytes, most_bytes));
}

double SparsePlan::flops() const { return totals_of(*shared_).flops; }

double SparsePlan::bytes_moved() const { return totals_of(*shared_).bytes_moved; }

const Path& SparsePlan::path() const { return shared_->program.path; }

std::string SparsePlan::explain() const {
  const SharedSparsePlan& plan = *shared_;
  const std::string on_gpu = device().is_cpu() ? ""
                                               : fmt::format("on {} as: {}\n", name_of(device()),
                                                             list_steps(plan.matrices));
  return fmt::format(
      "{} {} in {}, {} result {}\n{}{}", plan.verb(), plan.signature.pattern, name_of(plan.dtype),
      plan.output ? "dense" : "sparse", format_tuple(plan.result.extents), on_gpu,
      mixed::explain(plan.program, plan.binding, plan.step_dtype, plan.signature.settings.threads));
}

void SparsePlan::check(const Output* output, std::span<const Operand> inputs) const {
  const SharedSparsePlan& plan = *shared_;
  if (output == nullptr && !plan.output) check_new_result();
  on_behalf_of(plan.verb(), [&] {
    if (plan.output.has_value() != (output != nullptr)) {
      throw Error(plan.output ? "the plan makes a dense result, so its run needs an output"
                              : "the plan makes a sparse result, so its run takes no output");
    }
    const detail::Signature& planned = plan.signature;
    if (inputs.size() != planned.inputs.size()) {
      throw Error(fmt::format("the plan was made for {} operands, but was given {}",
                              planned.inputs.size(), inputs.size()));
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      check_operand({Role::Kind::input, i}, planned.inputs[i], inputs[i]);
    }
    if (const auto c = addend(); c && planned.addend)
      check_operand({Role::Kind::addend}, *planned.addend, *c);
    if (output == nullptr || !plan.output) return;
    if (!plan.output->matches(output->layout)) {
      detail::refuse_layout({Role::Kind::output}, *plan.output, output->layout);
    }
    if (output->data == nullptr && !plan.output->range().empty()) {
      detail::refuse_null({Role::Kind::output});
    }
  });
}

void SparsePlan::run(const Output& output, std::span<const Operand> inputs) const {
  check(&output, inputs);
  const SharedSparsePlan& plan = *shared_;
  if (plan.output.value().range().empty()) return;
  const detail::SparseRunData given{inputs, alpha_,    beta_,
                                    c_,     sparse_c_, with_threads(context_, plan)};
  const Old old = reads_output() ? Old::read : Old::overwritten;
  const auto on_host = [&](const detail::SparseRunData& data, std::span<const Output> held) {
    detail::run_to_dense(plan, data, held[0]);
  };
  const auto on_gpu = [&](const detail::SparseRunData& data, std::span<const Output> held) {
    if (detail::run_to_dense_on_gpu(plan, data, held[0])) return;
    std::optional<Operand> c = addend();
    if (c) {
      c->data = data.c;
      c->residence = {device()};
    }
    run_held(Device::cpu(), data, c, held, old, on_host);
  };
  on_behalf_of(plan.verb(), [&] {
    if (device().is_cpu()) return run_held(device(), given, addend(), {&output, 1}, old, on_host);
    run_held(device(), given, addend(), {&output, 1}, old, on_gpu);
  });
}

SparseTensor SparsePlan::run(std::span<const Operand> inputs) const {
  check(nullptr, inputs);
  const SharedSparsePlan& plan = *shared_;
  const detail::SparseRunData given{inputs, alpha_,    beta_,
                                    c_,     sparse_c_, with_threads(context_, plan)};
  const auto compute = device().is_cpu() ? detail::run_to_sparse : detail::run_to_sparse_on_gpu;
  SparseTensor result;
  on_behalf_of(plan.verb(), [&] {
    run_held(device(), given, addend(), {}, Old::overwritten,
             [&](const detail::SparseRunData& data, std::span<const Output> /*none*/) {
               result = compute(plan, data);
             });
  });
  return result;
}

}  // namespace ricci
