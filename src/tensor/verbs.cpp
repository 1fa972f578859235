// The verbs once their types are erased.

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/verbs/cast.hpp>
#include <ricci/verbs/einsum.hpp>
#include <ricci/verbs/static_einsum.hpp>

namespace ricci::detail {

const Options& default_options() {
  static const Options options;
  return options;
}

AnyTensor run_einsum(const Options& options, std::string_view pattern,
                     std::span<const Operand> inputs) {
  const Plan plan(pattern, inputs, nullptr, options);
  plan.check_new_result();
  const Layout& layout = plan.result_layout();
  AnyTensor result(uninitialized, layout.dtype, layout.extents, options.context.allocator);
  plan.run(result, inputs);
  return result;
}

void run_einsum_into(const Options& options, std::string_view pattern, const Output& output,
                     std::span<const Operand> inputs) {
  plan_for_output(pattern, inputs, output, options).run(output, inputs);
}

Plan plan_typed_result(const Options& options, std::string_view pattern,
                       std::span<const Operand> inputs, DType dtype) {
  Plan plan(pattern, inputs, nullptr, options);
  plan.check_new_result();
  if (plan.result_layout().dtype != dtype) {
    throw DTypeError(fmt::format(
        "einsum: the operands' types make the result a Tensor of {0}, but the options make it {1}; "
        "use einsum_into with an output of {1}",
        name_of(dtype), name_of(plan.result_layout().dtype)));
  }
  return plan;
}

void check_cast(const Layout& source, DType dtype, std::span<const Index> static_extents) {
  if (source.dtype != dtype) {
    throw DTypeError(fmt::format("cast: the elements are {}, but the type holds {}",
                                 name_of(source.dtype), name_of(dtype)));
  }
  if (!fits_shape(static_extents, source.extents)) {
    refuse_shape("cast", static_extents, source.extents);
  }
}

void copy(const Output& target, const Operand& source) {
  run_einsum_into(default_options(), "...->...", target, {&source, 1});
}

}  // namespace ricci::detail
