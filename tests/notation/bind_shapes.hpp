#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "notation/binding.hpp"
#include "support/refusal.hpp"

namespace ricci::test {

struct Call {
  std::string_view pattern;
  std::vector<AxisValues> inputs = {};
  std::optional<AxisValues> output = std::nullopt;
  std::optional<AxisValues> c = std::nullopt;
  Verb verb = Verb::einsum;
  std::vector<AxisSize> sizes = {};
};

/// Binds a pattern to tensors that have nothing but shapes.
inline Binding bind_shapes(const Call& call) {
  const auto layout = [](const AxisValues& shape) {
    return Layout{DType::float64, shape, AxisValues(shape.size())};
  };
  std::vector<Operand> inputs;
  inputs.reserve(call.inputs.size());
  for (const AxisValues& shape : call.inputs) inputs.push_back({nullptr, layout(shape)});
  const Layout output = layout(call.output.value_or(AxisValues()));
  const Layout c = layout(call.c.value_or(AxisValues()));
  return ricci::bind({call.pattern, call.verb, call.sizes}, inputs, call.output ? &output : nullptr,
                     call.c ? &c : nullptr);
}

inline std::string message_of(const Call& call) {
  return refusal_of([&] { bind_shapes(call); });
}

inline std::vector<Index> result_shape(const Binding& binding) {
  std::vector<Index> shape;
  shape.reserve(binding.output.size());
  for (const Binding::Axis& axis : binding.output) {
    shape.push_back(1);
    for (const int label : axis) shape.back() *= binding.extents.at(label);
  }
  return shape;
}

}  // namespace ricci::test
