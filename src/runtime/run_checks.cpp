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
  throw DTypeError(
      fmt::format("{} = {} does not fit the compute dtype, {}", name, shown, name_of(dtype)));
}

/// The first tensor that a run reads and that `range` and `layout()` at `data` overlap.
template <class MakeLayout>
std::optional<Role> first_overlap(const SharedPlan& plan, const void* data, ByteRange range,
                                  MakeLayout layout, std::span<const Operand> inputs,
                                  const void* c) {
  const Signature& planned = plan.signature;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (ranges_meet(data, range, inputs[i].data, plan.input(i).range()) &&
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

void refuse_null(Role role) {
  throw Error(fmt::format("{} has elements, but its data pointer is null", role.name()));
}

void refuse_layout(Role role, const PlannedLayout& planned, const Layout& layout, bool conjugate,
                   bool sparse) {
  const Layout expected = planned.layout();
  const std::string message = fmt::format(
      "{} is {}, but the plan was made for {}", role.name(), describe(layout, conjugate, sparse),
      describe(expected, planned.conjugate(), planned.is_sparse()));
  if (layout.dtype != expected.dtype) throw DTypeError(message);
  throw Error(message);
}

void refuse_lone_beta() {
  throw Error("beta is not 0, but there is neither an output nor a C for it to scale");
}

void refuse_count(const SharedPlan& plan, std::size_t given) {
  const std::size_t constants = plan.constants.size();
  throw Error(
      fmt::format("the plan was made for {} operands{}, but was given {}", plan.input_count(),
                  constants > 0 ? fmt::format(" beside its {} constants", constants) : "", given));
}

void check_slices(const SharedPlan& plan, SliceRange slices, bool recut) {
  if (recut) {
    throw Error(
        "these strides or this output need more cuts to fit in memory than the plan has, so its "
        "single slices cannot be run");
  }
  const Index count = plan.planned.program.loop().pieces.count();
  if (slices.begin >= 0 && slices.begin < slices.end && slices.end <= count) return;
  throw Error(fmt::format(
      "the slices from {} up to {} must be one or more of the plan's {}, counted from 0",
      slices.begin, slices.end, count));
}

void check_distinct_elements(const Layout& output) {
  if (!overlaps_itself(output)) return;
  throw Error(fmt::format("the output overlaps itself: {}", describe(output, false)));
}

void check_dtype_and_precision(const Options& options) {
  if (options.dtype && static_cast<std::size_t>(*options.dtype) >= dtype_count) {
    throw DTypeError("the option dtype is no valid dtype");
  }
  if (static_cast<std::size_t>(options.precision) >= names_of<Precision>.size()) {
    throw Error("the option precision is no valid precision");
  }
}

void check_fits(std::string_view name, const Scalar& number, DType dtype) {
  if (!number.fits(dtype)) refuse_factor(name, number, dtype);
}

void check_factors(const SharedPlan& plan, const Scalar& alpha, const Scalar& beta,
                   std::span<const Scalar> scales) {
  check_fits("alpha", alpha, plan.dtype);
  check_fits("beta", beta, plan.dtype);
  for (const Scalar& scale : scales) check_fits("scale", scale, plan.scale_dtype);
  if (plan.signature.settings.opaque && !(alpha.is_one() && beta.is_zero())) {
    throw DTypeError("opaque elements can be moved, but take no alpha or beta");
  }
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
  if (inputs.size() != plan.input_count()) refuse_count(plan, inputs.size());
  bool may_overlap = reads_c;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [data, layout, conjugate, sparse, residence] = inputs[i];
    const PlannedLayout& expected = plan.input(i);
    const Role role{Role::Kind::input, i};
    if (sparse != nullptr) refuse_sparse(role);
    if (!expected.matches(layout, conjugate)) refuse_layout(role, expected, layout, conjugate);
    if (data == nullptr && !expected.range().empty()) refuse_null(role);
    may_overlap |= ranges_meet(output.data, plan.output.range(), data, expected.range());
  }
  if (!plan.output.matches(output.layout)) {
    refuse_layout({Role::Kind::output}, plan.output, output.layout);
  }
  if (plan.output.range().empty()) return;
  if (output.data == nullptr) refuse_null({Role::Kind::output});
  if (reads_c && c == nullptr) refuse_null({Role::Kind::addend});
  if (planned.settings.may_alias || !may_overlap) return;
  if (const auto role = find_overlap(plan, output.data, inputs, reads_c ? c : nullptr)) {
    throw Error(
        fmt::format("the output overlaps {}, which needs a plan with may_alias", role->name()));
  }
}

void check_workspace(const SharedPlan& plan, std::span<std::byte> workspace, const void* output,
                     std::span<const Operand> inputs, const void* c) {
  const std::size_t needed = plan.planned.program.workspace_bytes();
  if (needed == 0) return;
  const std::size_t given = workspace.data() == nullptr ? 0 : workspace.size();
  if (given < needed) {
    throw Error(
        fmt::format("the plan needs {} bytes of workspace, but was given {}", needed, given));
  }
  const ByteRange range{.begin = 0, .end = static_cast<Index>(needed)};
  const auto layout = [&] { return Layout{DType::uint8, {range.end}, {1}}; };
  std::optional<Role> role = first_overlap(plan, workspace.data(), range, layout, inputs, c);
  if (ranges_meet(workspace.data(), range, output, plan.output.range()) &&
      overlap(workspace.data(), layout(), output, plan.result)) {
    role = Role{Role::Kind::output};
  }
  if (role) throw Error(fmt::format("the workspace overlaps {}", role->name()));
}

}  // namespace ricci::detail
