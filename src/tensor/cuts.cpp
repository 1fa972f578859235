// The cuts of `slice`, for tensors whose rank is a value.

#include <cstddef>
#include <utility>
#include <vector>

#include <ricci/verbs/slice.hpp>

namespace ricci::detail {
namespace {

template <class Erased>
Erased take_part(const Erased& tensor, std::span<const Cut> cuts) {
  const Shape shape = tensor.layout.extents;
  check("slice", as_fitted(shape).misfit, shape);
  check("slice", sliced(shape, cuts).misfit, shape);
  std::vector<Slice> slices;
  for (const Cut& cut : cuts) {
    const auto [first, count, step] = taken_by(cut, shape[slices.size()]);
    slices.push_back(cut.kind == Cut::Kind::slice ? Slice{cut.start, cut.stop, cut.step}
                                                  : Slice{first, first + count});
  }
  Erased part = ricci::slice(tensor, std::span<const Slice>(slices));
  Layout kept{part.layout.dtype, {}, {}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis < cuts.size() && cuts[axis].kind == Cut::Kind::index) continue;
    kept.extents.push_back(part.layout.extents[axis]);
    kept.byte_strides.push_back(part.layout.byte_strides[axis]);
  }
  part.layout = std::move(kept);
  return part;
}

}  // namespace

Operand part_of(const Operand& tensor, std::span<const Cut> cuts) {
  return take_part(tensor, cuts);
}

Output part_of(const Output& tensor, std::span<const Cut> cuts) { return take_part(tensor, cuts); }

}  // namespace ricci::detail
