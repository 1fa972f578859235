#include "runtime/run_checks.hpp"

#include <fmt/format.h>

#include <ricci/core/error.hpp>

#include "core/overlap.hpp"

namespace ricci::detail {
namespace {

[[noreturn]] void refuse_factor(std::string_view name, const Scalar& factor, DType dtype) {
  const std::complex<double> value = factor.value();
  const std::string shown = value.imag() == 0 ? fmt::format("{}", value.real())
                                              : fmt::format("{}{:+}i", value.real(), value.imag());
  throw DTypeError(fmt::format("einsum: {} = {} does not fit the compute dtype, {}", name, shown,
                               name_of(dtype)));
}

[[noreturn]] void refuse_layout(Role role, const PlannedLayout& planned, const Layout& layout,
                                bool conjugate) {
  const Layout expected = planned.layout();
  const std::string message =
      fmt::format("einsum: {} is {}, but the plan was made for {}", role.name(),
                  describe(layout, conjugate), describe(expected, planned.conjugate()));
  if (layout.dtype != expected.dtype) throw DTypeError(message);
  throw Error(message);
}

[[noreturn]] void refuse_null(Role role) {
  throw Error(fmt::format("einsum: {} has elements, but its data pointer is null", role.name()));
}

/// The first tensor that a run reads and that `range` and `layout()` at `data` overlap.
template <class MakeLayout>
std::optional<Role> first_overlap(const SharedPlan& plan, const void* data, ByteRange range,
                                  MakeLayout layout, std::span<const Operand> inputs,
                                  const void* c) {
  const Signature& planned = plan.signature;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (ranges_meet(data, range, inputs[i].data, planned.inputs[i].range()) &&
        overlap(data, layout(), inputs[i].data, inputs[i].layout)) {
      return Role{Role::Kind::input, i};
    }
  }
  if (c != nullptr && planned.addend && ranges_meet(data, range, c, planned.addend->range()) &&
      overlap(data, layout(), c, planned.addend->layout())) {
    return Role{Role::Kind::addend};
  }
  return {};
}

}  // namespace

void check_factors(const SharedPlan& plan, const Scalar& alpha, const Scalar& beta) {
  if (!alpha.fits(plan.dtype)) refuse_factor("alpha", alpha, plan.dtype);
  if (!beta.fits(plan.dtype)) refuse_factor("beta", beta, plan.dtype);
}

std::optional<Role> find_overlap(const SharedPlan& plan, const void* output,
                                 std::span<const Operand> inputs, const void* c) {
  const bool in_place = c == output && plan.addend_like_output;
  const auto layout = [&]() -> const Layout& { return plan.result; };
  return first_overlap(plan, output, plan.output.range(), layout, inputs, in_place ? nullptr : c);
}

void check_tensors(const SharedPlan& plan, const Output& output, std::span<const Operand> inputs,
                   const void* c, bool reads_c) {
  const Signature& planned = plan.signature;
  if (inputs.size() != planned.inputs.size()) {
    throw Error(fmt::format("einsum: the plan was made for {} operands, but was given {}",
                            planned.inputs.size(), inputs.size()));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [data, layout, conjugate] = inputs[i];
    const PlannedLayout& expected = planned.inputs[i];
    const Role role{Role::Kind::input, i};
    if (!expected.matches(layout, conjugate)) refuse_layout(role, expected, layout, conjugate);
    if (data == nullptr && !expected.range().empty()) refuse_null(role);
  }
  if (!plan.output.matches(output.layout)) {
    refuse_layout({Role::Kind::output}, plan.output, output.layout, false);
  }
  if (plan.output.range().empty()) return;
  if (output.data == nullptr) refuse_null({Role::Kind::output});
  if (reads_c && c == nullptr) refuse_null({Role::Kind::addend});
  if (planned.settings.may_alias) return;
  if (const auto role = find_overlap(plan, output.data, inputs, reads_c ? c : nullptr)) {
    throw Error(fmt::format("einsum: the output overlaps {}, which needs a plan with may_alias",
                            role->name()));
  }
}

void check_workspace(const SharedPlan& plan, std::span<std::byte> workspace, const void* output,
                     std::span<const Operand> inputs, const void* c) {
  const std::size_t needed = plan.planned.program.workspace_bytes();
  if (needed == 0) return;
  const std::size_t given = workspace.data() == nullptr ? 0 : workspace.size();
  if (given < needed) {
    throw Error(fmt::format("einsum: the plan needs {} bytes of workspace, but was given {}",
                            needed, given));
  }
  const ByteRange range{.begin = 0, .end = static_cast<Index>(needed)};
  const auto layout = [&] { return Layout{DType::uint8, {range.end}, {1}}; };
  std::optional<Role> role = first_overlap(plan, workspace.data(), range, layout, inputs, c);
  if (ranges_meet(workspace.data(), range, output, plan.output.range()) &&
      overlap(workspace.data(), layout(), output, plan.result)) {
    role = Role{Role::Kind::output};
  }
  if (role) throw Error(fmt::format("einsum: the workspace overlaps {}", role->name()));
}

}  // namespace ricci::detail
