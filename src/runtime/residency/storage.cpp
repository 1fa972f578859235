#include "runtime/residency/storage.hpp"

#include <cstring>
#include <utility>

#include <ricci/core/error.hpp>
#include <ricci/runtime/devices.hpp>

#include "device/registry.hpp"
#include "device/spare_stream.hpp"
#include "runtime/residency/carry.hpp"

namespace ricci::detail {
namespace {

using device::Queued;
using device::Stream;

std::atomic<std::uint64_t> pin_count = 0;

/// Of a contiguous layout, whose size is known not to overflow.
std::size_t bytes_of(const Layout& layout) {
  auto bytes = static_cast<std::size_t>(size_of(layout.dtype));
  for (const Index extent : layout.extents) bytes *= static_cast<std::size_t>(extent);
  return bytes;
}

}  // namespace

Storage::Storage(DType dtype, std::span<const Index> extents, Device home, Allocator* allocator)
    : layout_(contiguous_layout(dtype, extents)),
      bytes_(bytes_of(layout_)),
      block_(home.is_cpu() ? HostBlock(bytes_, allocator)
                           : HostBlock(bytes_, HostBlock::Reserved())),
      home_(index_of(home)),
      only_on_host_(home.is_cpu() && bytes_ < HostBlock::paged_bytes) {
  host_.data = block_.data();
  host_.valid = home.is_cpu();
}

Storage::Storage(DType dtype, std::span<const Index> extents, Device home, void* data,
                 std::shared_ptr<const void> owner, Stream stream)
    : layout_(contiguous_layout(dtype, extents)),
      bytes_(bytes_of(layout_)),
      owner_(std::move(owner)),
      block_(home.is_cpu() ? HostBlock(bytes_, data) : HostBlock(bytes_, HostBlock::Reserved())),
      wrapped_(true),
      home_(index_of(home)) {
  host_.data = block_.data();
  host_.valid = home.is_cpu();
  if (home.is_cpu()) return;
  Copy& copy = copy_on(home);
  copy.work.add_write(Queued::in(*copy.driver, stream));
  copy.valid = true;
  copy.data = static_cast<std::byte*>(data);
  wrapped_address_ = copy.data;
  exposure_ = home.index;
}

Storage::~Storage() {
  if (gpus_.empty()) return;
  if (enrolled_in_ != 0) device::withdraw(*this);
  for (std::unique_ptr<Copy>& copy : gpus_) {
    if (enrolled_in_ != 0 && enrolled_in_ != process_generation()) {
      static_cast<void>(copy.release());  // NOLINT(bugprone-unused-return-value): the parent's.
    } else {
      copy->work.release(*copy->driver, copy->memory);
    }
  }
}

void Storage::set_home(Device device) {
  home_.store(index_of(device), std::memory_order_relaxed);
  if (!device.is_cpu()) only_on_host_ = false;
}

Storage::Copy* Storage::find(Device device) {
  if (device.is_cpu()) return &host_;
  for (const std::unique_ptr<Copy>& copy : gpus_) {
    if (copy->device == device) return copy.get();
  }
  return nullptr;
}

Storage::Copy& Storage::copy_on(Device device) {
  if (Copy* const copy = find(device)) return *copy;
  return *gpus_.emplace_back(
      std::make_unique<Copy>(Copy{.device = device, .driver = &device::driver_of(device)}));
}

Storage::Copy* Storage::source_for(const Copy* other_than) {
  if (trusted_ != nullptr) return trusted_ != other_than ? trusted_ : nullptr;
  Copy* found = nullptr;
  for_each_copy([&](Copy& copy) {
    if (found == nullptr && copy.valid && &copy != other_than) found = &copy;
  });
  return found;
}

/// Others may have queued work on such a copy, which only its streams can tell.
bool Storage::is_exposed(const Copy& copy) const {
  if (copy.device.is_cpu() || copy.data == nullptr) return false;
  return copy.loans > 0 || copy.data == wrapped_address_;
}

void Storage::give_memory(Copy& copy, Stream stream) {
  if (copy.device.is_cpu()) return block_.commit();
  device::check_available(copy.device);
  if (copy.data != nullptr || bytes_ == 0) return;
  if (enrolled_in_ == 0) device::enrol(shared_from_this());
  enrolled_in_ = process_generation();
  device::Memory memory;
  try {
    memory = device::Memory(*copy.driver, bytes_, stream, "");
  } catch (const device::OutOfMemory& lack) {
    throw device::OutOfMemory(
        std::string("the tensor's copy on ").append(name_of(copy.device)).append(lack.what()));
  }
  copy.work.add_write(Queued::in(*copy.driver, stream));
  memory.hand_to(nullptr);
  copy.memory = std::move(memory);
  copy.data = copy.memory.data();
}

void Storage::transfer(const Copy& from, Copy& to) {
  to.valid = false;
  if (bytes_ > 0) {
    const device::SpareStream stream(to.device.is_cpu() ? from.device : to.device);
    try {
      if (const auto& mark = from.work.write().mark) mark->synchronize();
    } catch (const Error&) {
      failure_ = std::current_exception();
      throw;
    }
    for (const Copy* const copy : {&from, &std::as_const(to)}) {
      if (is_exposed(*copy)) copy->driver->synchronize_stream(nullptr);
    }
    to.work.precede_write(stream.driver(), stream.get());
    carry({to.data, to.device, stream.get()},
          {from.data, from.device, to.device.is_cpu() ? stream.get() : nullptr}, bytes_);
  }
  to.work.add_write({});
  to.valid = true;
}

/// Drops the copies that are not wanted or not trusted, and frees what no valid copy needs.
void Storage::sweep() noexcept {
  bool on_gpu = false;
  Device exposed;
  for_each_copy([&](Copy& copy) {
    if (copy.pins == 0 && trusted_ != nullptr && &copy != trusted_) copy.valid = false;
    if (copy.pins == 0 && copy.loans == 0) {
      if (copy.unwanted && source_for(&copy) != nullptr) copy.valid = false;
      if (!copy.valid && copy.unwanted && copy.device.is_cpu()) block_.shed_pages();
      copy.unwanted = false;
      if (!copy.valid && copy.memory.data() != nullptr && enrolled_in_ == process_generation()) {
        copy.work.release(*copy.driver, copy.memory);
        copy.data = nullptr;
      }
    }
    if (is_exposed(copy)) exposed = copy.device;
    on_gpu = on_gpu || (!copy.device.is_cpu() && (copy.valid || copy.pins + copy.loans > 0));
  });
  exposure_.store(index_of(exposed), std::memory_order_relaxed);
  // A large one may lose its pages to another thread, and the caller's memory may be in any task.
  only_on_host_ = host_.valid && !on_gpu && !failure_ && home().is_cpu() && !wrapped_ &&
                  bytes_ < HostBlock::paged_bytes;
}

std::byte* Storage::pin(Device device, Stream stream) {
  const Guard guard(*this);
  Copy& copy = copy_on(device);
  give_memory(copy, stream);
  ++copy.pins;
  last_use_.store(++pin_count, std::memory_order_relaxed);
  return copy.data;
}

bool Storage::load(Device device, const Use& use, Stream stream) {
  const Guard guard(*this);
  Copy& copy = *find(device);
  if (use.needs_values() && failure_) std::rethrow_exception(failure_);
  if (use.reads && !has_values_) {
    throw Error("the tensor has no values: all its copies were dropped, and it was not written");
  }
  const bool temporary = use.copies == Copies::temporary;
  if (!copy.valid || !temporary) copy.unwanted = temporary && device != home();
  bool transferred = false;
  if (!copy.valid && use.needs_values()) {
    if (const Copy* const source = source_for(&copy)) {
      if (device.is_cpu() && is_exposed(*source)) source->driver->synchronize_stream(stream);
      transfer(*source, copy);
      transferred = true;
    }
    copy.valid = true;
  }
  if (device.is_cpu()) {
    host_in_writing_ = host_in_writing_ || use.writes;
    return transferred;
  }
  if (use.writes) {
    copy.work.precede_write(*copy.driver, stream);
  } else {
    copy.work.precede_read(*copy.driver, stream);
  }
  return transferred;
}

/// Makes the other copies invalid, but for those on loan and, if `temporary`, those that were
/// valid.
bool Storage::spread(Copy& written, bool temporary) {
  // In place, since a lack of memory here would leave stale copies valid.
  SmallVector<Copy*, 32> kept;
  for_each_copy([&](Copy& copy) {
    if (&copy == &written) return;
    if (copy.loans > 0 || (temporary && copy.valid && !copy.unwanted)) kept.push_back(&copy);
    copy.valid = false;
  });
  // One that had no copy belongs to its home, if that has room.
  if (kept.empty() && temporary && written.unwanted && home() != written.device) {
    try {
      give_memory(copy_on(home()), nullptr);
      kept.push_back(find(home()));
    } catch (const device::OutOfMemory&) {
      written.unwanted = false;
    }
  }
  try {
    for (Copy* const copy : kept) transfer(written, *copy);
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  return !kept.empty();
}

bool Storage::commit(Device device, const Use& use, const Queued& work) {
  const Guard guard(*this);
  Copy& copy = *find(device);
  bool transferred = false;
  if (use.writes) {
    host_in_writing_ = false;
    set_aside_ = nullptr;
    copy.work.add_write(work);
    copy.valid = true;
    has_values_ = true;
    failure_ = nullptr;
    transferred = spread(copy, use.copies == Copies::temporary);
  } else {
    copy.work.add_read(work);
  }
  if (use.copies == Copies::move) {
    for_each_copy([&](Copy& other) { other.unwanted = &other != &copy; });
  } else if (use.copies == Copies::drop) {
    has_values_ = false;
    for_each_copy([&](Copy& other) {
      other.unwanted = true;
      other.valid = other.valid && other.loans > 0;
      has_values_ = has_values_ || other.valid;
    });
  }
  return transferred;
}

void Storage::abandon(Device device, const Use& use, const Queued& work) noexcept {
  const Guard guard(*this);
  Copy& copy = *find(device);
  copy.work.add_read(work);
  if (!use.writes) return;
  host_in_writing_ = false;
  if (const std::unique_ptr<HostBlock> old = std::move(set_aside_)) {
    std::memcpy(host_.data, old->data(), bytes_);
    host_.valid = true;
  }
  // If another copy is whole, this one goes.
  if (copy.loans == 0 && source_for(&copy) != nullptr && (!device.is_cpu() || !copy.valid)) {
    copy.valid = false;
  } else if (copy.valid) {
    for_each_copy([&](Copy& other) { other.valid = &other == &copy || &other == trusted_; });
    if (work.mark) copy.work.add_write(work);
  }
}

void Storage::unpin(Device device) noexcept {
  const Guard guard(*this);
  --find(device)->pins;
}

}  // namespace ricci::detail
