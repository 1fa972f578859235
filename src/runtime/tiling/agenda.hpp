#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/memory.hpp"
#include "runtime/tiling/tiled_job.hpp"

namespace ricci::tiling {

/// All that the tiles of a run depend on, beside its call.
struct Situation {
  /// The CPU, or one or more GPUs.
  std::vector<Device> devices;
  /// For each site.
  std::vector<Home> homes;
  /// Of the temporaries.
  Home spare_home = {};
  bool reads_c = false;
  /// Whether the output overlaps something that is read.
  bool aliased = false;
  std::optional<Range> slices = std::nullopt;
  /// The most bytes of each device's arena, and of the host's if the devices are GPUs.
  std::size_t room = 0;
  std::size_t host_room = 64 * mebibyte;
  std::size_t workspace_limit = unlimited;
  Tuning tuning = {};
  int threads = 1;

  Home home_of(Spot spot) const { return spot.is_temporary() ? spare_home : homes[spot.site]; }

  friend bool operator==(const Situation&, const Situation&) = default;
};

/// Jobs in the order in which they must run.
struct Jobs {
  std::vector<Job> list;
  Temporaries temporaries = {};
};

/// The jobs of a problem with the tree `merges`, or of some of the slices that `cuts` make of it.
/// The problem has a copy if the output is aliased. An output in a store starts as zeros.
Jobs jobs_of(const Problem& problem, Merges merges, bool contracts, const Pieces& cuts,
             const Situation& situation);

/// All that a run does. It holds no address, and many threads may follow it at once.
struct Agenda {
  std::vector<TiledJob> jobs;
  /// The places of the temporaries, in one block.
  Arena temporaries = {};
};

/// Null if the room is too small. Throws `Interrupted` if the context's monitor says so.
std::shared_ptr<const Agenda> make_agenda(Jobs jobs, const Situation& situation,
                                          const Context& context);

/// `names` is indexed by label.
std::string describe(const Agenda& agenda, std::span<const std::string> names, int threads);

}  // namespace ricci::tiling
