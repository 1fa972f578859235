#include "plan/view.hpp"

#include <algorithm>
#include <utility>

#include <ricci/core/operators.hpp>

namespace ricci {
namespace {

bool keeps_values(const Call& call) {
  if (call.inputs.size() != 1 || !call.constants.empty()) return false;
  const DType dtype = call.inputs[0].layout.dtype;
  if (dtype != call.passes.dtype || dtype != call.output.dtype) return false;
  if (call.inputs[0].conjugate && kind_of(dtype) == Kind::complex) return false;
  const std::span<const Transform> transforms = call.formula.transforms;
  if (!transforms.empty() && transforms[0].unary != Unary::identity) return false;

  // As in NumPy, an einsum that sums gives a new array even if each sum has one term.
  return std::ranges::all_of(dropped_labels(call.binding), [&](int label) {
    const Reducer reducer = call.binding.reducers[label];
    return !is_contraction(call.formula.verb) && call.binding.extents[label] == 1 &&
           (reducer < Reducer::any || (dtype == DType::boolean && !is_norm(reducer)));
  });
}

/// For each label; 0 for a repeat.
SmallVector<Index, 32> label_strides(const Binding& binding, const Layout& input) {
  SmallVector<Index, 32> strides(binding.extents.size(), 0);
  const bool empty = std::ranges::count(input.extents, 0) > 0;
  for (std::size_t axis = 0; axis < input.extents.size(); ++axis) {
    const Binding::Axis& labels = binding.inputs[0][axis];
    // Strides that address nothing are unchecked, so arithmetic on them might overflow.
    const bool used = !empty && input.extents[axis] > 1;
    Index stride = input.byte_strides[axis];
    for (std::size_t part = labels.size(); part-- > 0;) {
      const int label = labels[part];
      strides[label] = stride + (used ? strides[label] : 0);
      if (used) stride *= binding.extents[label];
    }
  }
  return strides;
}

}  // namespace

std::unique_ptr<const Layout> view_layout(const Call& call) {
  if (!keeps_values(call)) return nullptr;
  const Binding& binding = call.binding;
  const SmallVector<Index, 32> strides = label_strides(binding, call.inputs[0].layout);
  const bool empty = std::ranges::count(call.output.extents, 0) > 0;
  SmallVector<bool, 32> seen(strides.size());
  auto view = std::make_unique<Layout>(call.output);
  for (std::size_t axis = 0; axis < binding.output.size(); ++axis) {
    const Binding::Axis& labels = binding.output[axis];
    Index& stride = view->byte_strides[axis];
    Index inner = 1;
    for (std::size_t part = labels.size(); part-- > 0;) {
      const int label = labels[part];
      if (std::exchange(seen[label], true)) return nullptr;
      if (inner == 1) {
        stride = strides[label];
      } else if (binding.extents[label] > 1 && strides[label] != stride * inner) {
        return nullptr;
      }
      if (!empty) inner *= binding.extents[label];
    }
  }
  return view;
}

}  // namespace ricci
