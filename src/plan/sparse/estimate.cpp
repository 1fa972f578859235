#include "plan/sparse/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace ricci::mixed {
namespace {

// Costs, in the time of one multiply-add on a gathered row.

/// A multiply-add of the dense engine, which reuses what it loads.
constexpr double dense_cost = 0.16;
/// Writing an element of an intermediate, and reading it back.
constexpr double element_cost = 8;
/// Finding where one term lies in one tensor.
constexpr double address_cost = 4;
/// Matching or merging one pair of entries.
constexpr double pair_cost = 24;

/// Keeps sums and products of estimates finite.
constexpr double most_terms = 1e100;

/// How many of `places` are hit by `throws` at random.
double distinct(double throws, double places) {
  if (throws < 1e-9 * places) return throws;
  return -places * std::expm1(-throws / places);
}

}  // namespace

Estimate estimate(Method method, std::span<const Sketch* const> inputs, const Labels& labels,
                  std::span<const Index> extents) {
  Estimate made;
  Labels columns;
  for (const Sketch* input : inputs) {
    made.loops = united(made.loops, input->dense);
    if (input->is_dense()) continue;
    // A masked product tries every pair that the whole product has.
    if (method != Method::masked || input != inputs.back()) {
      made.terms *= input->entries / volume(common(input->sparse, columns), extents);
      made.terms = std::min(made.terms, most_terms);
    }
    columns = united(columns, input->sparse);
  }
  made.loops = without(made.loops, columns);

  Sketch& result = made.result;
  result.sparse = common(method == Method::masked ? inputs.back()->sparse : columns, labels);
  result.dense = without(labels, columns);
  if (result.sparse.size() == columns.size()) {
    result.entries = made.terms;
  } else if (!result.is_dense()) {
    result.entries = distinct(made.terms, volume(result.sparse, extents));
    if (method == Method::masked) result.entries = std::min(result.entries, inputs.back()->entries);
  }

  const auto count = static_cast<double>(inputs.size());
  const double block = std::min(volume(made.loops, extents), most_terms);
  const double products = method == Method::masked ? 1 : std::max(1.0, count - 1);
  made.multiply_adds = made.terms * block * products;
  const double elements = result.entries * std::min(volume(result.dense, extents), most_terms);
  made.cost = element_cost * elements;
  if (method == Method::dense) {
    made.cost += dense_cost * made.multiply_adds;
  } else {
    const double per_term = (address_cost * count) + (method == Method::sweep ? 0 : pair_cost);
    // Factors without loops only scale a term, and two with loops take one multiply-add.
    const auto rows = std::ranges::count_if(
        inputs, [&](const Sketch* input) { return !common(input->dense, made.loops).empty(); });
    made.cost += made.terms * (per_term + (block * std::max(1.0, static_cast<double>(rows) - 1)));
  }
  return made;
}

double bytes_of(const Sketch& tensor, DType dtype, std::span<const Index> extents) {
  const double block = volume(tensor.dense, extents) * static_cast<double>(size_of(dtype));
  const auto indices = static_cast<double>(sizeof(std::int32_t) * tensor.sparse.size());
  return tensor.entries * (std::min(block, most_terms) + indices);
}

Totals totals_of(const SparseProgram& program, const SparseStep& step, DType dtype,
                 std::span<const Index> extents) {
  const Estimate& expected = step.estimate;
  Totals totals{.flops = expected.multiply_adds * (kind_of(dtype) == Kind::complex ? 8 : 2),
                .bytes_moved = bytes_of(expected.result, dtype, extents)};
  std::size_t columns = 0;
  for (const int input : step.inputs) {
    totals.bytes_moved += bytes_of(program.tensors[input], dtype, extents);
    columns += program.tensors[input].sparse.size() + 1;
  }
  if (step.method == Method::join) {
    totals.workspace_bytes = expected.terms * static_cast<double>(columns * sizeof(Index));
  }
  return totals;
}

Totals totals_of(const SparseProgram& program, DType dtype, std::span<const Index> extents) {
  const auto operands = static_cast<int>(program.tensors.size() - program.steps.size());
  Totals totals;
  double held = 0;
  for (const SparseStep& step : program.steps) {
    const Totals own = totals_of(program, step, dtype, extents);
    totals.flops += own.flops;
    totals.bytes_moved += own.bytes_moved;
    if (&step != &program.steps.back()) held += bytes_of(step.estimate.result, dtype, extents);
    totals.workspace_bytes = std::max(totals.workspace_bytes, held + own.workspace_bytes);
    for (const int input : step.inputs) {
      if (input >= operands) held -= bytes_of(program.tensors[input], dtype, extents);
    }
  }
  return totals;
}

}  // namespace ricci::mixed
