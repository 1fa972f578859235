#include "runtime/tiling/station.hpp"

#include <utility>

#include "core/check_in.hpp"
#include "core/memory.hpp"
#include "core/relay.hpp"
#include "device/drain.hpp"
#include "device/queued_work.hpp"
#include "device/registry.hpp"
#include "runtime/step_clock.hpp"

namespace ricci::tiling {
namespace {

/// On the CPU, the monitor is heard between chunks of this size.
constexpr std::size_t unbuffered_chunk_bytes = 32 * mebibyte;

}  // namespace

Station::Station(Device device, std::size_t arena_bytes, bool overlaps, const Surrounds& surrounds)
    : surrounds_(surrounds),
      effort_{device},
      driver_(device.is_cpu() ? nullptr : &device::driver_of(device)),
      compute_(driver_ != nullptr && device != surrounds.stream_owner
                   ? own_compute_.emplace(*driver_).get()
                   : surrounds.stream_of(device)),
      in_(driver_ != nullptr && overlaps ? own_in_.emplace(*driver_).get() : compute_),
      out_(driver_ != nullptr && overlaps ? own_out_.emplace(*driver_).get() : compute_),
      in_watch_(surrounds.timed, driver_, in_),
      compute_watch_(surrounds.timed, driver_, compute_),
      out_watch_(surrounds.timed, nullptr, nullptr) {
  if (driver_ == nullptr) {
    block_.emplace(surrounds.context, arena_bytes);
    return;
  }
  memory_ = device::Memory(*driver_, arena_bytes, compute_, "the call");
  if (overlaps) load_after(mark());
}

Station::~Station() {
  if (driver_ == nullptr) return;
  drain(*driver_, compute_);
  if (in_ == compute_) return;
  drain(*driver_, in_);
  drain(*driver_, out_);
}

void Station::settle() {
  if (driver_ == nullptr) return;
  await(mark());
  if (in_ != compute_) {
    driver_->synchronize_stream(in_);
    driver_->synchronize_stream(out_);
  }
}

Effort Station::effort() {
  effort_.in_seconds = in_watch_.seconds();
  effort_.compute_seconds = compute_watch_.seconds();
  effort_.out_seconds = out_watch_.seconds();
  return effort_;
}

device::Mark Station::mark() const {
  return driver_ != nullptr ? device::Mark(*driver_, compute_) : device::Mark();
}

void Station::await(const device::Mark& mark) const {
  device::await(mark, surrounds_.progress);
  if (surrounds_.progress.cancelled()) throw Interrupted();
}

void Station::compute(const Program& program, RunData data) {
  Relay relay(surrounds_.progress);
  Context context = surrounds_.context;
  context.stream = compute_;
  if (context.monitor != nullptr) context.monitor = &relay;
  // Pacing holds the host up, which has the next tiles to bring.
  const bool is_paced =
      context.monitor != nullptr && (in_ == compute_ || program.loop().depth() > 0);
  detail::Pacer pacer(is_paced ? driver_ : nullptr, compute_);
  data.watcher = &pacer;
  compute_watch_.time([&] { program.run(data, context); });
  const auto slices = static_cast<double>(program.loop().pieces.count());
  const double run =
      data.slices ? static_cast<double>(data.slices->end - data.slices->begin) : slices;
  effort_.flops += program.flops() * run / slices;
}

Chunks Station::chunks_of(const Site& site, const Layout& box) const {
  const bool unbuffered = site.home.device.is_cpu() ? driver_ == nullptr : is_one_run(box);
  return {box, unbuffered ? unbuffered_chunk_bytes : surrounds_.chunk_bytes};
}

void Station::load_after(const device::Mark& mark) {
  if (in_ != compute_) mark.precede(*driver_, in_);
}

void Station::load(const Site& site, const Layout& box, std::byte* tile) {
  effort_.bytes_in += contiguous_bytes(box.dtype, box.extents);
  const Chunks chunks = chunks_of(site, box);
  if (!site.home.device.is_cpu()) {
    if (driver_ != nullptr) await(device::Mark(*driver_, in_));
    return exchange_with_gpu(Way::to_tile, site, chunks, {0, chunks.count()}, tile);
  }
  for (Index number = 0; number < chunks.count(); ++number) {
    check_in(surrounds_.progress);
    const Chunk chunk = chunks[number];
    if (driver_ != nullptr) {
      upload(site + chunk.home_offset, chunk, tile + chunk.tile_offset);
    } else {
      surrounds_.packer.copy(Way::to_tile, site + chunk.home_offset, chunk.box,
                             tile + chunk.tile_offset);
    }
  }
}

void Station::store(const Site& site, const Chunks& chunks, Range numbers, std::byte* tile) {
  for (Index number = numbers.begin; number < numbers.end; ++number) {
    effort_.bytes_out += chunks[number].bytes;
  }
  out_watch_.time([&] {
    if (!site.home.device.is_cpu())
      return exchange_with_gpu(Way::to_home, site, chunks, numbers, tile);
    if (driver_ != nullptr) return download(site, chunks, numbers, tile);
    for (Index number = numbers.begin; number < numbers.end; ++number) {
      check_in(surrounds_.progress);
      const Chunk chunk = chunks[number];
      surrounds_.packer.copy(Way::to_home, site + chunk.home_offset, chunk.box,
                             tile + chunk.tile_offset);
    }
  });
}

std::byte* Station::buffer_of(Berth& berth) {
  await(berth.copied);
  if (!berth.memory) berth.memory.emplace(*driver_, surrounds_.chunk_bytes);
  return berth.memory->data();
}

void Station::upload(const Site& site, const Chunk& chunk, std::byte* tile) {
  // Small tiles whose slots follow each other share a copy, which also fills the slots' padding.
  std::size_t start = round_up(pending_bytes_, device::Driver::alignment);
  const bool follows = pending_bytes_ > 0 && chunk.tile_offset == 0 &&
                       tile == pending_target_ + start &&
                       start + chunk.bytes <= surrounds_.chunk_bytes;
  if (!follows) {
    send_pending();
    buffer_of(in_ring_[uploads_ % in_ring_.size()]);
    pending_target_ = tile;
    start = 0;
  }
  surrounds_.packer.copy(Way::to_tile, site, chunk.box,
                         in_ring_[uploads_ % in_ring_.size()].memory->data() + start);
  pending_bytes_ = start + chunk.bytes;
}

void Station::send_pending() {
  if (pending_bytes_ == 0) return;
  Berth& berth = in_ring_[uploads_++ % in_ring_.size()];
  driver_->copy(pending_target_, berth.memory->data(), std::exchange(pending_bytes_, 0), in_);
  berth.copied = device::Mark(*driver_, in_);
}

void Station::download(const Site& site, const Chunks& chunks, Range numbers,
                       const std::byte* tile) {
  const Index berths = std::ssize(out_ring_);
  Index asked = numbers.begin;
  for (Index number = numbers.begin; number < numbers.end; ++number) {
    for (; asked < std::min(numbers.end, number + berths); ++asked) {
      Berth& berth = out_ring_[(asked - numbers.begin) % berths];
      const Chunk chunk = chunks[asked];
      driver_->copy(buffer_of(berth), tile + chunk.tile_offset, chunk.bytes, out_);
      berth.copied = device::Mark(*driver_, out_);
    }
    check_in(surrounds_.progress);
    const Chunk chunk = chunks[number];
    surrounds_.packer.copy(Way::to_home, site + chunk.home_offset, chunk.box,
                           buffer_of(out_ring_[(number - numbers.begin) % berths]));
  }
}

/// The GPU that holds the tensor does the packing, in the stream that orders the tensor.
void Station::exchange_with_gpu(Way way, const Site& site, const Chunks& chunks, Range numbers,
                                std::byte* tile) const {
  device::Driver& owner = device::driver_of(site.home.device);
  device::Stream stream = surrounds_.stream_of(site.home.device);
  try {
    for (Index number = numbers.begin; number < numbers.end; ++number) {
      check_in(surrounds_.progress);
      const Chunk chunk = chunks[number];
      const Site home = site + chunk.home_offset;
      const bool packs = !is_one_run(chunk.box);
      const device::Memory buffer(owner, packs ? chunk.bytes : 0, stream, "packing a tile");
      std::byte* const near = packs ? buffer.data() : home.address();
      if (way == Way::to_tile) {
        if (packs) surrounds_.packer.copy(way, home, chunk.box, near, stream);
        owner.copy(tile + chunk.tile_offset, near, chunk.bytes, stream);
      } else {
        owner.copy(near, tile + chunk.tile_offset, chunk.bytes, stream);
        if (packs) surrounds_.packer.copy(way, home, chunk.box, near, stream);
      }
    }
    await(device::Mark(owner, stream));
  } catch (...) {
    drain(owner, stream);
    throw;
  }
}

}  // namespace ricci::tiling
