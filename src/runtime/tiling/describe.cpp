#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/runtime/devices.hpp>

#include "core/units.hpp"
#include "plan/explain.hpp"
#include "runtime/tiling/agenda.hpp"

namespace ricci::tiling {
namespace {

std::string format_size(std::size_t bytes) { return format_bytes(static_cast<double>(bytes)); }

/// Inputs are numbered as in the job's table of steps.
std::string name_of_tensor(const Job& job, int number) {
  const Spot spot = job.spots[number];
  std::string name = number < job.output()    ? fmt::format("#{}", number + 1)
                     : number == job.output() ? "result"
                                              : "C";
  if (spot.is_temporary()) return fmt::format("{} (temporary {})", name, spot.temporary() + 1);
  if (spot.site == Spot::constants) return name + " (constant)";
  const int operand = spot.site - Spot::operands;
  return operand < 0 || operand == number ? name
                                          : fmt::format("{} (operand {})", name, operand + 1);
}

std::string format_cuts(const Pieces& pieces, std::span<const std::string> names) {
  std::vector<std::string> cuts;
  for (const Pieces::Cut& cut : pieces.cuts()) {
    const std::string name = cut.label < std::ssize(names) ? names[cut.label] : "an axis";
    cuts.push_back(fmt::format("{} ({} x {})", name, cut.count(), cut.length));
  }
  return cuts.empty() ? "" : fmt::format("  cuts (pieces x length): {}\n", fmt::join(cuts, ", "));
}

std::string format_tensor(const TiledJob& tiled, int number) {
  const auto& [job, stations, tiles] = std::tie(tiled.job, tiled.stations, tiled.tiles);
  const Strided& tensor = job.tensor(number);
  const Home home = stations.homes[number];
  const std::string start =
      fmt::format("  {} in {}: ", name_of_tensor(job, number),
                  home.in_store ? "a file" : name_of(home.device) + " memory");
  if (!tiles.travels(number)) return start + "used where it lies\n";
  Index times = loads_of(tensor, tiles.pieces);
  for (const auto [label, stride] : tensor.modes) {
    const int cut = stride != 0 ? tiles.pieces.find(label) : -1;
    if (cut >= 0) times /= tiles.pieces.cuts()[cut].count();
  }
  return fmt::format(
      "{}{} in tiles of {}, {} {}\n", start, format_size(tile_bytes(tensor, *job.extents)),
      format_size(tile_bytes(tensor, tiles.lengths)), number == job.output() ? "written" : "read",
      times == 1 ? "once" : fmt::format("{} times", times));
}

}  // namespace

std::string describe(const Agenda& agenda, std::span<const std::string> names, int threads) {
  std::string text;
  for (std::size_t i = 0; i < agenda.jobs.size(); ++i) {
    const TiledJob& tiled = agenda.jobs[i];
    const Tiles& tiles = tiled.tiles;
    std::vector<std::string> devices(tiles.devices);
    for (Index d = 0; d < tiles.devices; ++d) devices[d] = name_of(tiled.stations.devices[d]);
    if (agenda.jobs.size() > 1) text += fmt::format("part {} of {}, ", i + 1, agenda.jobs.size());
    text +=
        fmt::format("tiles: {} on {}, in {} ({} of tiles, {} of workspace)\n", tiles.pieces.count(),
                    fmt::join(devices, " and "), format_size(tiled.arena_bytes()),
                    format_size(tiles.bytes), format_size(tiled.workspace_bytes));
    text += format_cuts(tiles.pieces, names.first(tiled.job.is_light ? 0 : names.size()));
    for (int number = 0; number < tiled.job.tensors(); ++number) {
      if (tile_bytes(tiled.job.tensor(number), tiles.lengths) > 0)
        text += format_tensor(tiled, number);
    }
    if (tiled.whole != nullptr || tiled.job.is_light) continue;
    text += "each tile:\n" + ricci::explain(tiled.programs[0].at({}), names, threads);
  }
  if (agenda.temporaries.bytes > 0) {
    text += fmt::format("temporaries: {}\n", format_size(agenda.temporaries.bytes));
  }
  return text;
}

}  // namespace ricci::tiling
