#include "bench/measure.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <optional>
#include <span>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/hold.hpp>
#include <ricci/runtime/plan.hpp>
#include <ricci/runtime/streams.hpp>
#include <ricci/tensor/any_tensor.hpp>

#include "core/free_memory.hpp"
#include "core/units.hpp"
#include "progress_bar.hpp"

namespace ricci::cli {
namespace {

/// A repeat of a quicker case has many runs, so that the clock and a GPU's latency count little.
constexpr double shortest_repeat_seconds = 0.002;

double tensor_bytes(const Case& job, DType dtype) {
  return job.elements() * static_cast<double>(size_of(dtype));
}

/// A case's tensors. A handle is row-major, so it holds a column-major tensor with its axes
/// reversed.
class CaseTensors {
 public:
  CaseTensors(const Case& job, const RandomData& data) {
    for (std::size_t i = 0; i < handles_.size(); ++i) {
      const std::vector<Index> reversed(job.shapes[i].rbegin(), job.shapes[i].rend());
      handles_[i] = AnyTensor(uninitialized, data.dtype, reversed);
      fill_random(data, i, handles_[i].guard(Intent::write).get(), handles_[i].size());
    }
    output_ = handles_[0];
    reverse_axes(output_.layout);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      inputs_[i] = handles_[i + 1];
      inputs_[i].conjugate = job.pattern.conjugated[i];
      reverse_axes(inputs_[i].layout);
    }
  }

  /// Calls `use` with D and the factors, which are on the device meanwhile.
  template <class Use>
  void on(Device device, Use use) const {
    Hold hold(device, inputs_, {&output_, 1}, {}, Old::read);
    use(hold.outputs()[0], hold.inputs());
    hold.finish();
  }
  const AnyTensor& result() const { return handles_[0]; }

 private:
  static void reverse_axes(Layout& layout) {
    std::ranges::reverse(layout.extents);
    std::ranges::reverse(layout.byte_strides);
  }

  std::array<AnyTensor, 3> handles_;
  Output output_;
  std::array<Operand, 2> inputs_;
};

double fastest_run(const Plan& plan, const Output& output, std::span<const Operand> inputs,
                   Index repeats) {
  using Clock = std::chrono::steady_clock;
  ProgressBar progress("timing");
  double fastest = INFINITY;
  for (Index done = 0, runs = 1; done < repeats;) {
    synchronize(plan.device(), nullptr);
    const Clock::time_point start = Clock::now();
    for (Index i = 0; i < runs; ++i) plan.run(output, inputs);
    synchronize(plan.device(), nullptr);
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    fastest = std::min(fastest, seconds / static_cast<double>(runs));
    if (seconds < shortest_repeat_seconds) {
      runs *= 2;
    } else if (!progress.keep_going(static_cast<double>(++done) / static_cast<double>(repeats))) {
      throw Interrupted();
    }
  }
  return fastest;
}

}  // namespace

void check_room(const Case& job, const Conditions& conditions) {
  const double bytes = tensor_bytes(job, conditions.data.dtype);
  const auto refuse = [&](std::size_t free, Device device) {
    throw Error(fmt::format("the tensors of {} need {}, but only {} of memory is free on {}",
                            job.text, format_bytes(bytes), format_bytes(static_cast<double>(free)),
                            name_of(device)));
  };
  const auto need = static_cast<std::size_t>(std::min(bytes, 0x1p62));
  if (const std::optional<std::size_t> free = lack_of_memory(need)) refuse(*free, Device::cpu());
  if (conditions.device.is_cpu()) return;
  const std::size_t free = device_info(conditions.device).free_bytes;
  if (need > free) refuse(free, conditions.device);
}

Measurement measure(const Case& job, const Conditions& conditions) {
  const RandomData& data = conditions.data;
  Measurement found;
  found.flops = job.multiply_adds * (kind_of(data.dtype) == Kind::complex ? 8 : 2);
  found.bytes = tensor_bytes(job, data.dtype);

  const CaseTensors tensors(job, data);
  std::optional<Plan> plan;
  tensors.on(conditions.device, [&](const Output& output, std::span<const Operand> inputs) {
    plan = plan_for_output({job.pattern.text, Verb::contract}, inputs, output,
                           {.beta = 1, .device = conditions.device});
    ProgressBar progress("running");
    plan->with_context({.monitor = &progress}).run(output, inputs);
  });
  {
    ProgressBar progress("checking");
    found.deviation = check_result(job, data, tensors.result().guard(Intent::read).get(), progress);
  }
  tensors.on(conditions.device, [&](const Output& output, std::span<const Operand> inputs) {
    found.seconds = fastest_run(*plan, output, inputs, conditions.repeats);
  });
  return found;
}

}  // namespace ricci::cli
