#include "runtime/tiling/packer.hpp"

#include <array>
#include <atomic>
#include <cstring>

#include "core/block.hpp"
#include "core/memory.hpp"
#include "core/threads.hpp"
#include "device/registry.hpp"
#include "device/resources.hpp"
#include "runtime/shared_plan.hpp"
#include "runtime/tiling/chunks.hpp"

namespace ricci::tiling {
namespace {

/// What a thread takes at a time: some tens of microseconds of copying.
constexpr std::size_t helping_bytes = 256 * kibibyte;
/// Reading through a gap of this size takes about as long as another system call.
constexpr Index bridged_gap = 4 * kibibyte;
constexpr Index bridge_bytes = 16 * kibibyte;
/// Reading ahead can be stopped after so many bytes.
constexpr std::size_t advised_bytes = mebibyte;
/// Enough for a copy's blocks, and little beside any room.
constexpr std::size_t packing_scratch = 256 * kibibyte;

/// Calls `visit(offset, bytes)` for each run of adjacent bytes in a box, in the tile's order.
template <class Visit>
void for_each_run(const Layout& box, Visit visit) {
  auto bytes = static_cast<Index>(size_of(box.dtype));
  std::size_t rank = box.extents.size();
  while (rank > 0 && box.byte_strides[rank - 1] == bytes) bytes *= box.extents[--rank];
  AxisValues index(rank, 0);
  for (Index offset = 0;;) {
    visit(offset, bytes);
    std::size_t axis = rank;
    for (; axis > 0 && ++index[axis - 1] == box.extents[axis - 1]; --axis) {
      offset -= (std::exchange(index[axis - 1], 0) - 1) * box.byte_strides[axis - 1];
    }
    if (axis == 0) return;
    offset += box.byte_strides[axis - 1];
  }
}

/// Short runs that lie close together are read at once, with their gaps.
void read_box(const Site& site, const Layout& box, std::byte* tile) {
  const Index end = byte_range(box)->end;
  std::array<std::byte, bridge_bytes> bridge;
  Range held{0, 0};
  Index last_end = -bridged_gap - 1;
  for_each_run(box, [&](Index offset, Index bytes) {
    const Index gap = offset - std::exchange(last_end, offset + bytes);
    const bool is_held = offset >= held.begin && offset + bytes <= held.end;
    if (!is_held && (gap < 0 || gap + bytes > bridged_gap)) {
      site.store->read(site.offset + offset, {tile, static_cast<std::size_t>(bytes)});
    } else {
      if (!is_held) {
        held = {offset, std::min(end, offset + bridge_bytes)};
        site.store->read(site.offset + offset, std::span(bridge).first(held.end - offset));
      }
      std::memcpy(tile, bridge.data() + (offset - held.begin), bytes);
    }
    tile += bytes;
  });
}

void write_box(const Site& site, const Layout& box, const std::byte* tile) {
  for_each_run(box, [&](Index offset, Index bytes) {
    site.store->write(site.offset + offset, {tile, static_cast<std::size_t>(bytes)});
    tile += bytes;
  });
}

}  // namespace

template <class Work>
void Packer::in_parallel(const Layout& box, Work work) const {
  const Chunks chunks(box, helping_bytes);
  Progress unwatched(nullptr);
  parallel_for(chunks.count(), static_cast<int>(std::min<Index>(chunks.count(), threads_)),
               threads_, context_, unwatched, [&](ChunkPool::Hand& hand) {
                 while (const std::optional<Index> next = hand.next()) work(chunks[*next]);
               });
}

const PreparedStep& Packer::map_for(Device device, Step step) {
  for (const Prepared& known : maps_) {
    if (known.device == device && known.step == step) return *known.prepared;
  }
  auto prepared = detail::backend_of(device, {}, threads_)
                      ->prepare(step, device.is_cpu() ? packing_scratch * threads_ : 0);
  maps_.push_back({device, std::move(step), std::move(prepared)});
  return *maps_.back().prepared;
}

void Packer::copy(Way way, const Site& site, const Layout& box, std::byte* tile, void* stream) {
  const bool packs = way == Way::to_tile;
  const Device device = site.home.device;
  if (site.home.in_store) {
    return in_parallel(box, [&](const Chunk& chunk) {
      if (packs) return read_box(site + chunk.home_offset, chunk.box, tile + chunk.tile_offset);
      write_box(site + chunk.home_offset, chunk.box, tile + chunk.tile_offset);
    });
  }
  const std::byte* const from = packs ? site.address() : tile;
  std::byte* const to = packs ? tile : site.address();
  if (device.is_cpu() && is_one_run(box)) {
    return in_parallel(box, [&](const Chunk& chunk) {
      std::memcpy(to + chunk.tile_offset, from + chunk.tile_offset, chunk.bytes);
    });
  }

  const Layout packed = contiguous_layout(box.dtype, box.extents);
  const PreparedStep& map =
      map_for(device, packs ? copy_step(box, packed) : copy_step(packed, box));
  Context context = context_;
  context.stream = stream;
  const auto run_in = [&](std::byte* scratch) {
    Progress unwatched(nullptr);
    map.run({.inputs = {&from, 1}, .output = to, .scratch = scratch}, context, unwatched);
  };
  if (device.is_cpu()) return run_in(Block({}, map.scratch_bytes()).data());
  run_in(device::Memory(device::driver_of(device), map.scratch_bytes(), stream, "packing a tile")
             .data());
}

void expect(const Site& site, const Layout& box, const std::atomic<bool>& stop) {
  const Chunks chunks(box, advised_bytes);
  for (Index number = 0; number < chunks.count() && !stop; ++number) {
    const Chunk chunk = chunks[number];
    const Index start = site.offset + chunk.home_offset;
    // The last byte is the least likely to have come in with an earlier tile.
    if (site.store->is_cached(start + byte_range(chunk.box)->end - 1)) continue;
    Range pending{0, 0};
    const auto tell = [&] {
      site.store->expect(start + pending.begin, pending.end - pending.begin);
    };
    for_each_run(chunk.box, [&](Index offset, Index bytes) {
      if (offset < pending.begin || offset > pending.end + bridged_gap) {
        tell();
        pending.begin = offset;
      }
      pending.end = offset + bytes;
    });
    tell();
  }
}

}  // namespace ricci::tiling
