#include <ricci/verbs/erased_call.hpp>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/notation/dialect.hpp>
#include <ricci/verbs/erased.hpp>
#include <ricci/verbs/forms.hpp>

#include "core/layout.hpp"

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
  Plan planned(formula_, inputs_, nullptr, options);
  planned.check_new_result();
  return planned;
}

void ErasedCall::run_into(const Options& options, const Output& output) {
  const auto run = [&](const Options& settings) {
    plan_for_output(formula_, inputs_, output, settings).run(output, inputs_);
  };
  if (list_) return run_stacked(formula_, output, *list_, options);
  if (formula_.verb != Verb::contract || !notation::read_assignment(formula_.pattern).present)
    return run(options);
  Options settings = options;
  erased::apply_assignment(formula_.pattern, inputs_, settings);
  run(settings);
}

Operand ErasedCall::view() const {
  if (list_) throw Error("rearrange_view: a list of tensors cannot be viewed as one");
  SmallVector<Operand, 1> stored(std::span<const Operand>{inputs_});
  for (Operand& operand : stored) operand.conjugate = false;
  const Plan planned(formula_, stored, nullptr, default_options());
  const Operand& input = inputs_[0];
  if (const Layout* layout = planned.view_layout()) return {input.data, *layout, input.conjugate};
  throw Error(fmt::format(
      "rearrange_view: no strides merge the axes of shape {}, with strides of {} bytes, as '{}' "
      "does; rearrange makes a copy",
      format_tuple(input.layout.extents), format_tuple(input.layout.byte_strides),
      formula_.pattern));
}

void refuse_destination() {
  throw Error("contract: an assignment writes to its first operand, which is not writable");
}

}  // namespace ricci::detail
