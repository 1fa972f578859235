#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/device.hpp>
#include <ricci/core/options.hpp>

namespace ricci {

/// `cpu` or `cuda:1`.
std::string name_of(Device device);

/// Reads what `name_of` writes, and `cuda` as `cuda:0`. Throws `Error` for any other text.
Device parse_device(std::string_view name);

/// A device and its memory, at one moment.
struct DeviceInfo {
  Device device;
  /// Its maker's name for it.
  std::string model;
  std::size_t total_bytes = 0;
  /// What Ricci could take now, counting what it keeps for reuse.
  std::size_t free_bytes = 0;
};

/// The CPU, and then each GPU that can be used.
std::vector<Device> devices();

/// Throws `Error`, with the reason, for a device that cannot be used.
DeviceInfo device_info(Device device);

/// Gives back the memory that is kept for reuse on a device, and the host buffers that feed it.
void release_pooled_memory(Device device);

/// What has happened on a device since the process started, or since `reset_statistics`.
struct DeviceStatistics {
  std::int64_t tasks_submitted = 0;
  std::int64_t tasks_completed = 0;
  std::int64_t tasks_failed = 0;
  /// Of the completed tasks, as their plans count them.
  double flops = 0;
  double bytes_moved = 0;
  /// The sum of their total times.
  double seconds = 0;
  /// Copied from and to other devices, by tasks and by any other call.
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
};

/// Throws `Error` for a device that cannot be used.
DeviceStatistics statistics(Device device);
/// Sets those of all devices to 0.
void reset_statistics();

/// Where a tensor lives: `AnyTensor::device()` for a part of one.
Device device_of(const Residence& residence);

/// Where a call runs: on the device that the options name, or else on the first GPU on which the
/// output, an input or C lives, or else on the host.
Device device_for(std::span<const Operand> inputs, const Options& options,
                  const Residence& output = {});

/// Where a call's new result lives: on its device if an input or C does, and else on the host.
Device result_device(std::span<const Operand> inputs, const Options& options);

}  // namespace ricci
