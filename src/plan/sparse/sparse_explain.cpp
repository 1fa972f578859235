#include "plan/sparse/sparse_explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "core/units.hpp"
#include "plan/sparse/estimate.hpp"
#include "plan/step_table.hpp"

namespace ricci::mixed {
namespace {

std::string_view strategy_of(const SparseProgram& program, const SparseStep& step) {
  const Sketch& first = program.tensors[step.inputs[0]];
  switch (step.method) {
    case Method::dense: return "dense";
    case Method::product: return "sparse product";
    case Method::masked: return "masked product";
    case Method::join: return "join";
    case Method::sweep: break;
  }
  const bool keeps_entries = step.estimate.result.sparse.size() == first.sparse.size();
  if (step.inputs.size() == 1) return keeps_entries ? "copy of the entries" : "sum of entries";
  if (keeps_entries && step.estimate.result.dense.empty()) return "sampled product";
  return step.inputs.size() == 2 ? "sparse times dense" : "fused sweep";
}

}  // namespace

std::string explain(const SparseProgram& program, const Binding& binding, DType dtype,
                    int threads) {
  const LabelNames spelling(binding.names);
  const auto term = [&](const Sketch& tensor) {
    std::string dense = spelling.term(tensor.dense);
    if (tensor.is_dense()) return dense;
    return fmt::format("[{}]{}{}", spelling.term(tensor.sparse),
                       dense.empty() ? "" : spelling.gap(), dense);
  };
  const auto operands = static_cast<int>(binding.inputs.size());

  std::vector<TableRow> rows{{"step", "reads", "labels, [sparse]", "flops", "bytes", "strategy"}};
  rows.reserve(program.steps.size() + 2);
  for (const SparseStep& step : program.steps) {
    std::vector<std::string> sources;
    std::vector<std::string> terms;
    for (const int input : step.inputs) {
      sources.push_back(input < operands ? fmt::format("#{}", input + 1)
                                         : fmt::format("step {}", input - operands + 1));
      terms.push_back(term(program.tensors[input]));
    }
    const Totals own = totals_of(program, step, dtype, binding.extents);
    std::string strategy(strategy_of(program, step));
    if (step.method != Method::dense) {
      strategy += fmt::format(", {} terms", format_count(step.estimate.terms));
    }
    rows.push_back({std::to_string(rows.size()), fmt::format("{}", fmt::join(sources, ", ")),
                    spelling.pattern(terms, term(step.estimate.result)), format_count(own.flops),
                    format_bytes(own.bytes_moved), strategy});
  }
  const Totals all = totals_of(program, dtype, binding.extents);
  rows.push_back({"total", "", "", format_count(all.flops), format_bytes(all.bytes_moved), ""});
  return format_table(rows) + fmt::format("workspace: about {}\nthreads: {}\n",
                                          format_bytes(all.workspace_bytes), threads);
}

}  // namespace ricci::mixed
