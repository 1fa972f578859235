// The one verb that has several outputs, and so is no formula.

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/notation/parse.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/plan.hpp>
#include <ricci/verbs/erased.hpp>

#include "core/layout.hpp"
#include "core/overlap.hpp"
#include "settings.hpp"

namespace ricci::c {
namespace {

/// The extents that `*` stands for in each output.
PackedShapes shapes_to_cut(std::string_view pattern, const Layout& packed,
                           std::span<const Output> outputs) {
  // This refuses a bad pattern, which the next lines take for granted.
  erased::unpack(pattern, packed, {{-1}});
  const std::size_t rank = packed.extents.size();
  const std::size_t star = notation::parse(pattern, notation::unpack_dialect).star_axes(rank).begin;
  PackedShapes shapes;
  for (const Output& output : outputs) {
    const AxisValues& extents = output.layout.extents;
    if (extents.size() + 1 < rank) {
      throw Error(fmt::format("unpack: an output of shape {} has too few axes for '{}'",
                              format_tuple(extents), pattern));
    }
    shapes.emplace_back(extents.begin() + star, extents.end() - (rank - 1 - star));
  }
  return shapes;
}

void unpack_into(std::string_view pattern, std::span<const Output> outputs, Operand packed,
                 const Options& options) {
  if (options.c) refuse("options.c", "cannot have the shape of each output");
  AnyTensor aside;
  const auto overlaps = [&](const Output& output) {
    return overlap(output.data, output.layout, packed.data, packed.layout);
  };
  const PackedShapes shapes = shapes_to_cut(pattern, packed.layout, outputs);
  if (std::ranges::any_of(outputs, overlaps)) {
    aside = AnyTensor(packed, device_of(packed.residence), options.context);
    packed = aside;
  }

  // All are planned before the first is written.
  std::vector<std::pair<Plan, Operand>> copies;
  for (const erased::Part& part : erased::unpack(pattern, packed.layout, shapes)) {
    Operand source = packed;
    source.data = advanced(packed.data, part.byte_offset);
    source.layout = part.layout;
    if (copies.size() + 1 < outputs.size()) source.residence.copies = Copies::keep;
    const Output& output = outputs[copies.size()];
    if (!std::ranges::equal(output.layout.extents, part.layout.extents)) {
      throw Error(fmt::format("unpack: outs[{}] has shape {}, but its part has shape {}",
                              copies.size(), format_tuple(output.layout.extents),
                              format_tuple(part.layout.extents)));
    }
    copies.emplace_back(
        detail::plan_for_output("unpack", {"...->..."}, {&source, 1}, output, options), source);
  }
  for (std::size_t i = 0; i < copies.size(); ++i) {
    copies[i].first.run(outputs[i], {&copies[i].second, 1});
  }
}

}  // namespace

extern "C" {

ricci_status ricci_unpack(const char* pattern, int count, const ricci_view* outs,
                          const ricci_view* packed, const ricci_options* options) {
  return guarded(__func__, [&] {
    const Settings settings(options, Serves::factors);
    std::vector<Output> outputs;
    for (const ricci_view& out : list_of(outs, count, "outs")) {
      outputs.push_back(to_output(&out, {"outs", outputs.size()}));
    }
    unpack_into(text_of(pattern, "pattern"), outputs, to_dense_operand(packed, "packed"),
                settings.options);
  });
}

}  // extern "C"
}  // namespace ricci::c
