// What `ricci._devices` asks about a device.

#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/streams.hpp>

#include "gil.hpp"
#include "values.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

/// The first question to a GPU loads CUDA, which can take seconds.
template <class Ask>
auto ask_device(nb::handle name, const Ask& ask) {
  const Device device = read_device(name);
  const GilRelease release;
  return ask(device);
}

nb::list device_names() {
  nb::list names;
  for (const Device device : run_work(unknown_work, [](const Context&) { return devices(); })) {
    names.append(str_of(name_of(device)));
  }
  return names;
}

nb::tuple info_of_device(nb::handle name) {
  const DeviceInfo info = ask_device(name, device_info);
  return nb::make_tuple(str_of(info.model), info.total_bytes, info.free_bytes);
}

nb::tuple statistics_of_device(nb::handle name) {
  const DeviceStatistics counts = ask_device(name, statistics);
  return nb::make_tuple(counts.tasks_submitted, counts.tasks_completed, counts.tasks_failed,
                        counts.flops, counts.bytes_moved, counts.seconds, counts.bytes_in,
                        counts.bytes_out);
}

}  // namespace

void bind_devices(nb::module_& module) {
  using nb::arg;
  module.def("device_names", device_names);
  module.def(
      "device_name", [](nb::handle name) { return str_of(name_of(read_device(name))); },
      arg("device").none());
  module.def("device_info", info_of_device, arg("device"));
  module.def("device_statistics", statistics_of_device, arg("device"));
  module.def("reset_statistics", reset_statistics);
  module.def(
      "synchronize",
      [](nb::handle name) { ask_device(name, [](Device device) { synchronize(device); }); },
      arg("device"));
  module.def(
      "release_pooled_memory",
      [](nb::handle name) {
        ask_device(name, [](Device device) { release_pooled_memory(device); });
      },
      arg("device"));
}

}  // namespace ricci::python
