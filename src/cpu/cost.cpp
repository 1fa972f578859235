#include "cpu/cost.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "cpu/block_cost.hpp"
#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {
namespace {

/// A sum is cut into parts once so many blocks would be added in a row, lest it drift.
constexpr double single_precision_chain = 256;
constexpr double double_precision_chain = 4096;

/// Part of a result of up to so many times level 3 is still there when the step ends.
constexpr double lingering_l3s = 4;

using PerTensor = std::array<double, 3>;

/// How the blocks are cut into tasks.
struct Split {
  double sweep = 1;
  double span = 1;
  double parts = 1;
  bool threaded = false;
};

struct Outcome {
  Split split;
  double workers = 1;
  std::array<bool, 3> prefetches{};
  double cycles = std::numeric_limits<double>::infinity();
  double scratch_bytes = 0;
};

double ranked(double cycles, double scratch_bytes, double limit) {
  constexpr double beyond_any_time = 1e100;
  if (scratch_bytes <= limit) return cycles;
  return beyond_any_time * (scratch_bytes + (1e-6 * std::log(cycles)));
}

/// The whole nest's time: the blocks' own, the traffic beyond level 2, and the threads.
class Estimate {
 public:
  Estimate(const Schedule& schedule, const Sides& sides, const Machine& machine)
      : schedule_(schedule),
        sides_(sides),
        machine_(machine),
        block_(schedule, sides, machine),
        batch_(along(sides.batch)),
        rows_(along(sides.rows)),
        columns_(along(sides.columns)),
        sum_(along(sides.sum)),
        blocks_(batch_.count * rows_.count * columns_.count * sum_.count),
        fullness_{batch_.fullness * rows_.fullness * sum_.fullness,
                  batch_.fullness * columns_.fullness * sum_.fullness,
                  batch_.fullness * rows_.fullness * columns_.fullness},
        result_bytes_(sides.nest.elements(D) * real(size_of(sides.nest.lane))),
        streams_(block_.streams && (schedule.stage != Stage::none || sum_.count == 1)) {
    for (const Role role : {X, Y, D}) {
      const Footprint& footprint = block_.tensors[role].footprint;
      lines_[role] = footprint.lines();
      crowded_[role] = footprint.cache_needed(machine.l2_bytes);
      run_factors_[role] = {run_factor(role, false), run_factor(role, true)};
    }
  }

  /// Tries a few ways to cut the blocks into tasks.
  Outcome best(double scratch_limit) const {
    const double threads = machine_.threads;
    const auto [fewest_parts, most_parts] = part_range(scratch_limit);
    const auto rank = [&](const Outcome& o) {
      return ranked(o.cycles, o.scratch_bytes, scratch_limit);
    };
    const Outcome serial = time({.sweep = sum_.count > 1 ? rows_.count : 1, .parts = fewest_parts});
    Outcome chosen = serial;
    const bool fits = serial.scratch_bytes <= scratch_limit;
    if (fits && serial.cycles < machine_.fork_cycles) return chosen;
    double last_parts = 0;
    for (const double wanted : {1.0, threads, 4 * threads}) {
      const double parts = std::clamp(wanted, fewest_parts, most_parts);
      if (std::exchange(last_parts, parts) == parts) continue;
      const double cells = batch_.count * columns_.count * parts;
      double last_sweep = 0;
      for (const double tasks : {threads, 4 * threads, 16 * threads, blocks_}) {
        const double sweep = sum_.count > 1 ? std::ceil(rows_.count / std::ceil(tasks / cells)) : 1;
        if (std::exchange(last_sweep, sweep) == sweep) continue;
        const Outcome outcome = time({.sweep = sweep, .parts = parts, .threaded = true});
        if (rank(outcome) < rank(chosen)) chosen = outcome;
      }
      // With tasks to spare, more parts would only cost.
      if (cells * rows_.count >= 64 * threads && chosen.split.sweep >= rows_.count / 2) break;
    }
    for (const Split& split : spanning_splits(fewest_parts)) {
      const Outcome outcome = time(split);
      if (rank(outcome) < rank(chosen)) chosen = outcome;
    }
    if (fits) return chosen;
    const Outcome frugal = time({.sweep = 1, .parts = fewest_parts});
    return rank(frugal) < rank(chosen) ? frugal : chosen;
  }

  bool streams() const { return streams_; }
  double kernel_cycles() const { return block_.kernels.core; }

  Outcome time(const Split& split, const std::array<bool, 3>* forced = nullptr) const {
    const double sweeps = std::ceil(rows_.count / split.sweep);
    const double tasks =
        batch_.count * std::ceil(columns_.count / split.span) * sweeps * split.parts;
    Outcome outcome{.split = split,
                    .workers = split.threaded ? std::min<double>(machine_.threads, tasks) : 1};
    const double slots = sum_.count > 1 ? split.sweep * split.span : 1;
    const double packs = split.span > 1 ? split.sweep : 1;
    const auto& [x, y, d] = block_.tensors;
    outcome.scratch_bytes =
        (outcome.workers * ((packs * x.buffer_bytes) + y.buffer_bytes + (slots * d.buffer_bytes) +
                            block_.temporary_bytes + block_.addend_bytes)) +
        (split.parts > 1 ? split.parts * (result_bytes_ + line_bytes) : 0);

    const PerTensor visits = count_visits(split, sweeps, outcome.workers);
    const PerTensor fetches = fetch_cycles(split, visits, outcome.workers);
    std::array<bool, 3> prefetches{};
    double cycles = std::numeric_limits<double>::infinity();
    for (const int choice : {0, 1, 2}) {
      std::array<bool, 3> trial{};
      for (const Role role : {X, Y, D}) {
        trial[role] = choice > (role == D ? 1 : 0) && fetches[role] > 0 &&
                      block_.tensors[role].prefetchable &&
                      !(role == D && streams_ && split.sweep == 1) &&
                      lines_[role] * line_bytes <= machine_.l2_bytes / 4;
      }
      if (forced != nullptr) trial = *forced;
      if (choice > 0 && std::exchange(prefetches, trial) == trial) continue;
      const double total = serial_cycles(split, outcome.workers, visits, fetches, trial);
      if (total >= cycles) continue;
      cycles = total;
      outcome.prefetches = trial;
    }

    outcome.cycles = cycles;
    if (outcome.workers > 1) {
      outcome.cycles = (cycles * longest_share(split, outcome.workers)) + machine_.fork_cycles +
                       sharing_cycles(split, sweeps, tasks);
    }
    if (split.parts > 1) {
      outcome.cycles += (2 * machine_.block_cycles) +
                        (split.parts * result_bytes_ / line_bytes * rate::shared_line);
    }
    return outcome;
  }

 private:
  /// The blocks along one side, and their mean size as a share of the full one.
  struct Cut {
    double count = 1;
    double fullness = 1;
  };

  Cut along(const Order& side) const {
    Cut cut;
    for (const int l : side) {
      const Index extent = sides_.nest.loops[l].extent;
      if (schedule_.block[l] == extent) continue;
      const double count = real(divide_up(extent, schedule_.block[l]));
      cut.count *= count;
      cut.fullness *= real(extent) / (count * real(schedule_.block[l]));
    }
    return cut;
  }

  std::pair<double, double> part_range(double scratch_limit) const {
    const Nest& nest = sides_.nest;
    // Each part has two terms or more, so that adding up the parts is a shorter sum.
    const double most =
        std::max(1.0, std::floor(std::min({sum_.count, nest.volume() / nest.elements(D) / 2,
                                           scratch_limit / 2 / (result_bytes_ + line_bytes)})));
    const bool single = nest.lane == DType::float32 || nest.lane == DType::complex64;
    const double chain = single ? single_precision_chain : double_precision_chain;
    const double needed = nest.is_exact ? 1 : std::ceil(sum_.count / chain);
    return {std::min(std::max<double>(needed, machine_.tuning.sum_parts), most), most};
  }

  /// The splits in which a task keeps its packs of X, in level 3, for several column blocks.
  SmallVector<Split, 2> spanning_splits(double parts) const {
    const double pack_bytes = block_.tensors[X].buffer_bytes;
    SmallVector<Split, 2> splits;
    if (pack_bytes == 0 || sides_.nest.is_map || columns_.count < 2 || rows_.count < 2)
      return splits;
    const double room =
        std::max(1.0, std::floor(machine_.l3_bytes / 2 / machine_.threads / pack_bytes));
    const double sweeps = std::ceil(rows_.count / room);
    for (const double tasks : {1.0 * machine_.threads, 4.0 * machine_.threads}) {
      const double span =
          std::ceil(columns_.count / std::ceil(tasks / (batch_.count * sweeps * parts)));
      if (span > 1)
        splits.push_back({.sweep = std::ceil(rows_.count / sweeps),
                          .span = span,
                          .parts = parts,
                          .threaded = true});
    }
    return splits;
  }

  /// The busiest thread's share of the work. The last task along each side may be a short one.
  double longest_share(const Split& split, double workers) const {
    const auto full_tasks = [](const Cut& cut, double blocks) {
      return std::max(1.0, cut.count * cut.fullness / blocks);
    };
    const double full = full_tasks(batch_, 1) * full_tasks(rows_, split.sweep) *
                        full_tasks(columns_, split.span) *
                        full_tasks(sum_, std::ceil(sum_.count / split.parts));
    const double rounds = std::floor(full / workers);
    const double longest = rounds + std::min(1.0, full - (rounds * workers));
    return (longest + rate::straggle) / full;
  }

  /// How often each tensor's block is a new one. For D, once for each whole sum.
  PerTensor count_visits(const Split& split, double sweeps, double workers) const {
    PerTensor visits = {blocks_, blocks_ / rows_.count * sweeps,
                        blocks_ / sum_.count * split.parts};
    if (sum_.count == 1) {
      visits[Y] = std::min(blocks_, (batch_.count * columns_.count) + workers - 1);
      if (rows_.count == 1) visits[X] = std::min(blocks_, batch_.count + workers - 1);
    }
    if (split.span > 1) {
      visits[X] = blocks_ / columns_.count * std::ceil(columns_.count / split.span);
      visits[Y] = blocks_ / rows_.count * sweeps;
    }
    if (sides_.nest.is_map) visits[X] = workers;
    return visits;
  }

  /// What a line costs beyond level 2 when it was last used `bytes` ago, and starts so many runs.
  double line_cycles(double bytes, double workers, double runs = 0) const {
    const double from_l3 = std::clamp((bytes / (machine_.l2_bytes * workers)) - 0.6, 0.0, 1.0);
    const double from_memory = std::clamp((bytes / machine_.l3_bytes) - 0.5, 0.0, 1.0);
    return (from_l3 * (rate::l3_line + (runs * rate::run_start))) +
           (from_memory * (rate::memory_line - rate::l3_line + (runs * rate::memory_run)));
  }

  /// The time to bring each tensor's blocks to level 2, if their runs were long.
  PerTensor fetch_cycles(const Split& split, const PerTensor& visits, double workers) const {
    const auto& bytes = sides_.bytes;
    const double own_bytes = bytes[X] + bytes[Y] + bytes[D];
    const PerTensor distinct = {blocks_ / columns_.count, blocks_ / rows_.count, visits[D]};
    // The bytes that pass between two visits to one block.
    const double stage_bytes = block_.tensors[D].buffer_bytes;
    const double d_block = stage_bytes > 0 ? stage_bytes : lines_[D] * line_bytes;
    const PerTensor distance = {
        (bytes[X] + ((bytes[Y] + bytes[D]) / columns_.count)) / batch_.count,
        ((bytes[Y] / columns_.count) + (bytes[X] * split.sweep / rows_.count)) / batch_.count,
        (split.sweep * split.span * (d_block + (lines_[X] * line_bytes))) +
            (lines_[Y] * line_bytes)};
    // With too few batch blocks and parts to go round, several threads fetch the same block.
    const double spans = std::ceil(columns_.count / split.span);
    const double together = workers / (batch_.count * split.parts);
    const PerTensor readers = {std::clamp(together, 1.0, spans), std::max(1.0, together / spans),
                               1};
    PerTensor cycles{};
    for (const Role role : {X, Y, D}) {
      const double others =
          sides_.nest.intermediate[role] ? 0 : machine_.surroundings.operand_bytes;
      const Footprint& footprint = block_.tensors[role].footprint;
      const double starts = footprint.runs / lines_[role];
      const double written_back =
          role == D ? rate::write_back * spill(bytes[D], lingering_l3s * machine_.l3_bytes) : 0;
      const double first = (line_cycles(std::max(own_bytes, others), workers, starts) *
                            (others > own_bytes ? rate::cold_factor : 1.0)) +
                           written_back;
      const bool stays =
          std::max(bytes[role] * 8, others) <= machine_.l2_bytes || (role == D && streams_);
      const double fresh = stays ? 0 : std::min(distinct[role] * readers[role], visits[role]);
      const double again = role == D
                               ? blocks_ - visits[D]
                               : std::max(0.0, visits[role] - std::max(fresh, distinct[role]));
      cycles[role] = ((fresh * first) + (again * line_cycles(distance[role], 1, starts))) *
                     (lines_[role] + (rate::run_start_lines * footprint.runs)) * fullness_[role];
    }
    cycles[D] *= rate::write_factor;
    return cycles;
  }

  /// The factor by which a tensor's runs slow its fetches.
  double run_factor(Role role, bool prefetched) const {
    const BlockCost::Tensor& tensor = block_.tensors[role];
    const double run_bytes = prefetched ? real(tensor.footprint.run_bytes) : tensor.stream_bytes;
    const double cold = rate::ramp_bytes / (rate::ramp_bytes + run_bytes);
    if (prefetched) {
      const double fill = crowded_[role] / machine_.l2_bytes;
      return rate::prefetched_factor * (1 + (rate::prefetched_ramp * cold)) *
             (1 + (rate::evicted_prefetch * std::clamp((fill - 1) / 3, 0.0, 1.0)));
    }
    const double few = 1 + ((rate::one_stream_factor - 1) / tensor.streams);
    const double excess = std::clamp(
        ((tensor.streams / rate::hardware_streams) - 0.75) / rate::streams_ramp, 0.0, 1.0);
    const bool broadcast = !sides_.has_lanes(role) && tensor.buffer_bytes == 0;
    const double many = broadcast ? rate::many_broadcast_streams_factor : rate::many_streams_factor;
    return (few + (excess * (many - 1))) * (1 + (rate::ramp * cold)) * tensor.disorder;
  }

  /// The time of all blocks on one thread.
  double serial_cycles(const Split& split, double workers, const PerTensor& visits,
                       const PerTensor& fetches, const std::array<bool, 3>& prefetches) const {
    double beside_kernels = 0;
    double beside_copies = 0;
    double prefetched = 0;
    double stalled = 0;
    double issue = 0;
    double held = block_.temporary_bytes + block_.table_bytes;
    for (const Role role : {X, Y, D}) {
      const BlockCost::Tensor& tensor = block_.tensors[role];
      const bool buffered = tensor.buffer_bytes > 0;
      const double bytes = role == D && streams_ ? 0 : lines_[role] * line_bytes;
      const double crowded = crowded_[role];
      const double turnover = role == D && !buffered ? 1 : visits[role] / blocks_;
      held +=
          buffered ? tensor.buffer_bytes + (bytes * turnover) : (tensor.reread ? crowded : bytes);
      const double fetch = fetches[role] * run_factors_[role][prefetches[role] ? 1 : 0];
      if (prefetches[role]) {
        // Nothing comes before a thread's first block to fetch it.
        const double unfetched = std::min(1.0, workers / visits[role]);
        prefetched += (1 - unfetched) * fetch;
        stalled += unfetched * fetch;
        issue += rate::prefetch_issue * lines_[role] * turnover * blocks_;
        held += crowded * turnover;
      } else if (buffered && (role != D || split.sweep == 1)) {
        beside_copies += fetch;
      } else {
        const double read = tensor.reread ? rate::reread_overlap : rate::streamed_overlap;
        const double written = block_.fetches_d ? rate::fetched_overlap : rate::written_overlap;
        const double share = role == D ? written : read;
        beside_kernels += share * fetch;
        stalled += (1 - share) * fetch;
      }
    }
    if (split.span > 1) {
      const double pack_bytes = block_.tensors[X].buffer_bytes;
      const double lines = blocks_ * pack_bytes / line_bytes;
      beside_kernels += lines * line_cycles(split.sweep * pack_bytes, 1);
      issue += lines * rate::kept_line;
      held += pack_bytes;
    }
    if (streams_) {
      const Footprint& d = block_.tensors[D].footprint;
      const bool staged = schedule_.stage != Stage::none;
      const double runs = visits[D] * fullness_[D] * d.runs;
      const double lines = runs * real(d.run_bytes) / line_bytes;
      (staged ? beside_copies : beside_kernels) +=
          (rate::streamed_line * lines) + (runs * (staged ? rate::staged_run : rate::streamed_run));
      if (!staged && block_.aliased_rows) stalled += rate::aliased_line * lines;
    }

    // Past some fill, lines that should wait in level 2 come from level 3.
    const double over = std::max(0.0, (held / machine_.l2_bytes) - rate::l2_share);
    const double slowdown =
        1 + ((rate::l2_miss_factor - 1) * std::min(1.0, over / rate::l2_overflow_share));
    double copies = 0;
    for (const Role role : {X, Y, D}) {
      copies += block_.tensors[role].copy.cycles(slowdown, rate::copy_leak) * visits[role] *
                fullness_[role];
    }
    // A short block saves its share of the terms, but not of the tiles' overheads.
    const double work = blocks_ * (0.15 + (0.85 * fullness_[D] * sum_.fullness));
    const double continued =
        rate::continued_sum * block_.outputs * (1 - (split.parts / sum_.count));
    const double kernels =
        ((block_.kernels.cycles(slowdown, rate::cache_leak) + continued) * work) + issue;
    const double with_copies = prefetched * copies / (copies + kernels);
    return (overlapped(kernels, beside_kernels + prefetched - with_copies, rate::memory_leak) +
            overlapped(overlapped(copies, beside_copies, rate::copy_memory_leak), with_copies,
                       rate::memory_leak) +
            stalled + (machine_.block_cycles * blocks_)) *
           (1 + (rate::l2_overflow_slope * over));
  }

  /// Threads whose blocks of D meet inside cache lines pass these back and forth.
  double sharing_cycles(const Split& split, double sweeps, double tasks) const {
    if (split.parts >= tasks) return 0;
    const Index solid_bytes = block_.tensors[D].footprint.solid_bytes;
    const double seam = solid_bytes % line_bytes != 0 ? rate::contended_line
                                                      : (streams_ ? 0.0 : rate::contended_seam);
    const double seams = sides_.bytes[D] / real(std::max(solid_bytes, line_bytes));
    // Tasks whose numbers are close mostly go to one thread. Rows count fastest, and then columns.
    const Order& loops = sides_.loops_of[D];
    const int* const cut = std::ranges::find_if(
        loops, [&](int l) { return schedule_.block[l] < sides_.nest.loops[l].extent; });
    const auto is_cut_in = [&](const Order& side) {
      return cut != loops.end() && std::ranges::count(side, *cut) > 0;
    };
    double distance = is_cut_in(sides_.columns) ? sweeps : 1;
    if (is_cut_in(sides_.batch)) distance = tasks / split.parts / batch_.count;
    return seam * seams * std::min(1.0, 4 * split.parts * distance / tasks) / machine_.threads;
  }

  const Schedule& schedule_;
  const Sides& sides_;
  const Machine& machine_;
  BlockCost block_;
  Cut batch_;
  Cut rows_;
  Cut columns_;
  Cut sum_;
  double blocks_;
  PerTensor fullness_;
  double result_bytes_;
  bool streams_;
  /// What all splits share: the lines of each block, the bytes of level 2 that it needs, and
  /// `run_factor` without and with prefetches.
  PerTensor lines_{};
  PerTensor crowded_{};
  std::array<std::array<double, 2>, 3> run_factors_{};
};

}  // namespace

void estimate(Schedule& schedule, const Sides& sides, const Machine& machine,
              double scratch_limit) {
  const Estimate model(schedule, sides, machine);
  const Outcome best = model.best(scratch_limit);
  schedule.streams = model.streams();
  schedule.sweep = static_cast<Index>(best.split.sweep);
  schedule.span = static_cast<Index>(best.split.span);
  schedule.parts = static_cast<Index>(best.split.parts);
  schedule.workers = static_cast<int>(best.workers);
  schedule.prefetches = best.prefetches;
  schedule.cycles = best.cycles;
  schedule.kernel_cycles = model.kernel_cycles();
  schedule.scratch_bytes = best.scratch_bytes;
}

double cycles_of(const Schedule& schedule, const Sides& sides, const Machine& machine) {
  const Split split{.sweep = real(schedule.sweep),
                    .span = real(schedule.span),
                    .parts = real(schedule.parts),
                    .threaded = schedule.workers > 1};
  return Estimate(schedule, sides, machine).time(split, &schedule.prefetches).cycles;
}

double rank_of(const Schedule& schedule, double scratch_limit) {
  return ranked(schedule.cycles, schedule.scratch_bytes, scratch_limit);
}

}  // namespace ricci::cpu
