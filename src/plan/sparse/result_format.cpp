#include "plan/sparse/result_format.hpp"

#include <algorithm>
#include <vector>

namespace ricci::mixed {

bool is_sparse_by_rule(const Binding& binding, std::span<const Operand> inputs) {
  if (binding.output.size() < 2) return false;
  const auto is_sparse = [](const Operand& input) { return input.sparse != nullptr; };
  if (std::ranges::all_of(inputs, is_sparse)) return true;

  // Disjoint sets of operands, and for each label some sparse operand that has it.
  std::vector<std::size_t> parents(inputs.size());
  const auto root = [&](std::size_t operand) {
    while (parents[operand] != operand) operand = parents[operand] = parents[parents[operand]];
    return operand;
  };
  const std::size_t none = inputs.size();
  std::vector<std::size_t> holders(binding.extents.size(), none);
  const auto connect = [&](std::size_t operand, int label) {
    if (!is_sparse(inputs[operand])) return;
    if (holders[label] == none) holders[label] = operand;
    const std::size_t first = root(holders[label]);
    parents[root(operand)] = first;
  };
  for (std::size_t operand = 0; operand < inputs.size(); ++operand) {
    parents[operand] = operand;
    for (const Binding::Axis& axis : binding.inputs[operand]) {
      for (const int label : axis) connect(operand, label);
    }
  }
  for (const auto [operand, label] : binding.broadcasts) connect(operand, label);

  std::vector<int> uses(inputs.size());
  for (const Binding::Axis& axis : binding.output) {
    for (const int label : axis) {
      if (holders[label] != none && ++uses[root(holders[label])] > 1) return true;
    }
  }
  return false;
}

}  // namespace ricci::mixed
