#include <ricci/runtime/sparse_plan.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>

#include "core/free_memory.hpp"
#include "plan/sparse/estimate.hpp"
#include "plan/sparse/sparse_explain.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/run_checks.hpp"
#include "runtime/sparse/execution.hpp"

namespace ricci {
namespace {

using detail::SharedSparsePlan;

/// Keeps an estimate within a `std::size_t`.
constexpr double most_bytes = 0x1p63;

mixed::Totals totals_of(const SharedSparsePlan& plan) {
  return mixed::totals_of(plan.program, plan.step_dtype, plan.binding.extents);
}

std::string describe(const Layout& layout, bool conjugate, bool sparse) {
  if (!sparse) return describe(layout, conjugate);
  return fmt::format("sparse {}{}, shape {}", conjugate ? "conjugated " : "", name_of(layout.dtype),
                     format_tuple(layout.extents));
}

[[noreturn]] void refuse_unlike(Role role, const PlannedLayout& planned, const Operand& given) {
  const Layout expected = planned.layout();
  const std::string message =
      fmt::format("{} is {}, but the plan was made for {}", role.name(),
                  describe(given.layout, given.conjugate, given.sparse != nullptr),
                  describe(expected, planned.conjugate(), planned.is_sparse()));
  if (given.layout.dtype != expected.dtype) throw DTypeError(message);
  throw Error(message);
}

void check_operand(Role role, const PlannedLayout& planned, const Operand& operand) {
  if (!planned.matches(operand)) refuse_unlike(role, planned, operand);
  if (operand.sparse != nullptr) return check_sparse_layout(operand, role);
  if (operand.data == nullptr && !planned.range().empty()) detail::refuse_null(role);
}

void check_run(const SharedSparsePlan& plan, const detail::SparseRunData& data) {
  const detail::Signature& planned = plan.signature;
  if (data.inputs.size() != planned.inputs.size()) {
    throw Error(fmt::format("the plan was made for {} operands, but was given {}",
                            planned.inputs.size(), data.inputs.size()));
  }
  for (std::size_t i = 0; i < data.inputs.size(); ++i) {
    check_operand({Role::Kind::input, i}, planned.inputs[i], data.inputs[i]);
  }
  if (const auto& c = planned.addend; c && !data.beta.is_zero()) {
    check_operand({Role::Kind::addend}, *c, {data.c, c->layout(), c->conjugate(), data.sparse_c});
  }
}

Context with_threads(Context context, const SharedSparsePlan& plan) {
  context.threads = plan.signature.settings.threads;
  return context;
}

}  // namespace

SparsePlan::SparsePlan(const Formula& formula, std::span<const Operand> inputs,
                       const Layout* output, const Options& options)
    : shared_(detail::plan_cache().get(
          {.formula = formula,
           .inputs = inputs,
           .output = output,
           .options = options,
           .may_alias = false,
           .threads = options.context.threads != 0 ? options.context.threads : num_threads(),
           .sparse = true},
          detail::make_shared_sparse_plan)),
      alpha_(options.alpha),
      beta_(options.beta),
      c_(options.c ? options.c->data : nullptr),
      sparse_c_(options.c ? options.c->sparse : nullptr),
      context_(options.context) {
  on_behalf_of(shared_->verb(), [&] {
    detail::check_fits("alpha", alpha_, shared_->dtype);
    detail::check_fits("beta", beta_, shared_->dtype);
  });
}

Format SparsePlan::format() const { return shared_->format; }

const Layout& SparsePlan::result_layout() const { return shared_->result; }

void SparsePlan::check_new_result() const {
  on_behalf_of(shared_->verb(), [&] { check_free_memory(shared_->result_bytes, "the result"); });
  if (beta_.is_zero() || shared_->signature.addend) return;
  throw Error(
      fmt::format("{}: beta is not 0, but there is neither an output nor a C for it to scale",
                  shared_->verb()));
}

std::size_t SparsePlan::workspace_bytes() const {
  return static_cast<std::size_t>(std::min(totals_of(*shared_).workspace_bytes, most_bytes));
}

double SparsePlan::flops() const { return totals_of(*shared_).flops; }

double SparsePlan::bytes_moved() const { return totals_of(*shared_).bytes_moved; }

const Path& SparsePlan::path() const { return shared_->program.path; }

std::string SparsePlan::explain() const {
  const SharedSparsePlan& plan = *shared_;
  return fmt::format(
      "{} {} in {}, {} result {}\n{}", plan.verb(), plan.signature.pattern, name_of(plan.dtype),
      plan.output ? "dense" : "sparse", format_tuple(plan.result.extents),
      mixed::explain(plan.program, plan.binding, plan.step_dtype, plan.signature.settings.threads));
}

void SparsePlan::run(const Output& output, std::span<const Operand> inputs) const {
  const SharedSparsePlan& plan = *shared_;
  const detail::SparseRunData data{inputs, alpha_,    beta_,
                                   c_,     sparse_c_, with_threads(context_, plan)};
  on_behalf_of(plan.verb(), [&] {
    if (!plan.output) throw Error("the plan makes a sparse result, so its run takes no output");
    check_run(plan, data);
    if (!plan.output->matches(output.layout)) {
      refuse_unlike({Role::Kind::output}, *plan.output, {output.data, output.layout});
    }
    if (plan.output->range().empty()) return;
    if (output.data == nullptr) detail::refuse_null({Role::Kind::output});
    detail::run_to_dense(plan, data, output);
  });
}

SparseTensor SparsePlan::run(std::span<const Operand> inputs) const {
  const SharedSparsePlan& plan = *shared_;
  if (!plan.output) check_new_result();
  const detail::SparseRunData data{inputs, alpha_,    beta_,
                                   c_,     sparse_c_, with_threads(context_, plan)};
  return on_behalf_of(plan.verb(), [&] {
    if (plan.output) throw Error("the plan makes a dense result, so its run needs an output");
    check_run(plan, data);
    return detail::run_to_sparse(plan, data);
  });
}

}  // namespace ricci
