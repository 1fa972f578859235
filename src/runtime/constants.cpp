#include "runtime/constants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include <ricci/core/error.hpp>

#include "core/check_in.hpp"
#include "core/relay.hpp"
#include "device/drain.hpp"
#include "device/lease.hpp"
#include "device/scratch.hpp"
#include "device/transfer.hpp"
#include "runtime/residency/held_handles.hpp"
#include "runtime/tasks/turn.hpp"
#include "runtime/tiling/tiler.hpp"

namespace ricci::detail {
namespace {

std::size_t store_bytes(const SharedPlan& plan, std::span<const Operand> inputs) {
  for (const int operand : plan.constants) {
    if (inputs[operand].data != nullptr || plan.signature.inputs[operand].range().empty()) continue;
    throw Error(fmt::format(
        "operand {} is a constant, so the plan needs its elements, but has none", operand + 1));
  }
  return plan.planned.constant_bytes();
}

/// Every constant is on the plan's device.
void fold_in_place(const SharedPlan& plan, std::span<const Operand> inputs, std::byte* store,
                   const Context& context) {
  const Planned& planned = plan.planned;
  const device::Scratch workspace(plan.signature.settings.device, planned.folding_workspace(),
                                  context, "the workspace for the constants");
  plan.trim_pool(planned.constant_bytes() + planned.folding_workspace());

  double seconds = 0;
  for (const Program& folder : planned.folders) seconds += folder.seconds();
  Progress progress(context.monitor);
  Relay relay(progress);
  Context watched = context;
  if (context.monitor != nullptr) watched.monitor = &relay;
  const Scalar alpha = 1;
  const Scalar beta = 0;
  double done = 0;
  for (std::size_t i = 0; i < planned.folders.size(); ++i) {
    std::byte* const fold = store + planned.folding->folds[i].offset;
    const double share =
        seconds > 0 ? std::min(planned.folders[i].seconds() / seconds, 1 - done) : 0;
    progress.enter(done, share);
    done += share;
    check_in(progress);
    planned.folders[i].run({inputs, fold, fold, alpha, beta, nullptr, workspace.data()}, watched);
  }
}

}  // namespace

std::vector<int> checked_constants(std::span<const int> positions, std::size_t operands) {
  std::vector<int> sorted(positions.begin(), positions.end());
  std::ranges::sort(sorted);
  for (const int position : sorted) {
    if (position >= 0 && static_cast<std::size_t>(position) < operands) continue;
    throw Error(
        fmt::format("constants names position {}, but those of {} operands run from 0 to {}",
                    position, operands, operands - 1));
  }
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw Error(fmt::format("constants names position {} twice", *twice));
  }
  return sorted;
}

Constants::Constants(const SharedPlan& plan, std::span<const Operand> inputs,
                     const Context& context)
    : device_(plan.signature.settings.device) {
  const std::size_t bytes = store_bytes(plan, inputs);
  HandleUses uses;
  for (const int i : plan.constants) uses.add_input(inputs[i].residence);
  const Turn turn(uses, context.monitor);
  allocate(bytes, context);
  HeldHandles held(uses, device_, context);
  held.pin(Siting::as_found);
  held.load();
  std::vector<Operand> located;
  if (!uses.empty()) {
    located.assign(inputs.begin(), inputs.end());
    for (Operand& operand : located) held.locate(operand);
    inputs = located;
  }

  const bool in_place = std::ranges::all_of(
      plan.constants, [&](int i) { return inputs[i].residence.device == device_; });
  const auto fold = [&] {
    (in_place ? fold_in_place : tiling::fold_constants)(plan, inputs, store(), context);
  };
  if (device_.is_cpu()) {
    fold();
  } else {
    device::Lease(device_, context.monitor).take({plan.planned.folding_workspace()}, fold);
    driver_->synchronize_stream(context.stream);
  }
  held.finish();
  gpu_store_.hand_to(nullptr);
}

Constants::Constants(const SharedPlan& plan, const Constants& other, const Context& context)
    : device_(plan.signature.settings.device) {
  const std::size_t bytes = plan.planned.constant_bytes();
  allocate(bytes, context);
  device::transfer({store(), device_, context.stream}, {other.data(), other.device_}, bytes);
  gpu_store_.hand_to(nullptr);
}

Constants::Constants(const SharedPlan& plan, std::span<const FoldRecord> folds,
                     const Context& context)
    : device_(plan.signature.settings.device) {
  allocate(plan.planned.constant_bytes(), context);
  for (std::size_t i = 0; i < folds.size(); ++i) {
    const std::vector<std::byte>& values = folds[i].values;
    std::byte* const fold = store() + plan.planned.folding->folds[i].offset;
    if (device_.is_cpu()) {
      std::ranges::copy(values, fold);
    } else {
      device::transfer({fold, device_, context.stream}, {values.data()}, values.size());
    }
  }
  gpu_store_.hand_to(nullptr);
}

void Constants::read(std::size_t offset, std::span<std::byte> to) const {
  if (device_.is_cpu()) {
    std::copy_n(store() + offset, to.size(), to.data());
  } else {
    device::transfer({to.data()}, {store() + offset, device_}, to.size());
  }
}

Constants::~Constants() {
  if (driver_ != nullptr) readers_.release(*driver_, gpu_store_);
}

void Constants::allocate(std::size_t bytes, const Context& context) {
  if (device_.is_cpu()) {
    host_store_.emplace(Context(), bytes);
    return;
  }
  driver_ = &device::driver_of(device_);
  device::Lease(device_, context.monitor).take({bytes}, [&] {
    gpu_store_ = device::Memory(*driver_, bytes, context.stream, "the store of the constants");
  });
}

Constants::Reading::~Reading() {
  // The store goes back in the default stream, and so after all that is in that.
  if (constants_.driver_ == nullptr || stream_ == nullptr) return;
  try {
    device::Queued work = device::Queued::in(*constants_.driver_, stream_);
    const std::scoped_lock lock(constants_.lock_);
    constants_.readers_.add_read(std::move(work));
  } catch (...) {
    // A read that is over needs no mark.
    drain(*constants_.driver_, stream_);
  }
}

}  // namespace ricci::detail
