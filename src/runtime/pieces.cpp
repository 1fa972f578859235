#include "runtime/pieces.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <ricci/core/error.hpp>
#include <ricci/runtime/hold.hpp>

#include "core/check_in.hpp"
#include "core/overlap.hpp"
#include "plan/passes.hpp"
#include "runtime/opaque.hpp"
#include "runtime/residency/storage.hpp"
#include "runtime/run_checks.hpp"

namespace ricci::detail {

DType check_layouts(std::span<const Operand> inputs, const Layout* output, const Options& options) {
  if (inputs.empty()) throw Error("there must be at least one operand");
  check_dtype_and_precision(options);
  SmallVector<DType, 16> dtypes;
  for (const Operand& input : inputs) {
    check_dense(input, {Role::Kind::input, dtypes.size()});
    checked_range(input.layout, {Role::Kind::input, dtypes.size()});
    dtypes.push_back(input.layout.dtype);
  }
  if (output != nullptr) checked_range(*output, {Role::Kind::output});
  if (options.c) {
    check_dense(*options.c, {Role::Kind::addend});
    checked_range(options.c->layout, {Role::Kind::addend});
  }
  if (options.opaque) check_opaque(inputs, output, options);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::size_t rank = rank_of(inputs[i].layout, options);
    if (rank <= max_rank) continue;
    throw Error(fmt::format("operand {} has {} axes, but the most is {}", i + 1, rank, max_rank));
  }
  return compute_dtype(dtypes, output, options);
}

void check_output(const Output& output, const AxisValues& extents, std::span<const Operand> inputs,
                  const Options& options) {
  const auto check = [&](const void* data, const Layout& layout, Role role) {
    if (role.kind != Role::Kind::input && layout.extents != extents) {
      throw Error(fmt::format("{} has shape {}, but the result has shape {}", role.name(),
                              format_tuple(layout.extents), format_tuple(extents)));
    }
    const bool used = role.kind != Role::Kind::addend || !options.beta.is_zero();
    if (used && data == nullptr && std::ranges::count(layout.extents, 0) == 0) refuse_null(role);
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check(inputs[i].data, inputs[i].layout, {Role::Kind::input, i});
  }
  check(output.data, output.layout, {Role::Kind::output});
  if (options.c) check(options.c->data, options.c->layout, {Role::Kind::addend});
  check_distinct_elements(output.layout);
}

void on_one_device(const Output& output, std::span<const Operand> inputs, const Options& options,
                   const PiecewiseCall& body) {
  const Device device = device_for(inputs, options, output.residence);
  const bool reads_c = options.c && !options.beta.is_zero();
  const auto is_at_hand = [&](const auto& tensor) { return is_in_reach(tensor.residence, device); };
  if (is_at_hand(output) && std::ranges::all_of(inputs, is_at_hand) &&
      (!options.c || is_at_hand(*options.c))) {
    return body({output.data, output.layout, {device}}, inputs, options);
  }

  std::vector<Operand> with_c;
  if (reads_c) {
    with_c.assign(inputs.begin(), inputs.end());
    with_c.push_back(*options.c);
  }
  Hold hold(device, reads_c ? with_c : inputs, {&output, 1}, options.context,
            options.c || options.beta.is_zero() ? Old::overwritten : Old::read);
  Options there = options;
  there.device = device;
  there.extra_devices.clear();
  if (reads_c) there.c = hold.inputs().back();
  body(hold.outputs()[0], hold.inputs().first(inputs.size()), there);
  hold.finish();
}

Operand PieceList::set_aside(const Operand& tensor) {
  if (!overlap(output_.data, output_.layout, tensor.data, tensor.layout)) return tensor;
  const Layout layout = compact_layout(tensor.layout);
  const auto bytes = static_cast<std::size_t>(contiguous_bytes(layout.dtype, layout.extents));
  copied_bytes_ += bytes;
  const std::size_t limit = std::min(options_.workspace_limit, options_.memory_limit);
  if (copied_bytes_ > limit) {
    throw Error(fmt::format(
        "{}: copies of what the output overlaps need {} bytes of workspace, but the limit is {}",
        name_, copied_bytes_, limit));
  }
  std::byte* copy = copies_
                        .emplace_back(output_.residence.device, bytes, options_.context,
                                      "the copy of what the output overlaps")
                        .data();
  add({copy, layout}, tensor,
      {.opaque = options_.opaque, .context = options_.context, .tuning = options_.tuning});
  return {copy, layout, false, nullptr, output_.residence};
}

void PieceList::add(Output to, Operand from, const Options& options) {
  if (std::ranges::count(to.layout.extents, 0) > 0) return;
  to.residence = from.residence = output_.residence;
  Plan plan = plan_for_output(name_, {"...->..."}, {&from, 1}, to, options);
  pieces_.push_back({std::move(plan), std::move(to), std::move(from)});
}

void PieceList::run() {
  Context context = options_.context;
  if (context.monitor != nullptr) context.monitor = this;
  Progress progress(context.monitor);
  for (const auto& [plan, to, from] : pieces_) {
    check_in(progress);
    plan.with_context(context).run(to, {&from, 1});
    ++finished_;
  }
}

bool PieceList::keep_going(double done) noexcept {
  return options_.context.monitor->keep_going((static_cast<double>(finished_) + done) /
                                              static_cast<double>(pieces_.size()));
}

}  // namespace ricci::detail
