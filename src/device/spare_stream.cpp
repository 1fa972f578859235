#include "device/spare_stream.hpp"

#include <map>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "device/per_process.hpp"
#include "device/registry.hpp"

namespace ricci::device {
namespace {

struct IdleStreams {
  std::mutex mutex;
  std::map<Driver*, std::vector<Stream>> by_driver;
};

}  // namespace

SpareStream::SpareStream(Device gpu) : driver_(driver_of(gpu)) {
  auto& idle = per_process<IdleStreams>();
  {
    const std::scoped_lock lock(idle.mutex);
    if (std::vector<Stream>& streams = idle.by_driver[&driver_]; !streams.empty()) {
      stream_ = streams.back();
      streams.pop_back();
      return;
    }
  }
  stream_ = driver_.create_stream();
}

SpareStream::~SpareStream() {
  try {
    auto& idle = per_process<IdleStreams>();
    const std::scoped_lock lock(idle.mutex);
    idle.by_driver[&driver_].push_back(stream_);
  } catch (const std::bad_alloc&) {
    driver_.destroy_stream(stream_);
  }
}

void destroy_spare_streams() {
  auto& idle = per_process<IdleStreams>();
  std::unique_lock lock(idle.mutex);
  const auto all = std::exchange(idle.by_driver, {});
  lock.unlock();
  for (const auto& [driver, streams] : all) {
    for (Stream stream : streams) driver->destroy_stream(stream);
  }
}

}  // namespace ricci::device
