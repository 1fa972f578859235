#include "plan/problem.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "core/layout.hpp"
#include "plan/fill.hpp"

namespace ricci {
namespace {

Strided dissolve(const Binding& binding, const Binding::Term& term, const Layout& layout,
                 bool conjugate) {
  Strided tensor;
  tensor.dtype = layout.dtype;
  tensor.conjugate = conjugate && kind_of(layout.dtype) == Kind::complex;
  const bool empty = std::ranges::count(layout.extents, 0) > 0;
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    Index stride = empty || layout.extents[axis] == 1 ? 0 : layout.byte_strides[axis];
    for (std::size_t part = term[axis].size(); part-- > 0;) {
      const int label = term[axis][part];
      if (binding.extents[label] == 1) continue;
      Mode* const same = std::ranges::find(tensor.modes, label, &Mode::label);
      if (same == tensor.modes.end()) {
        tensor.modes.push_back({label, stride});
      } else {
        same->stride += stride;
      }
      stride *= binding.extents[label];
    }
  }
  // A label of stride 0 counts as the slowest: stepping along it brings nothing new.
  std::ranges::sort(tensor.modes, {}, [](const Mode& mode) {
    return std::tuple(mode.stride != 0, -std::abs(mode.stride), mode.label);
  });
  return tensor;
}

/// An input does not depend on a label of stride 0, so it drops the label if another input has it.
/// Only constants drop a label that a constant has, so that other strides do not shape the folds.
void drop_broadcasts(Problem& problem, std::span<const int> constants) {
  SmallVector<int, 32> holders(problem.extents.size());
  SmallVector<bool, 32> of_constant(problem.extents.size());
  for (const Strided& input : problem.inputs) {
    for (const Mode& mode : input.modes) ++holders[mode.label];
  }
  for (const int operand : constants) {
    for (const Mode& mode : problem.inputs[operand].modes) of_constant[mode.label] = true;
  }
  for (int operand = 0; operand < std::ssize(problem.inputs); ++operand) {
    Strided& input = problem.inputs[operand];
    const bool constant = std::ranges::binary_search(constants, operand);
    std::size_t kept = 0;
    for (const Mode mode : input.modes) {
      if (mode.stride == 0 && holders[mode.label] > 1 && (constant || !of_constant[mode.label])) {
        --holders[mode.label];
      } else {
        input.modes[kept++] = mode;
      }
    }
    input.modes.resize(kept);
  }
}

Access by_axis(const Layout& layout) {
  Access access{layout.dtype, false, {}};
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    access.strides.push_back(layout.extents[axis] > 1 ? layout.byte_strides[axis] : 0);
  }
  return access;
}

bool only_sums(const Passes& passes) {
  return std::ranges::all_of(passes.list, [](auto& pass) { return pass.reducer == Reducer::sum; });
}

void set_output(Problem& problem, const Call& call, const Layout& output, const Operand* c) {
  const Binding& binding = call.binding;
  problem.output = dissolve(binding, binding.output, output, false);
  if (c != nullptr) problem.addend = dissolve(binding, binding.output, c->layout, c->conjugate);
  if (!only_sums(call.passes)) return;
  problem.fills = fill_steps(binding, output, c, call.passes.dtype, problem.precision);
}

Access by_label(const Strided& tensor, const Labels& labels) {
  Access access{tensor.dtype, tensor.conjugate, SmallVector<Index>(labels.size(), 0),
                tensor.partial, tensor.unary};
  for (const Mode& mode : tensor.modes) {
    access.strides[std::ranges::find(labels, mode.label) - labels.begin()] = mode.stride;
  }
  return access;
}

/// What a pass leaves of its inputs, in their order in memory and still without strides.
Strided intermediate(const Problem& problem, const Pass& pass, std::span<const Strided> inputs) {
  Strided tensor{partial_dtype(pass.dtype, problem.precision), false, {}, true};
  for (const Strided& input : inputs) {
    for (const auto [label, stride] : input.modes) {
      if (tensor.has(label) || std::ranges::count(pass.reduced, label) > 0) continue;
      tensor.modes.push_back({label, 0});
    }
  }
  return tensor;
}

/// Moves the output behind the later passes.
void add_links(Problem& problem, std::span<const Pass> passes) {
  const Strided output = problem.output;
  Strided* result = &problem.output;
  std::span<const Strided> inputs = problem.inputs;
  problem.links.reserve(passes.size());
  for (std::size_t i = 1; i < passes.size(); ++i) {
    *result = intermediate(problem, passes[i - 1], inputs);
    const std::size_t bytes = make_compact(problem, *result);
    inputs = {result, 1};
    problem.links.push_back({passes[i].reducer, passes[i].dtype, bytes, output});
    result = &problem.links.back().output;
  }
}

}  // namespace

bool Strided::has(int label) const {
  return std::ranges::find(modes, label, &Mode::label) != modes.end();
}

Labels Strided::labels() const {
  Labels labels;
  for (const Mode& mode : modes) labels.push_back(mode.label);
  return labels;
}

Problem make_problem(const Call& call) {
  const Binding& binding = call.binding;
  Problem problem;
  problem.extents = binding.extents;
  const std::span<const Pass> passes = call.passes.list;
  problem.dtype = passes[0].dtype;
  problem.reducer = passes[0].reducer;
  if (call.formula.verb == Verb::map) problem.join = call.formula.join;
  problem.precision = call.options.precision;
  problem.empty = std::ranges::count(call.output.extents, 0) > 0 ||
                  (only_sums(call.passes) && std::ranges::count(binding.extents, 0) > 0);
  problem.inputs.reserve(call.inputs.size());
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    const Operand& input = call.inputs[i];
    problem.inputs.push_back(dissolve(binding, binding.inputs[i], input.layout, input.conjugate));
    if (!call.formula.transforms.empty())
      problem.inputs[i].unary = call.formula.transforms[i].unary;
  }
  drop_broadcasts(problem, call.constants);

  const Operand* c = call.options.c ? &*call.options.c : nullptr;
  const Index bytes = contiguous_bytes(call.output.dtype, call.output.extents);
  if (call.may_alias && bytes > 0) {
    const Layout temporary = compact_layout(call.output);
    const Operand old_contents{.layout = call.output};
    set_output(problem, call, temporary, c != nullptr ? c : &old_contents);
    problem.copy = copy_step(temporary, call.output);
    problem.temporary_bytes = static_cast<std::size_t>(bytes);
  } else {
    set_output(problem, call, call.output, c);
  }
  if (passes.size() > 1 && !problem.empty) add_links(problem, passes);
  return problem;
}

std::size_t make_compact(const Problem& problem, Strided& tensor) {
  AxisValues extents;
  for (const Mode& mode : tensor.modes) extents.push_back(problem.extents[mode.label]);
  const Layout layout = contiguous_layout(tensor.dtype, extents);
  for (std::size_t i = 0; i < extents.size(); ++i) tensor.modes[i].stride = layout.byte_strides[i];
  return static_cast<std::size_t>(contiguous_bytes(tensor.dtype, extents));
}

Network network_of(const Problem& problem) {
  const auto label_set = [](const Strided& tensor) {
    LabelSet labels = tensor.labels();
    std::ranges::sort(labels);
    return labels;
  };
  Network network{.extents = problem.extents, .inputs = {}, .output = label_set(problem.output)};
  network.inputs.reserve(problem.inputs.size());
  for (const Strided& input : problem.inputs) network.inputs.push_back(label_set(input));
  return network;
}

LabelledStep make_step(const Problem& problem, std::span<const Strided* const> inputs,
                       const Strided& output, const Strided* addend) {
  LabelledStep made{.step = {}, .labels = output.labels()};
  Step& step = made.step;
  Labels& labels = made.labels;
  for (const Strided* input : inputs) {
    for (const Mode& mode : input->modes) {
      if (std::ranges::count(labels, mode.label) == 0) labels.push_back(mode.label);
    }
  }
  step.kind = inputs.size() == 1 || problem.join ? StepKind::map : StepKind::contract;
  step.reducer = problem.reducer;
  step.join = problem.join;
  step.dtype = problem.dtype;
  step.precision = problem.precision;
  for (const int label : labels) {
    step.summed.push_back(step.extents.size() >= output.modes.size());
    step.extents.push_back(problem.extents[label]);
  }
  step.inputs.reserve(inputs.size());
  for (const Strided* input : inputs) step.inputs.push_back(by_label(*input, labels));
  step.output = by_label(output, labels);
  if (addend != nullptr) step.addend = by_label(*addend, labels);
  return made;
}

Step copy_step(const Layout& from, const Layout& to) {
  Step step;
  step.dtype = to.dtype;
  step.extents.assign(to.extents.begin(), to.extents.end());
  step.summed.resize(to.extents.size(), false);
  step.inputs = {by_axis(from)};
  step.output = by_axis(to);
  return step;
}

double volume_of(const Step& step) {
  double volume = 1;
  for (const Index extent : step.extents) volume *= static_cast<double>(extent);
  return volume;
}

}  // namespace ricci
