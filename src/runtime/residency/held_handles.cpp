#include "runtime/residency/held_handles.hpp"

#include <algorithm>

#include "device/drain.hpp"
#include "device/registry.hpp"
#include "runtime/tasks/node.hpp"
#include "runtime/tasks/turn.hpp"

namespace ricci::detail {

HeldHandles::HeldHandles(const HandleUses& uses, Device device, const Context& context)
    : device_(device), context_(context) {
  list_.reserve(uses.size());
  for (const auto& [storage, use] : uses) list_.push_back({storage.get(), use});
}

HeldHandles::~HeldHandles() {
  device::Queued work;
  try {
    work = work_so_far();
  } catch (...) {
    // Work that is over needs no mark.
    drain(device::driver_of(device_), context_.stream);
  }
  for (const Held& held : list_) {
    if (held.state != State::loaded) continue;
    held.storage->abandon(held.site, held.use, held.site.is_cpu() ? device::Queued() : work);
  }
  unpin();
}

std::size_t HeldHandles::missing_bytes() const {
  std::size_t bytes = 0;
  for (const Held& held : list_) bytes += held.storage->missing_bytes(device_);
  return bytes;
}

Device HeldHandles::site_of(const Held& held, Siting siting) const {
  if (device_.is_cpu() || siting == Siting::on_host) return Device::cpu();
  Storage& storage = *held.storage;
  if (siting == Siting::on_device || storage.is_valid_on(device_)) return device_;
  // A new result stays where it is to live, if that leaves as much room for the tiles.
  const bool is_new = storage.home() == device_ && storage.valid_copies().empty();
  return is_new && storage.bytes() <= device::driver_of(device_).free_bytes() / 2 ? device_
                                                                                  : Device::cpu();
}

device::Stream HeldHandles::stream_at(Device site) const {
  return site == device_ ? context_.stream : nullptr;
}

device::Queued HeldHandles::work_so_far() const {
  const bool queued = std::ranges::any_of(
      list_, [](const Held& held) { return held.state == State::loaded && !held.site.is_cpu(); });
  return queued ? device::Queued::in(device::driver_of(device_), context_.stream)
                : device::Queued();
}

void HeldHandles::pin(Siting siting) {
  try {
    for (Held& held : list_) {
      held.site = site_of(held, siting);
      held.data = held.storage->pin(held.site, stream_at(held.site));
      held.state = State::pinned;
    }
  } catch (...) {
    unpin();
    throw;
  }
}

void HeldHandles::unpin() noexcept {
  for (Held& held : list_) {
    if (held.state != State::free) held.storage->unpin(held.site);
    held.state = State::free;
  }
}

void HeldHandles::load() {
  Node* const task = Node::current();
  for (Held& held : list_) {
    Storage& storage = *held.storage;
    // A transfer would wait too, but deaf to the monitor. A task waits so as to hear of a failure.
    if (held.use.needs_values() && (task != nullptr || !storage.is_valid_on(held.site))) {
      storage.await(false, context_.monitor);
    }
    const auto start = task != nullptr ? Node::Clock::now() : Node::Clock::time_point();
    const bool transferred = storage.load(held.site, held.use, stream_at(held.site));
    held.state = State::loaded;
    if (task != nullptr && transferred) task->times.transfer_in += seconds_since(start);
  }
  if (task != nullptr) task->reach(TaskStatus::input_ready);
}

void HeldHandles::finish() {
  Node* const task = Node::current();
  const device::Queued work = work_so_far();
  if (task != nullptr && work.mark) work.mark->synchronize();
  // The outputs first, so that no input is dropped by a call that fails.
  for (const bool writes : {true, false}) {
    for (Held& held : list_) {
      if (held.use.writes != writes) continue;
      Storage& storage = *held.storage;
      const auto start = task != nullptr ? Node::Clock::now() : Node::Clock::time_point();
      held.state = State::pinned;
      const bool transferred =
          storage.commit(held.site, held.use, held.site.is_cpu() ? device::Queued() : work);
      if (task != nullptr && transferred) task->times.transfer_out += seconds_since(start);
      if (held.use.rehomes() && storage.home() != device_) Turn::rehome(storage, held.site);
    }
  }
  unpin();
}

void HeldHandles::locate(const void*& data, Residence& residence) const {
  if (residence.storage == nullptr) return;
  const auto held = std::ranges::lower_bound(list_, residence.storage, {}, &Held::storage);
  // A C that is never read is none of them.
  if (held == list_.end() || held->storage != residence.storage) {
    data = nullptr;
    residence = {device_};
    return;
  }
  if (data != nullptr)
    data = held->data + (static_cast<const std::byte*>(data) - held->storage->address());
  residence = {held->site};
}

void HeldHandles::locate(Output& output) const {
  const void* data = output.data;
  locate(data, output.residence);
  output.data = const_cast<void*>(data);
}

}  // namespace ricci::detail
