#include "cpu/cost.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/block_product.hpp"
#include "cpu/buffers.hpp"
#include "cpu/footprint.hpp"
#include "cpu/grid.hpp"
#include "cpu/rounding.hpp"
#include "cpu/tile_choice.hpp"

namespace ricci::cpu {
namespace {

// Cycles of one core for one cache line.
constexpr double l2_line = 2;
constexpr double l3_line = 6;
constexpr double memory_line = 13;
constexpr double streamed_line = 8;

/// The share of level 2 that the blocks may fill before they evict each other.
constexpr double l2_share = 0.7;
/// A sum is cut into parts once so many blocks would be added in a row, lest it drift.
constexpr double single_precision_chain = 256;
constexpr double double_precision_chain = 4096;
/// The most terms that a kernel adds in a row.
constexpr double kernel_chain = 640;

/// The time of two activities that mostly overlap.
double overlapped(double a, double b, double leak) {
  return std::max(a, b) + (leak * std::min(a, b));
}

double blocks_along(const Nest& nest, const PerLoop& block, const Order& side) {
  double count = 1;
  for (const int l : side) count *= real(divide_up(nest.loops[l].extent, block[l]));
  return count;
}

/// The mean size of a block along some loops, as a share of the full size.
double fullness(const Nest& nest, const PerLoop& block, const Order& loops) {
  double share = 1;
  for (const int l : loops) {
    share *= real(nest.loops[l].extent) / real(round_up(nest.loops[l].extent, block[l]));
  }
  return share;
}

class Estimate {
 public:
  Estimate(const Schedule& schedule, const Sides& sides, const Machine& machine)
      : schedule_(schedule),
        sides_(sides),
        nest_(sides.nest),
        machine_(machine),
        buffers_(sides, schedule, machine),
        footprints_{footprint(X), footprint(Y), footprint(D)},
        batch_blocks_(blocks_along(nest_, schedule.block, sides.batch)),
        row_blocks_(blocks_along(nest_, schedule.block, sides.rows)),
        column_blocks_(blocks_along(nest_, schedule.block, sides.columns)),
        sum_blocks_(blocks_along(nest_, schedule.block, sides.sum)),
        blocks_(batch_blocks_ * row_blocks_ * column_blocks_ * sum_blocks_) {
    for (const Role role : {X, Y, D}) {
      fullness_[role] = fullness(nest_, schedule.block, sides.loops_of[role]);
      if (!buffers_.seen(role).is_buffer()) continue;
      const Route route = buffers_.route(role, schedule.block);
      copy_cycles_[role] = route.cycles() * fullness_[role];
      buffer_bytes_[role] = real(buffers_.seen(role).buffer_bytes);
      temporary_bytes_ += real(route.temporary_bytes());
      if (role == D) streams_ = route.stream_kernel != nullptr;
    }
    if (schedule.stage == Stage::none) streams_ = schedule.streams && sum_blocks_ == 1;
    if (schedule.stage != Stage::none && (!nest_.is_native(C) || nest_.conjugate[C])) {
      addend_bytes_ = real(buffers_.route(C, schedule.block).temporary_bytes());
    }
    kernel_cycles_ = kernel_cycles();
  }

  /// Tries a few ways to cut the blocks into tasks.
  void choose(Schedule& best, double scratch_limit) const {
    const double threads = machine_.threads;
    const double chain = nest_.lane == DType::float32 || nest_.lane == DType::complex64
                             ? single_precision_chain
                             : double_precision_chain;
    const double result_bytes = nest_.elements(D) * real(size_of(nest_.lane));
    // Each part has two terms or more, so that adding up the parts is a shorter sum.
    const double most = std::min(sum_blocks_, nest_.volume() / nest_.elements(D) / 2);
    const double affordable =
        std::max(1.0, std::floor(std::min(most, scratch_limit / 2 / result_bytes)));
    const double needed = nest_.is_exact ? 1 : std::ceil(sum_blocks_ / chain);
    const double fewest = std::min(std::max<double>(needed, machine_.tuning.sum_parts), affordable);
    const double cells = batch_blocks_ * column_blocks_;
    double best_rank = std::numeric_limits<double>::infinity();
    Outcome chosen;
    double last_parts = 0;
    for (const double wanted : {1.0, threads, 4 * threads}) {
      const double parts = std::clamp(wanted, fewest, affordable);
      if (std::exchange(last_parts, parts) == parts) continue;
      double last_sweep = 0;
      for (const double tasks : {1.0, threads, 4 * threads, 16 * threads, blocks_}) {
        const double sweep = std::ceil(row_blocks_ / std::ceil(tasks / (cells * parts)));
        if (std::exchange(last_sweep, sweep) == sweep || (sum_blocks_ == 1 && sweep > 1)) continue;
        for (const bool threaded : {false, true}) {
          const Outcome outcome = time(sweep, parts, threaded);
          const double rank = ranked(outcome.cycles, outcome.scratch_bytes, scratch_limit);
          if (rank >= best_rank) continue;
          best_rank = rank;
          chosen = outcome;
        }
      }
    }
    best.sweep = static_cast<Index>(chosen.sweep);
    best.parts = static_cast<Index>(chosen.parts);
    best.workers = static_cast<int>(chosen.workers);
    best.prefetches = chosen.prefetches;
    best.cycles = chosen.cycles;
    best.scratch_bytes = chosen.scratch_bytes;
  }

  static double ranked(double cycles, double scratch_bytes, double limit) {
    return scratch_bytes <= limit ? cycles : 1e100 * (scratch_bytes + (1e-6 * std::log(cycles)));
  }

 private:
  struct Outcome {
    double sweep = 1;
    double parts = 1;
    double workers = 1;
    std::array<bool, 3> prefetches{};
    double cycles = 0;
    double scratch_bytes = 0;
  };

  Footprint footprint(Role role) const {
    return {nest_, role, sides_.loops_of[role], schedule_.block};
  }

  /// The cache that the kernels need for a part of an operand's block.
  double cache_needed(Role role, const PerLoop& part, double cache_bytes) const {
    if (buffers_.seen(role).is_buffer()) {
      return real(count_in(part, sides_.loops_of[role]) * size_of(nest_.lane));
    }
    return Footprint(nest_, role, sides_.loops_of[role], part).cache_needed(cache_bytes);
  }

  /// The kernels' time for all blocks, with their data in level 2.
  double kernel_cycles() {
    const PerLoop& block = schedule_.block;
    const Form form = sides_.form;
    const int parts = kind_of(nest_.lane) == Kind::complex ? 2 : 1;
    const Index element_bytes = size_of(nest_.lane);
    const Index vector_bytes = machine_.copies->vector_bytes;
    const Index per_vector = vector_bytes / element_bytes;
    const Index run = buffers_.lane_run(block).first;
    const Index runs = count_in(block, sides_.lanes()) / run;
    const Index vectors = runs * divide_up(run, per_vector);
    const auto count = [&](const Order& side) {
      return &side == &sides_.lanes() ? vectors : count_in(block, side);
    };
    const Index rows = count(sides_.rows);
    const Index columns = count(sides_.columns);
    const double terms = real(count(sides_.sum));
    const double entries = real(count(sides_.batch));
    const bool partial = run % per_vector != 0 && run < 4 * per_vector;
    const bool masked =
        form == Form::batched || (partial && (form == Form::dot || !schedule_.packs[Y]));
    const TileChoice tile(table_for(machine_.tiles(nest_.lane), form), form, rows, columns, parts,
                          masked);
    const double down = real(tile.row_panels);
    const double across = real(tile.column_panels);
    const double outputs = real(rows) * real(columns) / (down * across);
    rereads_ = {across > 1 || entries > 1, down > 1 || entries > 1, false};

    // What one batch entry brings from level 2: X's panel and Y's block, once if level 1 keeps
    // them.
    PerLoop part(block.size(), 1);
    for (const int l : sides_.sum) part[l] = block[l];
    for (const int l : sides_.columns) part[l] = block[l];
    if (form == Form::batched) grow_block(part, nest_, sides_.batch, per_vector);
    grow_block(part, nest_, sides_.rows, divide_up(rows, tile.row_panels));
    for (std::size_t l = 0; l < part.size(); ++l) part[l] = std::min(part[l], block[l]);
    const double x_panel = cache_needed(X, part, machine_.l1_bytes);
    const double y_block = cache_needed(Y, part, machine_.l1_bytes);
    const double vector_lines = real(vector_bytes) / line_bytes;
    const double y_lines = terms * real(columns) * vector_lines * (schedule_.packs[Y] ? 1 : 1.25);
    const double x_lines =
        std::min(cache_needed(X, part, 0) / line_bytes, terms * real(rows) / down) * down;
    const double y_stream = y_block / across;
    const bool x_stays = x_panel + std::min(y_stream, x_panel) <= machine_.l1_bytes * 1.1;
    const bool y_stays = y_block + x_panel <= machine_.l1_bytes * 0.8;
    const double lines =
        (x_lines * (x_stays ? 1 : across)) + (y_lines * (y_stays ? 1 : down)) +
        (real(rows) * real(columns) * (form == Form::dot ? 0.2 : 2 * vector_lines));

    double per_tile = (terms * tile.cycles) + (terms / terms_per_tick * 1.5);
    if (form == Form::outer) per_tile += 30 + (2.5 * parts * outputs);
    if (form == Form::batched) per_tile += 6 + (2.5 * parts * outputs);
    if (form == Form::dot) per_tile += 25 + (6.0 * parts * outputs) + (4 * real(runs));
    if (terms > kernel_chain) per_tile *= terms / kernel_chain;
    const double calls = 25 * down;
    const double per_block =
        (entries * overlapped(per_tile * down * across, lines * l2_line, 0.2)) + calls;

    // Partial vectors and vectors across two lines cannot stream.
    if (schedule_.stage == Stage::none && streams_) {
      for (const int l : sides_.loops_of[D]) {
        const Index stride = nest_.loops[l].stride[D];
        const bool in_run = stride < run * element_bytes;
        const bool cut = block[l] < nest_.loops[l].extent;
        if (in_run ? cut && block[l] * stride % line_bytes != 0 : stride % line_bytes != 0) {
          streams_ = false;
        }
      }
      if (form == Form::dot || run * element_bytes % line_bytes != 0) streams_ = false;
    }
    const double full_blocks = nest_.volume() / real(count_in(block, sides_.loops_of[D])) /
                               real(count_in(block, sides_.sum));
    return per_block * (full_blocks + (0.15 * (blocks_ - full_blocks)));
  }

  /// What a line costs beyond level 2 when it was last used `bytes` ago.
  double line_cycles(double bytes, double workers) const {
    if (bytes <= 0.8 * machine_.l2_bytes * workers) return 0;
    const double beyond = std::clamp((bytes / machine_.l3_bytes) - 0.5, 0.0, 1.0);
    return l3_line + (beyond * (memory_line - l3_line));
  }

  /// The time to fetch one block. The hardware's prefetcher needs some KiB to get going.
  double fetch_cycles(Role role, double per_line, bool prefetched) const {
    const Footprint& f = footprints_[role];
    const double ramp = 1 + (3072 / (3072 + real(f.run_bytes)));
    return f.lines() * fullness_[role] * per_line * (prefetched ? std::max(1.3, 0.8 * ramp) : ramp);
  }

  Outcome time(double sweep, double parts, bool threaded) const {
    const double tasks = batch_blocks_ * column_blocks_ * std::ceil(row_blocks_ / sweep) * parts;
    Outcome outcome{.sweep = sweep, .parts = parts};
    const double workers = outcome.workers =
        threaded ? std::min<double>(machine_.threads, tasks) : 1;
    const double slots = sum_blocks_ > 1 ? sweep : 1;
    const double result_bytes = nest_.elements(D) * real(size_of(nest_.lane));
    outcome.scratch_bytes = (workers * (buffer_bytes_[X] + buffer_bytes_[Y] + addend_bytes_ +
                                        (slots * buffer_bytes_[D]) + temporary_bytes_)) +
                            (parts > 1 ? parts * (result_bytes + line_bytes) : 0);

    // How often each tensor's block changes.
    std::array<double, 3> visits = {blocks_, blocks_ / row_blocks_ * std::ceil(row_blocks_ / sweep),
                                    blocks_ / sum_blocks_ * parts};
    if (sum_blocks_ == 1) {
      visits[Y] = std::min(blocks_, (batch_blocks_ * column_blocks_) + workers - 1);
      if (row_blocks_ == 1) visits[X] = std::min(blocks_, batch_blocks_ + workers - 1);
    }
    if (nest_.is_map) visits[X] = workers;

    const double all_bytes = sides_.bytes[X] + sides_.bytes[Y] + sides_.bytes[D];
    std::array<double, 3> distinct = {blocks_ / column_blocks_, blocks_ / row_blocks_, visits[D]};
    std::array<double, 3> held{};
    double resident = temporary_bytes_;
    for (const Role role : {X, Y, D}) {
      const Footprint& f = footprints_[role];
      const bool buffered = buffer_bytes_[role] > 0;
      held[role] = role == D && streams_ ? 0 : f.lines() * line_bytes;
      if (!buffered && rereads_[role]) held[role] = f.cache_needed(machine_.l2_bytes);
      // What is read once to be packed, and seldom, only passes through.
      resident += buffer_bytes_[role] + (held[role] * (buffered ? visits[role] / blocks_ : 1));
    }
    const double pass_bytes = (sweep * (held[X] + held[D] + buffer_bytes_[D])) + held[Y];

    double copies = machine_.block_cycles * blocks_;
    std::array<std::array<double, 2>, 3> fetch{};
    double streaming = 0;
    for (const Role role : {X, Y, D}) {
      copies += copy_cycles_[role] * visits[role];
      const double first =
          sides_.bytes[role] * 8 <= machine_.l2_bytes ? 0 : line_cycles(all_bytes, workers);
      const double span = (sides_.bytes[role] + (role == Y ? 0 : sides_.bytes[D] / column_blocks_) +
                           (role == Y ? sides_.bytes[X] / row_blocks_ : 0)) /
                          batch_blocks_;
      double repeats = std::max(0.0, visits[role] - distinct[role]);
      double again = std::min(first, line_cycles(span, 1));
      if (role == D) {
        repeats = blocks_ - visits[D];
        again = line_cycles(pass_bytes, 1);
      }
      const Footprint& f = footprints_[role];
      if (role == D && streams_) {
        const double ends = schedule_.stage == Stage::none ? 4 : 24;
        streaming = visits[D] * fullness_[D] * f.runs *
                    ((streamed_line * real(f.run_bytes) / line_bytes) + ends);
      }
      const double once =
          role == D && streams_ ? 0 : std::min(distinct[role], visits[role]) * first;
      const double weight = (once + (repeats * again)) * (role == D ? 1.3 : 1);
      fetch[role] = {fetch_cycles(role, weight, false), fetch_cycles(role, weight, true)};
    }

    double best = std::numeric_limits<double>::infinity();
    for (const bool prefetch : {false, true}) {
      double hidden = schedule_.stage == Stage::none ? streaming : 0;
      double exposed = streaming - hidden;
      double issue = 0;
      double needed = resident;
      std::array<bool, 3> prefetches{};
      for (const Role role : {X, Y, D}) {
        const Footprint& f = footprints_[role];
        prefetches[role] = prefetch && fetch[role][0] > 0 && !(role == D && streams_) &&
                           f.lines() * line_bytes <= machine_.l2_bytes / 4;
        if (prefetches[role]) {
          hidden += fetch[role][1];
          issue += f.lines() * (role == D ? blocks_ : visits[role]);
          needed += f.cache_needed(machine_.l2_bytes) * (role == D ? 1 : visits[role] / blocks_);
          continue;
        }
        // Long runs that a kernel takes in its stride arrive in time by themselves.
        const double ahead = buffer_bytes_[role] > 0 || rereads_[role] ? 0.1 : 0.7;
        hidden += ahead * fetch[role][0];
        exposed += (1 - ahead) * fetch[role][0];
      }
      const double overflow = std::max(0.0, (needed / (l2_share * machine_.l2_bytes)) - 1);
      const double core =
          overlapped(kernel_cycles_ + issue, hidden, 0.25) + overlapped(copies, exposed, 0.5);
      const double cycles = core * (1 + (0.5 * overflow));
      if (cycles >= best) continue;
      best = cycles;
      outcome.prefetches = prefetches;
    }

    // Cores do not run equally fast, so large tasks leave one idle at the end.
    const double rounds = std::ceil(tasks / workers) + (workers > 1 ? 0.08 : 0);
    outcome.cycles = (best * rounds / tasks) + (workers > 1 ? machine_.fork_cycles : 0);
    if (parts > 1) {
      outcome.cycles +=
          (2 * machine_.block_cycles) + (parts * result_bytes / line_bytes * 2 * l3_line);
    }
    return outcome;
  }

  const Schedule& schedule_;
  const Sides& sides_;
  const Nest& nest_;
  const Machine& machine_;
  Buffers buffers_;
  std::array<Footprint, 3> footprints_;
  double batch_blocks_;
  double row_blocks_;
  double column_blocks_;
  double sum_blocks_;
  double blocks_;
  std::array<double, 3> fullness_{};
  std::array<double, 3> copy_cycles_{};
  std::array<double, 3> buffer_bytes_{};
  std::array<bool, 3> rereads_{};
  double temporary_bytes_ = 0;
  double addend_bytes_ = 0;
  double kernel_cycles_ = 0;
  bool streams_ = false;
};

}  // namespace

void estimate(Schedule& schedule, const Sides& sides, const Machine& machine,
              double scratch_limit) {
  Estimate(schedule, sides, machine).choose(schedule, scratch_limit);
}

double rank_of(const Schedule& schedule, double scratch_limit) {
  return Estimate::ranked(schedule.cycles, schedule.scratch_bytes, scratch_limit);
}

}  // namespace ricci::cpu
