#include "plan/sparse/sparse_order.hpp"

#include <algorithm>
#include <numeric>

#include "plan/order/order.hpp"
#include "plan/order/path.hpp"
#include "plan/sparse/fusion.hpp"

namespace ricci::mixed {
namespace {

/// How much more an order may be expected to cost if it has fewer steps that hubs can inflate.
constexpr double hub_premium = 3;
/// Up to this many operands, the exact search for that order is quick.
constexpr std::size_t most_cautious_operands = 8;

LabelSet ascending(Labels labels) {
  std::ranges::sort(labels);
  return labels;
}

double cost_of(const SparseProgram& program) {
  double cost = 0;
  for (const SparseStep& step : program.steps) cost += step.estimate.cost;
  return cost;
}

/// The steps that pair each entry of one tensor with many of another. Their estimates hold for
/// entries at random, but a single hub with d entries in both makes d^2 pairs.
std::ptrdiff_t inflatable_steps(const SparseProgram& program) {
  return std::ranges::count_if(program.steps, [&](const SparseStep& step) {
    if (step.method != Method::product && step.method != Method::join) return false;
    const Labels& left = program.tensors[step.inputs[0]].sparse;
    const Labels& right = program.tensors[step.inputs[1]].sparse;
    const std::size_t shared = common(left, right).size();
    return shared > 0 && shared < std::min(left.size(), right.size());
  });
}

/// First multiplies each dense operand that only scales entries into a sparse one, where it cannot
/// stand in the way of a masked product. The rest is one entry, for a search to order.
Path scaling_first(const std::vector<Sketch>& operands) {
  std::vector<int> list(operands.size());
  std::iota(list.begin(), list.end(), 0);
  const auto position = [&](int operand) {
    return static_cast<int>(std::ranges::find(list, operand) - list.begin());
  };
  Path path;
  for (int dense = 0; dense < std::ssize(operands); ++dense) {
    if (!operands[dense].is_dense()) continue;
    const auto scaled = std::ranges::find_if(operands, [&](const Sketch& operand) {
      return !operand.is_dense() && without(operands[dense].dense, operand.sparse).empty();
    });
    if (scaled == operands.end()) continue;
    const auto sparse = static_cast<int>(scaled - operands.begin());
    path.push_back({position(sparse), position(dense)});
    std::erase(list, sparse);
    std::erase(list, dense);
    list.push_back(sparse);
  }
  std::iota(list.begin(), list.end(), 0);
  path.push_back(list);
  return path;
}

}  // namespace

SparseProgram plan_steps(const std::vector<Sketch>& operands, const Labels& output,
                         std::span<const Index> extents, const Options& options) {
  const Optimize& optimize = options.optimize;
  Network network{.extents = extents,
                  .inputs = {},
                  .output = ascending(output),
                  .objective = optimize.minimize};
  network.inputs.reserve(operands.size());
  network.fills.reserve(operands.size());
  for (const Sketch& operand : operands) {
    network.inputs.push_back(ascending(operand.labels()));
    network.fills.push_back(operand.entries / volume(operand.sparse, extents));
  }
  SparseProgram program =
      fuse(search_order(network, optimize, options.context).tree, operands, output);
  if (optimize.path) program.path = *optimize.path;
  if (optimize.path || optimize.search == Search::none || operands.size() < 3 ||
      operands.size() > most_cautious_operands || inflatable_steps(program) == 0) {
    return program;
  }

  // The best order if every tensor were full.
  network.fills.clear();
  const Tree tree = follow_path(network, scaling_first(operands), Search::optimal, options.context);
  SparseProgram cautious = fuse(tree, operands, output);
  if (inflatable_steps(cautious) < inflatable_steps(program) &&
      cost_of(cautious) <= hub_premium * cost_of(program)) {
    return cautious;
  }
  return program;
}

}  // namespace ricci::mixed
