#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include <ricci/core/error.hpp>
#include <ricci/runtime/plan_record.hpp>

#include "core/memory.hpp"
#include "notation/binding.hpp"
#include "plan/cuts.hpp"
#include "runtime/constants.hpp"
#include "runtime/plan_run.hpp"
#include "runtime/planned_formula.hpp"

namespace ricci {
namespace {

std::vector<Operand> without_elements(std::span<const Layout> layouts) {
  std::vector<Operand> operands;
  operands.reserve(layouts.size());
  for (const Layout& layout : layouts) operands.push_back({.layout = layout});
  return operands;
}

void record_folds(const detail::SharedPlan& plan, const detail::Constants& constants,
                  PlanRecord& record) {
  const detail::PlannedFormula formula(plan.signature);
  const std::vector<Cut> axes =
      whole_cuts(ricci::bind(formula.get(), without_elements(record.inputs), nullptr, nullptr));

  const Folding& folding = *plan.planned.folding;
  for (const Fold& fold : folding.folds) {
    FoldRecord& kept = record.folds.emplace_back();
    kept.operands = fold.operands;
    for (const Mode& mode : fold.tensor.modes) kept.axes.push_back(axes[mode.label]);
    kept.dtype = fold.tensor.dtype;
    kept.conjugate = fold.tensor.conjugate;
    kept.partial = fold.tensor.partial;
    kept.values.resize(fold.bytes);
    constants.read(fold.offset, kept.values);
  }
  for (const auto [left, right] : folding.merges) record.merges.push_back({left, right});
}

void require_of_record(bool holds, std::string_view what) {
  if (!holds) throw Error(fmt::format("the record of the plan is damaged: {} do not fit", what));
}

Fold fold_from(const FoldRecord& record, const Binding& binding, std::size_t offset) {
  const std::vector<SlicedLabel> labels = labels_of(record.axes, binding);
  AxisValues extents;
  for (const auto [label, extent] : labels) extents.push_back(binding.extents[label]);
  require_of_record(std::cmp_equal(contiguous_bytes(record.dtype, extents), record.values.size()),
                    "the values of its constants");
  const Layout layout = contiguous_layout(record.dtype, extents);
  Strided tensor{record.dtype, record.conjugate, {}, record.partial};
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    tensor.modes.push_back({labels[axis].label, layout.byte_strides[axis]});
  }
  return {record.operands, {}, std::move(tensor), offset, record.values.size()};
}

std::vector<Merge> merges_from(const PlanRecord& record, std::size_t leaves) {
  require_of_record(record.merges.size() + 1 == leaves, "its products");
  std::vector<bool> unused(leaves, true);
  std::vector<Merge> merges;
  for (const auto [left, right] : record.merges) {
    for (const int node : {left, right}) {
      require_of_record(node >= 0 && node < std::ssize(unused) && unused[node], "its products");
      unused[node] = false;
    }
    unused.push_back(true);
    merges.push_back({left, right});
  }
  return merges;
}

std::shared_ptr<const Folding> folding_from(const PlanRecord& record, const Binding& binding,
                                            Precision precision) {
  auto folding = std::make_shared<Folding>();
  folding->dtype = record.dtype;
  folding->precision = precision;
  std::vector<int> folded;
  for (const FoldRecord& fold : record.folds) {
    require_of_record(!fold.operands.empty(), "its constants");
    folded.insert(folded.end(), fold.operands.begin(), fold.operands.end());
    folding->folds.push_back(fold_from(fold, binding, folding->bytes));
    folding->bytes += round_up(fold.values.size(), Allocator::alignment);
  }
  std::ranges::sort(folded);
  require_of_record(folded == record.constants, "its constants");

  Index variables = 0;
  int next = 0;
  for (int operand = 0; operand < std::ssize(record.inputs); ++operand) {
    if (!std::ranges::binary_search(folded, operand)) {
      folding->origins.push_back({false, operand, variables++});
    } else if (next < std::ssize(record.folds) && record.folds[next].operands[0] == operand) {
      folding->origins.push_back({true, next, static_cast<Index>(folding->folds[next].offset)});
      ++next;
    }
  }
  require_of_record(next == std::ssize(record.folds), "its constants");
  folding->merges = merges_from(record, folding->origins.size());
  return folding;
}

}  // namespace

DType compute_dtype_of(const Plan& plan) { return detail::PlanRun(plan).plan.dtype; }

PlanRecord record_of(const Plan& plan) {
  const detail::PlanRun parts(plan);
  const detail::Signature& planned = parts.plan.signature;
  if (!is_contraction(planned.operators.verb)) {
    throw Error("only the plan of an einsum or a contract has a record");
  }
  PlanRecord record;
  for (const auto& input : planned.inputs) record.inputs.push_back(input.layout());
  record.dtype = parts.plan.dtype;
  record.optimize = parts.plan.choices();
  record.constants = parts.plan.constants;
  if (parts.constants != nullptr) record_folds(parts.plan, *parts.constants, record);
  return record;
}

Plan plan_from_record(const Formula& formula, const PlanRecord& record, const Options& options) {
  const std::vector<Operand> inputs = without_elements(record.inputs);
  Options settings = options;
  settings.optimize = record.optimize;
  detail::Request request{
      formula, inputs,          nullptr, settings, options.may_alias, threads_of(options.context),
      {},      record.constants};
  request.keeps_cuts = true;
  std::shared_ptr<const Folding> folding;
  if (!record.folds.empty()) {
    folding = folding_from(record, detail::bind_request(request), options.precision);
    request.folding = folding.get();
  }
  return detail::PlanRun::plan_with(request, [&](const detail::SharedPlan& shared) {
    if (shared.planned.cuts != record.optimize.cuts) {
      throw Error(
          "the plan's slices need more memory than is allowed or free here; make a new plan");
    }
    return shared.planned.folding == nullptr
               ? nullptr
               : std::make_shared<const detail::Constants>(shared, record.folds, options.context);
  });
}

}  // namespace ricci
