// The parts of the typed verbs that do not depend on types.

#include <cstdint>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/hold.hpp>
#include <ricci/verbs/cast.hpp>
#include <ricci/verbs/pack.hpp>
#include <ricci/verbs/parse_shape.hpp>
#include <ricci/verbs/reduce_axes.hpp>
#include <ricci/verbs/views.hpp>

#include "core/layout.hpp"
#include "runtime/planned_layout.hpp"

namespace ricci::detail {

const Options& default_options() {
  static const Options options;
  return options;
}

void refuse_axis_name(std::string_view name) {
  throw Error(fmt::format("there is no size for an axis '{}'", name));
}

void check_result_dtype(std::string_view verb, DType typed, DType actual) {
  if (typed == actual) return;
  throw DTypeError(fmt::format(
      "{0}: the operands' types make the result a Tensor of {1}, but the options make it {2}; "
      "use {0}_into with an output of {2}",
      verb, name_of(typed), name_of(actual)));
}

void check_new_result(std::string_view verb, const Options& options) {
  if (!options.beta.is_zero() && !options.c) {
    throw Error(
        fmt::format("{}: beta is not 0, but a new result has no old contents; pass C", verb));
  }
}

void check_viewable(const Operand& source) {
  const Layout& layout = source.layout;
  if (source.sparse != nullptr) throw Error("cast: a View cannot show a sparse tensor");
  if (source.residence.storage != nullptr) {
    throw Error("cast: a View cannot show a part of an AnyTensor; use its guard, or make a Tensor");
  }
  if (!source.residence.is_plain()) {
    throw Error(fmt::format("cast: a View shows the host's memory, but the elements are on {}",
                            name_of(source.residence.device)));
  }
  if (source.conjugate) throw Error("cast: a View cannot conjugate its elements");
  const Index alignment = size_of(real_dtype(layout.dtype));
  bool aligned = reinterpret_cast<std::uintptr_t>(source.data) % alignment == 0;
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    aligned = aligned &&
              (layout.extents[axis] < 2 || layout.byte_strides[axis] % size_of(layout.dtype) == 0);
  }
  if (aligned) return;
  throw Error(
      fmt::format("cast: a View of {} needs an aligned address and strides of whole elements, but "
                  "the strides are {} bytes",
                  name_of(layout.dtype), format_tuple(layout.byte_strides)));
}

void convert(const Options& options, const Output& target, const Operand& source) {
  check("cast", matched(source.layout.extents, target.layout.extents).misfit,
        source.layout.extents);
  Options settings = options;
  if (!settings.dtype) settings.dtype = target.layout.dtype;
  const std::span inputs(&source, 1);
  plan_for_output("cast", {"...->..."}, inputs, target, settings).run(target, inputs);
}

void refuse_reshape_view(Shape extents, Shape strides, Shape wanted) {
  throw Error(
      fmt::format("reshape_view: no strides turn shape {}, with strides {}, into shape {}; reshape "
                  "makes a copy",
                  format_tuple(extents), format_tuple(strides), format_tuple(wanted)));
}

Operand with_an_axis(Operand operand) {
  if (operand.layout.extents.empty()) operand.layout = {operand.layout.dtype, {1}, {0}};
  return operand;
}

AnySizes named_extents(std::string_view pattern, Shape shape) {
  AnySizes sizes;
  for (const auto& [name, extent] : erased::parse_shape(pattern, shape))
    sizes.emplace(name, extent);
  return sizes;
}

std::vector<AnyTensor> copy_parts(std::string_view pattern, const Operand& packed,
                                  const PackedShapes& shapes) {
  on_behalf_of("unpack", [&] { check_dense(packed, {}); });
  std::vector<AnyTensor> copies;
  const std::vector<erased::Part> parts = erased::unpack(pattern, packed.layout, shapes);
  Hold hold(device_of(packed.residence), {&packed, 1});
  const Operand& whole = hold.inputs()[0];
  for (const auto& [offset, layout] : parts) {
    Operand part = whole;
    part.data = static_cast<const std::byte*>(whole.data) + offset;
    part.layout = layout;
    copies.emplace_back(part);
  }
  hold.finish();
  return copies;
}

}  // namespace ricci::detail
