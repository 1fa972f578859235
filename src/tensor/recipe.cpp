#include <vector>

#include <ricci/verbs/recipe.hpp>

#include "notation/binding.hpp"

namespace ricci::erased {

Recipe recipe(const Formula& formula, std::span<const Index> shape) {
  const Operand operand{.layout = {DType::float64, AxisValues(shape), AxisValues(shape.size())}};
  const Binding binding = ricci::bind(formula, {&operand, 1}, nullptr, nullptr);

  Recipe recipe;
  constexpr Index absent = -1;
  std::vector<Index> positions(binding.extents.size(), absent);
  for (const Binding::Axis& axis : binding.inputs[0]) {
    for (const int label : axis) {
      positions[label] = static_cast<Index>(recipe.split.size());
      recipe.split.push_back(binding.extents[label]);
    }
  }
  for (const Binding::Axis& axis : binding.output) {
    recipe.result.push_back(1);
    for (const int label : axis) {
      const Index extent = binding.extents[label];
      const bool added = positions[label] == absent;
      recipe.result.back() *= extent;
      recipe.expanded.push_back(extent);
      recipe.kept.push_back(added ? 1 : extent);
      recipe.adds = recipe.adds || added;
      if (!added) recipe.order.push_back(positions[label]);
      positions[label] = absent;
    }
  }
  for (const Binding::Axis& axis : binding.inputs[0]) {
    for (const int label : axis) {
      if (positions[label] == absent) continue;
      recipe.order.push_back(positions[label]);
      recipe.reducers.push_back(binding.reducers[label]);
    }
  }
  return recipe;
}

}  // namespace ricci::erased
