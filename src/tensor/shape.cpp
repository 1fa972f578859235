// The run-time checks on the shapes of typed tensors.

#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>
#include <ricci/tensor/device_tensor.hpp>
#include <ricci/tensor/extents.hpp>
#include <ricci/tensor/tensor.hpp>
#include <ricci/tensor/view.hpp>
#include <ricci/verbs/shape_rules.hpp>

#include "core/layout.hpp"

namespace ricci::detail {
namespace {

std::string type_shape_text(std::span<const Index> extents) {
  std::vector<std::string> parts;
  for (const Index extent : extents) {
    parts.push_back(extent == dyn ? "dyn" : std::to_string(extent));
  }
  return fmt::format("({})", fmt::join(parts, ", "));
}

std::string sentence(const Misfit& misfit, const std::string& shape) {
  const auto [kind, axis, first, second, later, earlier] = misfit;
  switch (kind) {
    case MisfitKind::target_rank:
      return fmt::format("{} has rank {}, but {} is wanted", shape, first, second);
    case MisfitKind::target_extent:
      return fmt::format("axis {} has extent {} in {}, but {} is wanted", axis, first, shape,
                         second);
    case MisfitKind::entry_count:
      return fmt::format("{} has rank {}, but {} cuts are given", shape, first, second);
    case MisfitKind::element_count:
      return fmt::format("{} has {} elements, but the new shape has {}", shape, first, second);
    case MisfitKind::indivisible:
      return fmt::format(
          "{} has {} elements, which is not divisible by {}, the product of the extents that are "
          "given",
          shape, first, second);
    case MisfitKind::negative:
      return fmt::format("axis {} of the new shape has the negative extent {}", axis, first);
    case MisfitKind::overflow:
      return fmt::format("the result is too large: joining {} and {} overflows 64 bits", first,
                         second);
    case MisfitKind::zero_step: return fmt::format("the step along axis {} is 0", axis);
    case MisfitKind::index_range:
      return fmt::format("axis {} has extent {} in {}, so the index {} is out of range", axis,
                         first, shape, second);
    // The compiler has ruled out the others.
    default: return fmt::format("{} does not fit", shape);
  }
}

}  // namespace

void throw_misfit(std::string_view verb, const Misfit& misfit, Shape shape) {
  throw Error(fmt::format("{}: {}", verb, sentence(misfit, "shape " + format_tuple(shape))));
}

void refuse_shape(const char* verb, std::span<const Index> wanted, std::span<const Index> given) {
  const std::string shape = "shape " + format_tuple(given);
  if (wanted.size() != given.size()) {
    throw Error(fmt::format("{}: {} has rank {}, but the type's shape {} has rank {}", verb, shape,
                            given.size(), type_shape_text(wanted), wanted.size()));
  }
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    if (given[axis] < 0) {
      throw Error(fmt::format("{}: axis {} of {} has the negative extent {}", verb, axis, shape,
                              given[axis]));
    }
    if (wanted[axis] != dyn && wanted[axis] != given[axis]) {
      throw Error(fmt::format("{}: axis {} has extent {} in {}, but {} in the type's shape {}",
                              verb, axis, given[axis], shape, wanted[axis],
                              type_shape_text(wanted)));
    }
  }
  throw Error(fmt::format("{}: {} is too large: its size overflows 64 bits", verb, shape));
}

void check_static_type(const char* name, const Layout& layout, DType dtype, Shape wanted) {
  if (layout.dtype != dtype) {
    throw DTypeError(fmt::format("{}: the elements are {}, but the type holds {}", name,
                                 name_of(layout.dtype), name_of(dtype)));
  }
  if (!fits_shape(wanted, layout.extents)) refuse_shape(name, wanted, layout.extents);
}

void refuse_value_count(std::span<const Index> extents, std::size_t count) {
  throw Error(fmt::format("Tensor::of: shape {} needs one value for each element, but got {}",
                          format_tuple(extents), count));
}

void fill_layout(Layout& layout, DType dtype, std::span<const Index> extents,
                 std::span<const Index> strides) {
  layout.dtype = dtype;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    Index bytes = 0;
    if (__builtin_mul_overflow(strides[axis], size_of(dtype), &bytes)) {
      throw Error(
          fmt::format("View: the stride {} of axis {} overflows 64 bits as a count of bytes",
                      strides[axis], axis));
    }
    layout.extents.push_back(extents[axis]);
    layout.byte_strides.push_back(bytes);
  }
}

void refuse_moved_from() { throw Error("Tensor: it has been moved from, and has no elements"); }

}  // namespace ricci::detail
