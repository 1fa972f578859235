#include "plan/view.hpp"

#include <algorithm>

namespace ricci {

std::unique_ptr<const Layout> view_layout(const Einsum& einsum) {
  if (einsum.inputs.size() != 1) return nullptr;
  const Operand& input = einsum.inputs[0];
  const DType dtype = input.layout.dtype;
  if (dtype != einsum.dtype || dtype != einsum.output.dtype) return nullptr;
  if (input.conjugate && kind_of(dtype) == Kind::complex) return nullptr;

  Labels kept;
  for (const Binding::Axis& axis : einsum.binding.output) {
    if (axis.size() != 1 || std::ranges::count(kept, axis[0]) > 0) return nullptr;
    kept.push_back(axis[0]);
  }
  auto view = std::make_unique<Layout>(einsum.output);
  std::ranges::fill(view->byte_strides, 0);
  const bool empty = std::ranges::count(input.layout.extents, 0) > 0;
  const Binding::Term& term = einsum.binding.inputs[0];
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    if (term[axis].size() != 1) return nullptr;
    const int* const label = std::ranges::find(kept, term[axis][0]);
    if (label == kept.end()) return nullptr;
    // Strides that address nothing are unchecked, so their sum might overflow.
    Index& stride = view->byte_strides[label - kept.begin()];
    const bool used = !empty && input.layout.extents[axis] > 1;
    stride = input.layout.byte_strides[axis] + (used ? stride : 0);
  }
  return view;
}

}  // namespace ricci
