// The cuts of `slice`, for tensors whose rank is a value, and the planned writes into a slice.

#include <cstddef>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/verbs/slice.hpp>

#include "runtime/pieces.hpp"

namespace ricci::detail {
namespace {

template <class Erased>
Erased take_part(std::string_view verb, const Erased& tensor, std::span<const Cut> cuts) {
  const Shape shape = tensor.layout.extents;
  check(verb, as_fitted(shape).misfit, shape);
  check(verb, sliced(shape, cuts).misfit, shape);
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
  return take_part("slice", tensor, cuts);
}

Output part_of(std::string_view verb, const Output& tensor, std::span<const Cut> cuts) {
  return take_part(verb, tensor, cuts);
}

void assign_part(std::string_view verb, std::string_view assignment, const Options& options,
                 const Output& part, const Operand& source) {
  if (!options.beta.is_zero() || options.c)
    throw Error(fmt::format("{}: it takes no beta or C", verb));
  Options settings = options;
  settings.beta = notation::read_assignment(assignment).accumulates ? 1 : 0;
  const std::span inputs(&source, 1);
  const Plan plan = plan_for_output(verb, {assignment, Verb::contract}, inputs, part, settings);
  on_behalf_of(verb, [&] { check_output(part, part.layout.extents, inputs, settings); });
  plan.run(part, inputs);
}

}  // namespace ricci::detail
