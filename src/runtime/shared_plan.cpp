#include "runtime/shared_plan.hpp"

#include <fmt/format.h>

#include <utility>

#include <ricci/core/error.hpp>

#include "core/overlap.hpp"
#include "cpu/backend.hpp"
#include "notation/binding.hpp"
#include "plan/view.hpp"

namespace ricci::detail {
namespace {

std::unique_ptr<const Backend> choose_backend(const Request& request) {
  const Device device = request.options.device;
  if (device.type != Device::Type::cpu) {
    throw Error(fmt::format("einsum: device cuda:{} is not available; this build runs on the CPU",
                            device.index));
  }
  if (request.threads < 1) {
    throw Error(
        fmt::format("einsum: the thread count is {}, but must not be negative", request.threads));
  }
  return cpu::make_backend(request.options.tuning, request.threads);
}

/// Signed and unsigned integers count as one kind.
Kind broad_kind(DType dtype) {
  return kind_of(dtype) == Kind::unsigned_integer ? Kind::signed_integer : kind_of(dtype);
}

DType compute_dtype(const Request& request) {
  if (const std::optional<DType> given = request.options.dtype) {
    if (static_cast<std::size_t>(*given) < dtype_count) return *given;
    throw DTypeError("einsum: the option dtype is no valid dtype");
  }
  SmallVector<DType, 16> dtypes;
  for (const Operand& input : request.inputs) dtypes.push_back(input.layout.dtype);
  if (request.options.c) dtypes.push_back(request.options.c->layout.dtype);
  if (request.output == nullptr) return promote(dtypes);

  const DType output = request.output->dtype;
  dtypes.push_back(output);
  const DType dtype = promote(dtypes);
  if (broad_kind(output) < broad_kind(dtype)) {
    throw DTypeError(fmt::format(
        "einsum: an output of {} cannot hold a result of {}; set dtype to cast it all the same",
        name_of(output), name_of(dtype)));
  }
  return dtype;
}

Layout result_layout(const Request& request, const Binding& binding, DType dtype) {
  if (request.output != nullptr) {
    if (!overlaps_itself(*request.output)) return *request.output;
    throw Error(
        fmt::format("einsum: the output overlaps itself: {}", describe(*request.output, false)));
  }
  AxisValues extents;
  for (const Binding::Axis& axis : binding.output) {
    Index extent = 1;
    for (const int label : axis) extent *= binding.extents[label];
    extents.push_back(extent);
  }
  return contiguous_layout(dtype, extents);
}

}  // namespace

std::size_t SharedPlan::footprint() const {
  std::size_t bytes = sizeof(*this) + signature.footprint() + planned.program.footprint() +
                      footprint_of(planned.path) + (view ? sizeof(Layout) : 0);
  for (const std::string& name : names) bytes += sizeof(std::string) + name.size();
  return bytes;
}

std::shared_ptr<const SharedPlan> make_shared_plan(const Request& request) {
  const std::unique_ptr<const Backend> backend = choose_backend(request);
  Signature signature(request);
  const std::optional<Operand>& c = request.options.c;
  Binding binding =
      ricci::bind(request.formula, request.inputs, request.output, c ? &c->layout : nullptr);
  const DType dtype = compute_dtype(request);
  const Layout result = result_layout(request, binding, dtype);
  const PlannedLayout output(result, false, {Role::Kind::output});
  const auto result_bytes =
      static_cast<std::size_t>(request.output == nullptr ? output.range().end : 0);

  const Einsum einsum{.binding = binding,
                      .inputs = request.inputs,
                      .output = result,
                      .dtype = dtype,
                      .may_alias = request.may_alias,
                      .result_bytes = result_bytes,
                      .options = request.options};
  Planned planned = plan_einsum(einsum, *backend);
  std::unique_ptr<const Layout> view = view_layout(einsum);
  return std::make_shared<const SharedPlan>(
      SharedPlan{.signature = std::move(signature),
                 .dtype = dtype,
                 .result = result,
                 .output = output,
                 .result_bytes = result_bytes,
                 .addend_like_output = c && output.matches(c->layout),
                 .view = std::move(view),
                 .names = std::move(binding.names),
                 .planned = std::move(planned)});
}

}  // namespace ricci::detail
