#include "cluster/sums.hpp"

#include <algorithm>
#include <array>

#include <ricci/core/error.hpp>

#include "core/free_memory.hpp"
#include "core/overlap.hpp"
#include "plan/passes.hpp"
#include "runtime/run_checks.hpp"

namespace ricci::cluster {
namespace {

void copy_with(const Output& to, const Operand& from, const Options& options) {
  plan_for_output("...->...", {&from, 1}, to, options).run(to, {&from, 1});
}

void check_memory(const void* data, const Layout& layout, Residence residence, Role role) {
  const bool is_empty = checked_range(layout, role).empty();
  if (!is_empty && data == nullptr && residence.storage == nullptr) detail::refuse_null(role);
}

}  // namespace

void add_into(const Output& to, const Operand& from, const Scalar& beta, const Context& context) {
  copy_with(to, from, {.beta = beta, .dtype = to.layout.dtype, .context = context});
}

void check_arguments(std::span<const Operand> inputs, const Destination& destination,
                     const Options& options) {
  detail::check_dtype_and_precision(options);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Role role{Role::Kind::input, i};
    check_dense(inputs[i], role);
    check_memory(inputs[i].data, inputs[i].layout, inputs[i].residence, role);
  }
  if (const std::optional<Output>& output = destination.given) {
    check_memory(output->data, output->layout, output->residence, {Role::Kind::output});
    detail::check_distinct_elements(output->layout);
  } else if (!options.beta.is_zero() && !options.c) {
    throw Error("beta is not 0, but there is no output for it to scale");
  }
}

DType checked_dtype(const SmallVector<DType, 16>& operands, const Destination& destination,
                    const Options& options) {
  const Layout* const output = destination.given ? &destination.given->layout : nullptr;
  const DType dtype = compute_dtype(operands, output, options);
  detail::check_fits("alpha", options.alpha, dtype);
  detail::check_fits("beta", options.beta, dtype);
  return dtype;
}

Output output_of(const Destination& destination, DType dtype, std::span<const Index> extents) {
  if (destination.given) return *destination.given;
  check_free_memory(static_cast<std::size_t>(contiguous_bytes(dtype, extents)), "the result");
  return destination.make(contiguous_layout(dtype, extents));
}

bool overlaps_any(const Output& output, std::span<const Operand> inputs) {
  return std::ranges::any_of(inputs, [&](const Operand& input) {
    return overlap(output.data, output.layout, input.data, input.layout);
  });
}

bool needs_rounding(DType compute, const Output& output, const Options& options) {
  return compute != options.dtype && compute != output.layout.dtype;
}

Sums::Sums(const Output& output, bool are_apart, const Options& options)
    : output_(output), options_(options), place_(output) {
  if (!are_apart) return;
  place_ = {.layout = contiguous_layout(*options.dtype, output.layout.extents)};
  const auto count =
      static_cast<std::size_t>(contiguous_bytes(*options.dtype, output.layout.extents));
  check_free_memory(count, "the room for partial sums");
  place_.data = room_.emplace(options.context, std::max<std::size_t>(count, 1)).data();
}

std::span<std::byte> Sums::bytes() const {
  const Index count = contiguous_bytes(place_.layout.dtype, place_.layout.extents);
  return {static_cast<std::byte*>(place_.data), static_cast<std::size_t>(count)};
}

void Sums::start() const {
  if (beta().is_one()) return;
  static constexpr std::array<std::byte, size_of(DType::complex128)> zero{};
  const AxisValues& extents = place_.layout.extents;
  const Operand zeros{zero.data(), {*options_.dtype, extents, AxisValues(extents.size(), 0)}};
  copy_with(place_, zeros, {.beta = beta(), .dtype = options_.dtype, .context = options_.context});
}

void Sums::finish(DType compute) const {
  if (!room_) return;
  if (needs_rounding(compute, output_, options_)) {
    if (!options_.beta.is_zero()) {
      const Operand old{output_.data, output_.layout, false, nullptr, output_.residence};
      copy_with(place_, options_.c.value_or(old),
                {.alpha = options_.beta,
                 .beta = 1,
                 .dtype = options_.dtype,
                 .context = options_.context});
    }
    copy_with(output_, {place_.data, place_.layout},
              {.dtype = compute, .context = options_.context});
    return;
  }
  copy_with(output_, {place_.data, place_.layout},
            {.beta = options_.beta,
             .c = options_.c,
             .dtype = options_.dtype,
             .context = options_.context});
}

}  // namespace ricci::cluster
