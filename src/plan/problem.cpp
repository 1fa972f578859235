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
void drop_broadcasts(Problem& problem) {
  SmallVector<int, 32> holders(problem.extents.size());
  for (const Strided& input : problem.inputs) {
    for (const Mode& mode : input.modes) ++holders[mode.label];
  }
  for (Strided& input : problem.inputs) {
    std::size_t kept = 0;
    for (const Mode mode : input.modes) {
      if (mode.stride == 0 && holders[mode.label] > 1) {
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

Step copy_step(const Layout& from, const Layout& to) {
  Step step;
  step.dtype = to.dtype;
  step.extents.assign(to.extents.begin(), to.extents.end());
  step.summed.resize(to.extents.size(), false);
  step.inputs = {by_axis(from)};
  step.output = by_axis(to);
  return step;
}

void set_output(Problem& problem, const Binding& binding, const Layout& output, const Operand* c) {
  problem.output = dissolve(binding, binding.output, output, false);
  if (c != nullptr) problem.addend = dissolve(binding, binding.output, c->layout, c->conjugate);
  problem.fills = fill_steps(binding, output, c, problem.dtype, problem.precision);
}

Access by_label(const Strided& tensor, const Labels& labels) {
  Access access{tensor.dtype, tensor.conjugate, SmallVector<Index>(labels.size(), 0),
                tensor.partial};
  for (const Mode& mode : tensor.modes) {
    access.strides[std::ranges::find(labels, mode.label) - labels.begin()] = mode.stride;
  }
  return access;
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

Problem make_problem(const Einsum& einsum) {
  const Binding& binding = einsum.binding;
  Problem problem;
  problem.extents = binding.extents;
  problem.dtype = einsum.dtype;
  problem.precision = einsum.options.precision;
  problem.empty = std::ranges::count(binding.extents, 0) > 0;
  problem.inputs.reserve(einsum.inputs.size());
  for (std::size_t i = 0; i < einsum.inputs.size(); ++i) {
    const Operand& input = einsum.inputs[i];
    problem.inputs.push_back(dissolve(binding, binding.inputs[i], input.layout, input.conjugate));
  }
  drop_broadcasts(problem);

  const Operand* c = einsum.options.c ? &*einsum.options.c : nullptr;
  const Index bytes = contiguous_bytes(einsum.output.dtype, einsum.output.extents);
  if (einsum.may_alias && bytes > 0) {
    const Layout temporary = compact_layout(einsum.output);
    const Operand old_contents{.layout = einsum.output};
    set_output(problem, binding, temporary, c != nullptr ? c : &old_contents);
    problem.copy = copy_step(temporary, einsum.output);
    problem.temporary_bytes = static_cast<std::size_t>(bytes);
  } else {
    set_output(problem, binding, einsum.output, c);
  }
  return problem;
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
  step.kind = inputs.size() == 1 ? StepKind::map : StepKind::contract;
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

double volume_of(const Step& step) {
  double volume = 1;
  for (const Index extent : step.extents) volume *= static_cast<double>(extent);
  return volume;
}

}  // namespace ricci
