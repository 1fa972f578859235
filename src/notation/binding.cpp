#include "notation/binding.hpp"

#include <cstddef>

#include <ricci/core/error.hpp>
#include <ricci/notation/check.hpp>
#include <ricci/notation/parse.hpp>

#include "notation/excerpt.hpp"
#include "notation/message.hpp"

namespace ricci {
namespace {

Binding::Term bind_term(const notation::Resolved& resolved, notation::Range axes) {
  Binding::Term term(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const notation::ResolvedAxis& axis = resolved.axes[axes.begin + i];
    const bool broadcast = axis.extent != resolved.extents[axis.label];
    if (!broadcast) term[i].push_back(static_cast<int>(axis.label));
  }
  return term;
}

}  // namespace

Binding bind(const Formula& formula, std::span<const Operand> inputs, const Layout* output,
             const Layout* c) {
  using notation::Shape;
  SmallVector<Shape> input_shapes;
  for (const Operand& input : inputs) input_shapes.push_back(input.layout.extents);
  const Shape output_shape = output != nullptr ? Shape(output->extents) : Shape();
  const Shape c_shape = c != nullptr ? Shape(c->extents) : Shape();
  const notation::Shapes shapes{.inputs = input_shapes,
                                .output = output != nullptr ? &output_shape : nullptr,
                                .addend = c != nullptr ? &c_shape : nullptr};

  const notation::Pattern parsed = notation::parse_einsum(formula.pattern);
  const notation::Resolved resolved = notation::check(parsed, shapes);
  if (resolved.fault) throw Error(notation::describe("einsum", parsed, shapes, resolved));

  Binding binding;
  binding.extents.assign(resolved.extents.begin(), resolved.extents.end());
  binding.reducers.resize(binding.extents.size(), Reducer::sum);
  binding.names.reserve(binding.extents.size());
  for (const notation::Range place : parsed.labels) {
    binding.names.push_back(notation::printable(parsed.text_at(place)));
  }
  for (std::size_t i = 0; binding.names.size() < binding.extents.size(); ++i) {
    binding.names.push_back("..." + std::to_string(i));
  }
  binding.inputs.reserve(inputs.size());
  for (const notation::Range axes : resolved.inputs) {
    binding.inputs.push_back(bind_term(resolved, axes));
  }
  binding.output = bind_term(resolved, resolved.result);
  return binding;
}

}  // namespace ricci
