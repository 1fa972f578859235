#include <ricci/verbs/erased_call.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/notation/dialect.hpp>
#include <ricci/sparse/algebra.hpp>
#include <ricci/verbs/erased.hpp>
#include <ricci/verbs/forms.hpp>

#include "core/layout.hpp"
#include "plan/passes.hpp"
#include "runtime/run_checks.hpp"

namespace ricci::detail {
namespace {

[[noreturn]] void refuse_second_operand(Verb verb) {
  throw Error(
      fmt::format("{}: it takes one tensor or one list, but was given more", name_of(verb)));
}

}  // namespace

ErasedCall::ErasedCall(const Formula& formula) : formula_(formula) {}

ErasedCall::~ErasedCall() = default;

void ErasedCall::add_input(Operand&& input, const Transform& transform) {
  inputs_.push_back(std::move(input));
  if (formula_.verb == Verb::map) transforms_.push_back(transform);
}

void ErasedCall::add_wrapped(SparseTensor&& input) {
  add_input(*wrapped_.emplace_back(std::make_unique<const SparseTensor>(std::move(input))));
}

void ErasedCall::add_list(std::span<const Operand> list) {
  if (notation::dialect_of(formula_.verb).broadcasts()) {
    inputs_.reserve(inputs_.size() + list.size());
    for (const Operand& operand : list) add_input(Operand(operand));
    return;
  }
  if (list_) refuse_second_operand(formula_.verb);
  list_.emplace(list.begin(), list.end());
}

void ErasedCall::finish() {
  if (list_ && !inputs_.empty()) refuse_second_operand(formula_.verb);
  formula_.sizes = sizes_;
  formula_.transforms = transforms_;
}

Plan ErasedCall::plan(const Options& options) const {
  Plan planned = plan_for_call(formula_, inputs_, options);
  planned.check_new_result();
  return planned;
}

SparsePlan ErasedCall::plan_dense_result(const Options& options) const {
  SparsePlan planned(formula_, inputs_, nullptr, options);
  if (planned.format() != Format::dense) {
    throw Error(fmt::format(
        "{0}: the result is sparse, but the types of the operands make it a dense tensor; write it "
        "to a SparseTensor with {0}_into, or set format to dense",
        name_of(formula_.verb)));
  }
  planned.check_new_result();
  return planned;
}

template <>
MixedTensor ErasedCall::run<MixedTensor>(const Options& options) const {
  if (!involves_sparse(inputs_, options)) return run<AnyTensor>(options);
  const SparsePlan planned(formula_, inputs_, nullptr, options);
  if (planned.format() != Format::dense) return planned.run(inputs_);
  planned.check_new_result();
  auto result = allocate<AnyTensor>(name_of(formula_.verb), options, planned.result_layout(),
                                    result_device(inputs_, options));
  planned.run(new_output(result), inputs_);
  return result;
}

bool ErasedCall::assigns() const {
  return formula_.verb == Verb::contract && notation::read_assignment(formula_.pattern).present;
}

void ErasedCall::run_into(const Options& options, SparseTensor& output) {
  const std::string_view verb = name_of(formula_.verb);
  const Operand old = output;
  Options settings = options;
  if (assigns()) erased::apply_assignment(formula_.pattern, inputs_, settings);
  if (!settings.c && !settings.beta.is_zero()) settings.c = old;
  settings.format = output.format();
  settings.device = device_for(inputs_, settings, old.residence);
  on_behalf_of(verb, [&] {
    if (options.format != Format::automatic && options.format != Format::sparse &&
        options.format != output.format()) {
      throw Error("the output keeps its own format, but the options ask for another");
    }
    check_dtype_and_precision(settings);
    SmallVector<DType, 16> dtypes;
    for (const Operand& input : inputs_) dtypes.push_back(input.layout.dtype);
    settings.dtype = compute_dtype(dtypes, &old.layout, settings);
  });
  const SparsePlan planned(formula_, inputs_, nullptr, settings);
  if (!(planned.result_layout().extents == old.layout.extents)) {
    throw Error(fmt::format("{}: the result has shape {}, but the output has shape {}", verb,
                            format_tuple(planned.result_layout().extents),
                            format_tuple(old.layout.extents)));
  }
  output = sparse::with_dtype(planned.run(inputs_), old.layout.dtype,
                              {.memory_limit = options.memory_limit, .context = options.context});
}

void ErasedCall::run_into(const Options& options, const Output& output) {
  const auto run = [&](const Options& settings) {
    if (involves_sparse(inputs_, settings)) {
      return SparsePlan(formula_, inputs_, &output.layout, for_output(settings, inputs_, output))
          .run(output, inputs_);
    }
    plan_for_output(formula_, inputs_, output, settings).run(output, inputs_);
  };
  if (list_) return run_stacked(formula_, output, *list_, options);
  if (!assigns()) return run(options);
  Options settings = options;
  erased::apply_assignment(formula_.pattern, inputs_, settings);
  run(settings);
}

Operand ErasedCall::view() const {
  if (list_) throw Error("rearrange_view: a list of tensors cannot be viewed as one");
  SmallVector<Operand, 1> stored(std::span<const Operand>{inputs_});
  for (Operand& operand : stored) {
    operand.conjugate = false;
    operand.residence = {};
  }
  const Plan planned(formula_, stored, nullptr, default_options());
  const Operand& input = inputs_[0];
  if (const Layout* layout = planned.view_layout()) {
    return {input.data, *layout, input.conjugate, nullptr, input.residence};
  }
  throw Error(fmt::format(
      "rearrange_view: no strides merge the axes of shape {}, with strides of {} bytes, as '{}' "
      "does; rearrange makes a copy",
      format_tuple(input.layout.extents), format_tuple(input.layout.byte_strides),
      formula_.pattern));
}

Options for_output(const Options& options, std::span<const Operand> inputs, const Output& output) {
  Options settled = options;
  settled.device = device_for(inputs, options, output.residence);
  return settled;
}

void refuse_destination() {
  throw Error("contract: an assignment writes to its first operand, which is not writable");
}

}  // namespace ricci::detail
