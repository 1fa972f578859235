#include <ricci/verbs/erased_call.hpp>

#include <cstddef>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/notation/dialect.hpp>
#include <ricci/verbs/concatenate.hpp>

#include "core/layout.hpp"
#include "core/refusal.hpp"

namespace ricci::detail {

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
  stacks_.push_back(on_behalf_of(name_of(formula_.verb), [&] {
    return Joined<true>::run<AnyTensor>(default_options(), 0, list);
  }));
  add_input(stacks_.back());
}

void ErasedCall::finish() {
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
  if (formula_.verb != Verb::contract) return run(options);
  const notation::Assignment assignment = notation::read_assignment(formula_.pattern);
  if (!assignment.present) return run(options);

  if (!options.beta.is_zero() || options.c) {
    throw Error("contract: an assignment takes no beta or C, since its '=' or '+=' sets them");
  }
  // Planning refuses a pattern with another number of factors.
  for (std::size_t i = 0; i < inputs_.size() && i < assignment.conjugated.size(); ++i) {
    const bool complex = kind_of(inputs_[i].layout.dtype) == Kind::complex;
    if (complex && assignment.conjugated[i]) inputs_[i].conjugate = !inputs_[i].conjugate;
  }
  Options settings = options;
  settings.beta = assignment.accumulates ? 1 : 0;
  run(settings);
}

Operand ErasedCall::view() const {
  if (!stacks_.empty()) throw Error("rearrange_view: a list of tensors cannot be viewed as one");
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
