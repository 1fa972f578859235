#include "runtime/tiling/execution.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <new>

#include "core/check_in.hpp"
#include "core/free_memory.hpp"
#include "runtime/tiling/walk.hpp"

namespace ricci::tiling {
namespace {

/// A chunk is long beside the start of a copy and of the host's threads, and yet a tile has
/// several, so that packing one overlaps the copy of another.
constexpr std::size_t longest_chunk = 8 * mebibyte;
constexpr std::size_t efficient_chunk = mebibyte;
constexpr std::size_t chunks_per_tile = 8;
constexpr std::size_t chunks_per_room = 32;

std::size_t chunk_bytes_for(const Agenda& agenda, std::size_t room) {
  std::size_t bytes = 0;
  for (const TiledJob& tiled : agenda.jobs) bytes = std::max(bytes, tiled.tiles.bytes);
  // Small runs all take the same size, which the pool then has.
  const std::size_t wanted = std::max(efficient_chunk, bytes / chunks_per_tile);
  const std::size_t most =
      std::clamp(room / chunks_per_room, device::Driver::alignment, longest_chunk);
  return std::bit_floor(std::min(wanted, most));
}

class Execution {
 public:
  Execution(const Agenda& agenda, const Situation& situation, const Values& values,
            const Context& context)
      : agenda_(agenda),
        values_(values),
        progress_(context.monitor),
        packer_(context, situation.threads),
        surrounds_{context,
                   values.stream_owner,
                   packer_,
                   progress_,
                   chunk_bytes_for(agenda, situation.room),
                   values.efforts != nullptr},
        spare_{situation.spare_home} {
    for (const TiledJob& tiled : agenda.jobs) {
      for (Index i = 0; i < tiled.tiles.devices; ++i) open(tiled.stations.devices[i]);
      seconds_ += tiled.seconds;
    }
    const std::size_t bytes = agenda.temporaries.bytes;
    if (bytes == 0) return;
    if (spare_.home.in_store) {
      spare_store_ = values.make_store(bytes);
      spare_.store = spare_store_.get();
    } else {
      if (bytes >= min_checked_bytes) check_free_memory(bytes, "what the call keeps on the host");
      spare_.data = spare_block_.emplace(context, bytes).data();
    }
  }

  void run() {
    for (const TiledJob& tiled : agenda_.jobs) run(tiled);
    if (values_.efforts == nullptr) return;
    for (Station& station : stations_) values_.efforts->push_back(station.effort());
  }

 private:
  void open(Device device) {
    if (std::ranges::count(stations_, device, &Station::device) > 0) return;
    std::size_t bytes = 0;
    bool overlaps = false;
    for (const TiledJob& tiled : agenda_.jobs) {
      if (std::ranges::count(tiled.stations.devices, device) == 0) continue;
      bytes = std::max(bytes, tiled.arena_bytes());
      overlaps |= tiled.tiles.pieces.count() > tiled.tiles.devices;
    }
    stations_.emplace_back(device, bytes, overlaps, surrounds_);
  }

  Site site_of(Spot spot) const {
    if (!spot.is_temporary()) return values_.sites[spot.site] + spot.offset;
    return spare_ +
           (static_cast<Index>(agenda_.temporaries.offsets[spot.temporary()]) + spot.offset);
  }

  void run(const TiledJob& tiled) {
    std::vector<Site> sites;
    sites.reserve(tiled.job.spots.size());
    for (const Spot& spot : tiled.job.spots) sites.push_back(site_of(spot));
    std::deque<Walk> walks;
    for (Index i = 0; i < tiled.tiles.devices; ++i) {
      Station& station = *std::ranges::find(stations_, tiled.stations.devices[i], &Station::device);
      walks.emplace_back(tiled, i, station, sites, values_);
    }
    const double share = (seconds_ > 0 ? tiled.seconds / seconds_ : 1) /
                         static_cast<double>(tiled.tiles.pieces.count());
    // The last device has the most tiles.
    while (!walks.back().is_over()) {
      for (Walk& walk : walks) {
        if (walk.is_over()) continue;
        progress_.enter(done_, std::min(share, 1 - done_));
        done_ = std::min(1.0, done_ + share);
        check_in(progress_);
        walk.advance();
      }
    }
    for (Walk& walk : walks) walk.finish();
  }

  const Agenda& agenda_;
  const Values& values_;
  Progress progress_;
  Packer packer_;
  Surrounds surrounds_;
  Site spare_;
  std::optional<Block> spare_block_;
  std::unique_ptr<Store> spare_store_;
  /// They wait for their devices before anything above goes.
  std::deque<Station> stations_;
  double seconds_ = 0;
  double done_ = 0;
};

}  // namespace

void execute(const Agenda& agenda, const Situation& situation, const Values& values,
             const Context& context) {
  // Made ahead, since its message needs memory too. A copy needs none.
  const Error exhausted("the host ran out of memory during the call");
  Execution execution(agenda, situation, values, context);
  try {
    execution.run();
  } catch (const device::OutOfMemory& lack) {
    // Callers try again after a lack of memory, for which it is too late.
    throw Error(static_cast<const Error&>(lack));
  } catch (const std::bad_alloc&) {
    throw Error(exhausted);
  }
}

}  // namespace ricci::tiling
