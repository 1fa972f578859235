#include "runtime/tiling/agenda.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/shared_plan.hpp"
#include "runtime/tiling/choice.hpp"

namespace ricci::tiling {
namespace {

/// The tiles leave one part in this many of the room to the scratch of a step, and to the
/// intermediates of a network, unless these need less.
constexpr std::size_t scratch_share = 5;
constexpr std::size_t network_share = 2;
/// A GPU's job, whose speed hangs on the size of its tiles, is planned again if it takes longer
/// than this and its steps turn out to need little scratch. They then keep one part in so many.
constexpr double long_job_seconds = 0.1;
constexpr std::size_t least_scratch_share = 64;
/// A step is heavy if one of its tensors takes more than this share of the room.
constexpr double heavy_share = 1.0 / 8;
/// As for a plan: a network's steps share the effort that so many would take alone.
constexpr double thorough_tile_steps = 64;

class Scheduler {
 public:
  Scheduler(const Situation& situation, Temporaries temporaries, const Context& context)
      : situation_(situation),
        temporaries_(std::move(temporaries)),
        context_(context),
        progress_(context.monitor) {}

  /// Adds a job, or other jobs that do the same sooner. Returns whether the room is enough.
  bool add(const Job& job) {
    std::vector<Draft> best;
    double least = std::numeric_limits<double>::infinity();
    const auto consider = [&](std::vector<Job> jobs) {
      std::vector<Draft> drafts;
      double seconds = 0;
      for (Job& part : jobs) {
        std::optional<Draft> next = draft(std::move(part));
        if (!next) return;
        seconds += next->choice.seconds;
        if (seconds >= least) return;
        drafts.push_back(std::move(*next));
      }
      if (drafts.empty()) return;
      least = seconds;
      best = std::move(drafts);
    };
    consider({job});
    const bool is_cut = best.empty() || !best[0].choice.pieces.cuts().empty();
    if (job.contracts && job.merges.size() > 1 && is_cut) {
      const double heavy = heavy_share * static_cast<double>(situation_.room);
      std::vector<Job> parts = split_network(job, heavy, temporaries_);
      if (best.empty() || has_room_for(parts)) consider(std::move(parts));
      if (best.empty()) consider(split_network(job, 0, temporaries_));
    }
    if (may_share_sum(job)) {
      Job parts = job;
      Job sum = divert(parts, std::ssize(situation_.devices), temporaries_);
      consider({std::move(parts), std::move(sum)});
    }
    return !best.empty() &&
           std::ranges::all_of(best, [&](const Draft& one) { return prepare(one); });
  }

  Agenda finish() && {
    std::vector<Buffer> buffers(temporaries_.sizes().size());
    for (std::size_t time = 0; time < agenda_.jobs.size(); ++time) {
      for (const Spot& spot : agenda_.jobs[time].job.spots) {
        if (!spot.is_temporary()) continue;
        Buffer& buffer = buffers[spot.temporary()];
        if (buffer.bytes == 0) buffer = {temporaries_.sizes()[spot.temporary()], time, time};
        buffer.last = time;
      }
    }
    agenda_.temporaries = pack_arena(buffers);
    return std::move(agenda_);
  }

 private:
  struct Draft {
    Job job;
    Stations stations;
    Choice choice;
  };

  bool may_share_sum(const Job& job) const {
    const Problem& problem = job.problem;
    return situation_.devices.size() > 1 && !job.is_light && problem.links.empty() &&
           problem.reducer == Reducer::sum &&
           tile_bytes(problem.output, problem.extents) <= situation_.room / scratch_share;
  }

  Stations stations_of(const Job& job) const {
    Stations stations{situation_.devices, {}};
    stations.homes.reserve(job.spots.size());
    for (const Spot& spot : job.spots) stations.homes.push_back(situation_.home_of(spot));
    if (job.is_light) {
      const bool on_host = stations.homes[job.output()].device.is_cpu();
      stations.devices = {on_host ? Device::cpu() : situation_.devices[0]};
    }
    return stations;
  }

  std::size_t room_of(const Stations& stations) const {
    return stations.devices[0] == situation_.devices[0] ? situation_.room : situation_.host_room;
  }

  std::unique_ptr<const Backend> backend_for(const Job& job, Device device) const {
    auto backend = detail::backend_of(device, situation_.tuning, situation_.threads);
    if (job.output() <= 2) return backend;
    return backend->within({.effort = std::min(1.0, thorough_tile_steps / job.output())});
  }

  /// What the tiles leave to the workspace.
  std::size_t reserve(const Job& job, const Backend& backend, std::size_t room) const {
    auto bytes = static_cast<double>(std::min(backend.most_scratch(), room / scratch_share));
    const Problem& problem = job.problem;
    for (const Link& link : problem.links) bytes += static_cast<double>(link.input_bytes);
    if (job.contracts && job.merges.size() > 1) {
      const Network network = network_of(problem);
      const Tree tree(network, job.merges);
      for (int node = tree.leaves(); node < tree.nodes() - 1; ++node) {
        bytes += tree.size(node) * static_cast<double>(size_of(problem.partial()));
      }
    }
    const std::size_t most = std::min(room / network_share, situation_.workspace_limit);
    return static_cast<std::size_t>(std::min(bytes, static_cast<double>(most)));
  }

  std::optional<Choice> choose(const Job& job, const Stations& stations, const Backend& backend,
                               std::size_t room) {
    std::optional<Choice> choice = choose_cuts(job, stations, backend, room, progress_);
    const bool leaves_parts_out =
        choice && job.part_bytes != 0 && choice->pieces.count() < std::ssize(stations.devices);
    return leaves_parts_out ? std::nullopt : std::move(choice);
  }

  std::optional<Draft> draft(Job job) {
    Stations stations = stations_of(job);
    const auto backend = backend_for(job, stations.devices[0]);
    const std::size_t room = room_of(stations);
    std::optional<Choice> choice =
        choose(job, stations, *backend, room - reserve(job, *backend, room));
    if (!choice) choice = choose(job, stations, *backend, room);
    if (!choice) return {};
    return Draft{std::move(job), std::move(stations), std::move(*choice)};
  }

  /// Nothing if the workspace does not fit beside the tiles.
  std::optional<TiledJob> build(const Draft& draft, const Choice& choice) {
    const auto& [job, stations, first_choice] = draft;
    TiledJob tiled{job, stations, {job, stations, choice.pieces}, choice.seconds};
    const std::size_t room =
        std::min(room_of(stations) - tiled.tiles.bytes, situation_.workspace_limit);
    for (Index i = 0; i < tiled.tiles.devices; ++i) {
      if (!add_programs(tiled, *backend_for(job, stations.devices[i]), room, context_, progress_))
        return {};
    }
    return tiled;
  }

  /// Makes the tiles smaller until the workspace fits, or larger if it leaves its reserve unused.
  bool prepare(const Draft& draft) {
    const auto& [job, stations, first_choice] = draft;
    const auto backend = backend_for(job, stations.devices[0]);
    std::optional<Choice> choice = first_choice;
    std::optional<TiledJob> tiled;
    while (choice && !(tiled = build(draft, *choice))) {
      const std::size_t taken = Tiles(job, stations, choice->pieces).bytes;
      choice = taken > 0 ? choose(job, stations, *backend, taken / 3 * 2) : std::nullopt;
    }
    if (!tiled) return false;

    const std::size_t room = room_of(stations);
    const std::size_t needed = (2 * tiled->workspace_bytes) + (room / least_scratch_share);
    if (!stations.on_cpu() && tiled->seconds > long_job_seconds &&
        tiled->tiles.pieces.count() > 1 && 2 * needed < reserve(job, *backend, room)) {
      choice = choose(job, stations, *backend, room - needed);
      if (choice && choice->seconds < tiled->seconds) {
        if (std::optional<TiledJob> larger = build(draft, *choice)) tiled = std::move(larger);
      }
    }
    agenda_.jobs.push_back(std::move(*tiled));
    return true;
  }

  /// Whether the host's memory, if that is where they are, holds the temporaries of each job.
  bool has_room_for(std::span<const Job> jobs) const {
    return situation_.spare_home.in_store || std::ranges::all_of(jobs, [&](const Job& job) {
             std::size_t bytes = 0;
             for (const Spot& spot : job.spots) {
               if (spot.is_temporary())
                 bytes += std::min(temporaries_.sizes()[spot.temporary()], physical_memory());
             }
             return bytes <= physical_memory() / 2;
           });
  }

  const Situation& situation_;
  Temporaries temporaries_;
  const Context& context_;
  Progress progress_;
  Agenda agenda_;
};

}  // namespace

std::shared_ptr<const Agenda> make_agenda(Jobs jobs, const Situation& situation,
                                          const Context& context) {
  Scheduler scheduler(situation, std::move(jobs.temporaries), context);
  for (const Job& job : jobs.list) {
    if (!scheduler.add(job)) return {};
  }
  return std::make_shared<const Agenda>(std::move(scheduler).finish());
}

}  // namespace ricci::tiling
