#include "runtime/tiling/model.hpp"

#include <algorithm>
#include <utility>

namespace ricci::tiling {
namespace {

/// What moving a tile takes: a time for each byte, and one for each run of adjacent bytes.
struct Toll {
  double byte_seconds;
  double run_seconds;
};

/// Packing on the host and a copy over the bus. A run starts with a miss of the caches.
constexpr Toll memory_toll{1 / 20e9, 10e-9};
/// A copy out of the system's file cache, where a run is a system call.
constexpr Toll reading_toll{1 / 4e9, 2.5e-6};
/// One into it, where a run may also become a request of its own to the disk.
constexpr Toll writing_toll{1 / 1.5e9, 15e-6};

/// The first touch of a byte of the host's memory.
constexpr double touch_seconds = 1 / 4e9;
/// The events, the launches and the idle threads between two tiles.
constexpr double tile_seconds = 40e-6;
/// Preparing a step for one more shape of tile.
constexpr double preparation_seconds = 300e-6;
/// The share of the shorter of transfers and steps that the longer fails to hide.
constexpr double unhidden_share = 0.1;

/// The tiles along a cut, counting a short last one as its share of a whole one.
double filled(const Pieces::Cut& cut) {
  return static_cast<double>(cut.extent) / static_cast<double>(cut.length);
}

}  // namespace

Model::Model(const Job& job, const Stations& stations, const Backend& backend)
    : job_(job), stations_(stations), backend_(backend) {
  const Problem& problem = job.problem;
  if (!job.contracts || job.merges.size() <= 1) {
    add_operation(problem.inputs, problem.output);
    return;
  }
  const Network network = network_of(problem);
  const Tree tree(network, job.merges);
  std::vector<Strided> tensors = problem.inputs;
  for (const auto [left, right] : job.merges) {
    Strided result{problem.partial(), false, {}, true};
    for (const int label : tree.labels(static_cast<int>(tensors.size()))) {
      result.modes.push_back({label, 0});
    }
    add_operation({tensors[left], tensors[right]}, result);
    tensors.push_back(std::move(result));
  }
  operations_.back().output = problem.output;
}

void Model::add_operation(std::vector<Strided> inputs, Strided output) {
  Labels labels = output.labels();
  for (const Strided& input : inputs) {
    for (const Mode& mode : input.modes) {
      if (std::ranges::count(labels, mode.label) == 0) labels.push_back(mode.label);
    }
  }
  operations_.push_back({std::move(inputs), std::move(output), std::move(labels), {}});
}

double Model::price(Operation& operation, std::span<const Index> lengths) const {
  std::vector<Index> key;
  key.reserve(operation.labels.size());
  double volume = 1;
  for (const int label : operation.labels) {
    key.push_back(lengths[label]);
    volume *= static_cast<double>(lengths[label]);
  }
  // A back end cannot price such a step, and a second for each term outweighs any other.
  if (volume > max_volume / 16) return volume;
  const auto [entry, is_new] = operation.prices.try_emplace(std::move(key));
  if (!is_new) return entry->second;

  Problem problem;
  problem.extents = lengths;
  problem.dtype = job_.problem.dtype;
  problem.precision = job_.problem.precision;
  problem.reducer = job_.problem.reducer;
  problem.join = job_.problem.join;
  problem.inputs = operation.inputs;
  problem.output = operation.output;
  SmallVector<const Strided*, 3> inputs;
  for (Strided& input : problem.inputs) {
    make_compact(problem, input);
    inputs.push_back(&input);
  }
  make_compact(problem, problem.output);
  return entry->second = backend_.price(make_step(problem, inputs, problem.output).step);
}

double Model::compute_seconds(const Tiles& tiles) {
  double seconds = 0;
  for (Operation& operation : operations_) {
    double runs = 1;
    for (const Pieces::Cut& cut : tiles.pieces.cuts()) {
      const bool shrinks = std::ranges::count(operation.labels, cut.label) > 0;
      runs *= shrinks ? filled(cut) : static_cast<double>(cut.count());
    }
    seconds += runs * price(operation, tiles.lengths);
  }
  return seconds;
}

double Model::trip_seconds(int tensor, std::span<const Index> lengths) const {
  const Home home = stations_.homes[tensor];
  if (stations_.devices.size() == 1 && home == Home{stations_.devices[0]}) return 0;
  const Strided& strided = job_.tensor(tensor);
  const auto bytes = static_cast<double>(tile_bytes(strided, lengths));
  auto run = static_cast<Index>(size_of(strided.dtype));
  for (std::size_t i = strided.modes.size(); i-- > 0;) {
    const auto [label, stride] = strided.modes[i];
    if (std::abs(stride) == run) run *= lengths[label];
  }
  const Toll toll = !home.in_store            ? memory_toll
                    : tensor == job_.output() ? writing_toll
                                              : reading_toll;
  return bytes *
         (toll.byte_seconds + (toll.run_seconds / static_cast<double>(std::max<Index>(run, 1))));
}

double Model::transfer_seconds(const Pieces& pieces, std::span<const double> trips) const {
  double seconds = 0;
  for (int number = 0; number < job_.tensors(); ++number) {
    const Strided& tensor = job_.tensor(number);
    auto loads = static_cast<double>(loads_of(tensor, pieces));
    for (const auto [label, stride] : tensor.modes) {
      const int cut = stride != 0 ? pieces.find(label) : -1;
      if (cut < 0) continue;
      loads *= filled(pieces.cuts()[cut]) / static_cast<double>(pieces.cuts()[cut].count());
    }
    seconds += loads * trips[number];
  }
  return seconds;
}

Pieces Model::arrange(std::span<const Index> lengths) const {
  const Strided& output = job_.tensor(job_.output());
  std::vector<Pieces::Cut> cuts;
  const auto add = [&](int label) {
    const Index extent = job_.problem.extents[label];
    if (lengths[label] < extent) cuts.push_back({label, extent, lengths[label]});
  };
  for (const Mode& mode : output.modes) add(mode.label);
  const std::size_t output_cuts = cuts.size();
  for (int label = 0; label < std::ssize(lengths); ++label) {
    if (lengths[label] < job_.problem.extents[label] && !output.has(label)) add(label);
  }
  const auto pieces = [&] {
    Pieces all;
    for (const Pieces::Cut& cut : cuts) all.add(cut);
    return all;
  };

  std::vector<double> trips(job_.tensors());
  for (int number = 0; number < job_.tensors(); ++number) {
    trips[number] = trip_seconds(number, lengths);
  }
  double least = transfer_seconds(pieces(), trips);
  for (bool improved = true; std::exchange(improved, false);) {
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      if (i == output_cuts) continue;
      std::swap(cuts[i - 1], cuts[i]);
      if (const double seconds = transfer_seconds(pieces(), trips); seconds < 0.999 * least) {
        least = seconds;
        improved = true;
      } else {
        std::swap(cuts[i - 1], cuts[i]);
      }
    }
  }
  return pieces();
}

double Model::seconds(const Tiles& tiles) {
  std::vector<double> trips(job_.tensors());
  double ramp = 0;
  for (int number = 0; number < job_.tensors(); ++number) {
    ramp += trips[number] = trip_seconds(number, tiles.lengths);
  }
  const auto count = static_cast<double>(tiles.pieces.count());
  const Range busiest = tiles.share(tiles.devices - 1);
  const double compute = (compute_seconds(tiles) + (count * tile_seconds)) *
                         static_cast<double>(busiest.end - busiest.begin) / count;
  double preparation = preparation_seconds * static_cast<double>(operations_.size());
  for (const Pieces::Cut& cut : tiles.pieces.cuts()) {
    if (cut.extent % cut.length != 0) preparation *= 2;
  }
  const double transfer = transfer_seconds(tiles.pieces, trips);
  // On the CPU, the threads that move the tiles are those that compute.
  if (stations_.on_cpu()) {
    return preparation + (touch_seconds * static_cast<double>(tiles.bytes)) + compute + transfer;
  }

  // Nothing hides the first tiles' way in, or the last one's way out. The host serves the devices
  // in turn.
  const double rest = std::max(0.0, transfer - ramp);
  ramp *= static_cast<double>(tiles.devices);
  return preparation + ramp + std::max(compute, rest) + (unhidden_share * std::min(compute, rest));
}

}  // namespace ricci::tiling
