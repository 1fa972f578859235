#include "runtime/opaque.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include <ricci/core/error.hpp>

#include "plan/passes.hpp"

namespace ricci::detail {
namespace {

Layout without_words(Layout layout) {
  layout.extents.pop_back();
  layout.byte_strides.pop_back();
  return layout;
}

}  // namespace

void check_opaque(std::span<const Operand> inputs, const Layout* output, const Options& options) {
  if (inputs.empty()) return;
  const Layout& first = inputs[0].layout;
  const auto same_words = [&](const Layout& layout) {
    return !layout.extents.empty() && layout.dtype == first.dtype &&
           layout.extents.back() == first.extents.back();
  };
  if (!std::ranges::all_of(inputs, same_words, &Operand::layout) ||
      (output != nullptr && !same_words(*output))) {
    throw DTypeError("opaque elements need a last axis of one extent and dtype in every tensor");
  }
  if (options.c || options.dtype.value_or(first.dtype) != first.dtype) {
    throw DTypeError("opaque elements can be moved, but not added or cast");
  }
}

Binding bind_opaque(const Formula& formula, std::span<const Operand> inputs, const Layout* output) {
  std::vector<Operand> outer;
  for (const Operand& input : inputs) outer.push_back({.layout = without_words(input.layout)});
  const Layout outer_output = output != nullptr ? without_words(*output) : Layout();
  Binding binding =
      ricci::bind(formula, outer, output != nullptr ? &outer_output : nullptr, nullptr);
  if (inputs.size() != 1 || formula.verb == Verb::map || !dropped_labels(binding).empty()) {
    throw DTypeError(fmt::format("{}: opaque elements can be moved, but not computed with",
                                 name_of(formula.verb)));
  }
  const Binding::Axis words = {static_cast<int>(binding.extents.size())};
  binding.extents.push_back(inputs[0].layout.extents.back());
  binding.names.emplace_back("(word)");
  binding.reducers.push_back(Reducer::sum);
  binding.inputs[0].push_back(words);
  binding.output.push_back(words);
  return binding;
}

}  // namespace ricci::detail
