#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/error.hpp>

#include "notation/binding.hpp"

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
  try {
    bind_shapes(call);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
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

/// The `n`th of many distinct labels, three bytes each.
inline std::string nth_label(unsigned n) {
  const unsigned code = 0x4E00 + n;
  return {static_cast<char>(0xE0U | (code >> 12U)),
          static_cast<char>(0x80U | ((code >> 6U) & 0x3FU)),
          static_cast<char>(0x80U | (code & 0x3FU))};
}

/// The pattern of a product of `count` matrices, with an implicit output.
inline std::string chain_pattern(unsigned count) {
  std::string pattern;
  for (unsigned i = 0; i < count; ++i) pattern += nth_label(i) + nth_label(i + 1) + ",";
  pattern.pop_back();
  return pattern;
}

}  // namespace ricci::test
