#include "cpu/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <utility>
#include <vector>

#include "cpu/cost.hpp"
#include "cpu/grid.hpp"
#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {
namespace {

/// What one call of the cost model takes, for itself and for each loop.
constexpr double cycles_per_estimate = 4000;
constexpr double cycles_per_estimated_loop = 800;
/// A plan is mostly run many times, so even a short step gets a few estimates for each run's worth.
constexpr double eager_estimates = 120;
constexpr double cycles_per_eager_estimate = 400;
constexpr double max_estimates = 6000;
/// A step that is not worth so many estimates is too short for an optional pack to pay.
constexpr double min_estimates_for_variants = 3;
/// A move must gain this much, so that the search does not wander along a plateau.
constexpr double min_gain = 0.998;
/// In level-2 caches, for a block whose large operand is read only once.
constexpr double largest_passing_block = 4;

struct Candidate {
  const Sides* sides;
  Schedule schedule;
  /// Breaks ties.
  std::size_t number;
  /// The first candidate with the same sides, which packs and stages the least.
  std::size_t plainest;
  bool has_started_anew = false;
};

double block_bytes(const Sides& sides, const PerLoop& block) {
  double elements = 0;
  for (const Role role : {X, Y, D}) elements += real(count_in(block, sides.loops_of[role]));
  return elements * real(size_of(sides.nest.lane));
}

double block_count(const Nest& nest, const PerLoop& block) {
  double count = 1;
  for (std::size_t l = 0; l < block.size(); ++l) {
    count *= real(divide_up(nest.loops[l].extent, block[l]));
  }
  return count;
}

/// A first guess: the sides of the product and the runs of each tensor take turns to double, until
/// the block fills its share of the cache or would leave a thread without work. With
/// `follows_largest`, only the runs of the largest tensor grow beyond one tile.
PerLoop first_block(const Sides& sides, const Machine& machine, bool follows_largest) {
  const Nest& nest = sides.nest;
  const Index per_vector = machine.copies->vector_bytes / size_of(nest.lane);
  const Index per_line = line_bytes / size_of(nest.lane);
  const double all_bytes = sides.all_bytes();
  const double rough_cycles = (nest.volume() / real(2 * per_vector)) + (all_bytes / 16);
  const double min_blocks = rough_cycles > 2 * machine.fork_cycles ? machine.threads : 1;
  const Index max_terms = sides.form == Form::dot ? 512 * per_vector : 512;
  PerLoop block;
  for (const Loop& loop : nest.loops) block.push_back(loop.extent);
  if (min_blocks == 1 && all_bytes <= machine.l1_bytes && count_in(block, sides.sum) <= max_terms) {
    return block;
  }
  std::ranges::fill(block, 1);
  // Returns whether the block may grow further along these loops.
  const auto grow = [&](const Order& order, Index count) {
    PerLoop larger = block;
    grow_block(larger, nest, order, count);
    if (larger != block &&
        (block_bytes(sides, larger) > machine.l2_bytes / 3 ||
         block_count(nest, larger) < min_blocks || count_in(larger, sides.sum) > max_terms)) {
      return false;
    }
    block = larger;
    return std::ranges::any_of(order, [&](int l) { return block[l] < nest.loops[l].extent; });
  };
  struct Turn {
    const Order* order;
    Index count;
    bool open;
  };
  SmallVector<Turn> turns{{&sides.lanes(), 3 * per_vector, true},
                          {&sides.rows, 8, true},
                          {&sides.sum, 16, true},
                          {&sides.columns, 4, true}};
  for (const Role role : {X, Y, D}) {
    turns.push_back({&sides.loops_of[role], 2 * per_line, 8 * sides.bytes[role] >= all_bytes});
  }
  grow(sides.lanes(), per_vector);
  if (follows_largest) {
    grow(sides.lanes(), 3 * per_vector);
    grow(sides.rows, 8);
    const auto largest = std::ranges::max_element(sides.bytes) - sides.bytes.begin();
    turns = {{&sides.loops_of[largest], 2 * per_line, true}};
  }
  for (Index scale = 1; real(scale) <= std::min(machine.l2_bytes / 64, all_bytes / 16);
       scale *= 2) {
    for (auto& [order, count, open] : turns) open = open && grow(*order, count * scale);
  }
  limit_ragged_loops(nest, block);
  return block;
}

/// Adds the ways to place the tensors that can pay off with these sides.
void add_candidates(std::vector<Candidate>& candidates, const Sides& sides, Role lead,
                    const Machine& machine) {
  const Nest& nest = sides.nest;
  const Order& lanes = sides.lanes();
  const auto in_place = [&](Role role) {
    const bool fits = lanes.empty() || !sides.has_lanes(role) ||
                      nest.loops[lanes[0]].stride[role] == size_of(nest.lane);
    return fits && nest.is_native(role) && !(role == D && nest.has_addend);
  };
  const bool large_result = machine.streams(sides.bytes[D], sides.all_bytes());
  const bool mirror_fits = lanes.empty() || !sides.has_lanes(D) || lanes[0] == sides.loops_of[D][0];
  Schedule schedule{.form = sides.form,
                    .swapped = nest.is_swapped,
                    .lead = lead,
                    .block = first_block(sides, machine, false)};
  const std::size_t plainest = candidates.size();
  for (const bool pack_x : {false, true}) {
    for (const bool pack_y : {false, true}) {
      if ((!pack_x && !in_place(X)) || (!pack_y && !in_place(Y))) continue;
      schedule.packs = {pack_x, pack_y};
      const auto add = [&](Stage stage) {
        schedule.stage = stage;
        candidates.push_back({&sides, schedule, candidates.size(), plainest});
      };
      if (in_place(D)) add(Stage::none);
      if (mirror_fits && (large_result || !in_place(D))) add(Stage::mirror);
      if (sides.has_lanes(D) && !lanes.empty()) add(Stage::tiled);
    }
  }
}

class Search {
 public:
  Search(const Nest& nest, const Machine& machine, double scratch_limit)
      : nests_{nest, nest.swapped()}, machine_(machine), scratch_limit_(scratch_limit) {
    for (const Nest& oriented : std::span(nests_).first(nest.is_map ? 1 : 2)) {
      add_form(oriented, Form::outer, {Y, D});
      add_form(oriented, Form::batched, {X, Y, D});
      add_form(oriented, Form::dot, {Y, X});
    }
    const auto other_strategy = [&](const Candidate& candidate) {
      return strategy_of(candidate.schedule) != machine.tuning.strategy;
    };
    if (!std::ranges::all_of(candidates_, other_strategy))
      std::erase_if(candidates_, other_strategy);
    if (machine.surroundings.effort < 1 && machine.tuning.strategy == Strategy::automatic) {
      shortlist();
    }
    for (Candidate& candidate : candidates_) {
      if (candidate.schedule.cycles > 0) continue;
      estimate(candidate.schedule, *candidate.sides, machine_, scratch_limit_);
    }
    sort();
  }

  /// Improves the blocks of the best candidates, first by single moves and then also by pairs.
  void refine() {
    const double estimates = budget(candidates_[0].schedule.cycles);
    for (const bool pairs : {false, true}) {
      estimates_left_ += estimates / 2;
      for (Candidate& candidate : candidates_) {
        if (estimates_left_ <= 0 && candidates_[0].schedule.scratch_bytes <= scratch_limit_) break;
        while (climb(candidate) || (pairs && (trade(candidate) || start_anew(candidate)))) {
        }
      }
      sort();
    }
  }

  Schedule result() {
    Candidate& chosen = candidates_[machine_.tuning.runner_up % candidates_.size()];
    if (chosen.schedule.scratch_bytes > scratch_limit_) return candidates_[0].schedule;
    Schedule& schedule = chosen.schedule;
    // A forced split needs enough blocks along the sum.
    for (const int l : chosen.sides->sum) {
      while (schedule.parts < machine_.tuning.sum_parts && schedule.block[l] > 1) {
        schedule.block[l] /= 2;
        limit_ragged_loops(chosen.sides->nest, schedule.block);
        estimate(schedule, *chosen.sides, machine_, scratch_limit_);
      }
    }
    return schedule;
  }

 private:
  void add_form(const Nest& nest, Form form, std::initializer_list<Role> leads) {
    const std::size_t first = sides_.size();
    for (const Role lead : leads) {
      const Sides sides(nest, form, lead);
      if (form != Form::outer && sides.lanes().empty()) return;
      // The forms that treat X and Y alike have the taller tiles, so X gets the longer side.
      const double excess = sides.bytes[X] - sides.bytes[Y];
      if (form != Form::outer && !nest.is_map && (nest.is_swapped ? excess <= 0 : excess < 0))
        return;
      if (std::any_of(sides_.begin() + static_cast<Index>(first), sides_.end(),
                      [&](const Sides& other) { return other.lanes() == sides.lanes(); })) {
        continue;
      }
      add_candidates(candidates_, sides_.emplace_back(sides), lead, machine_);
    }
  }

  /// Keeps the plainest candidate for each choice of sides, and the others only for the best
  /// choice.
  void shortlist() {
    const Candidate* best = nullptr;
    for (Candidate& candidate : candidates_) {
      if (candidate.number != candidate.plainest) continue;
      estimate(candidate.schedule, *candidate.sides, machine_, scratch_limit_);
      if (best == nullptr || rank(candidate.schedule) < rank(best->schedule)) best = &candidate;
    }
    if (best->schedule.scratch_bytes > scratch_limit_) return;
    const double affordable = budget(best->schedule.cycles);
    if (affordable >= 4 * real(std::ssize(candidates_))) return;
    const std::size_t favoured =
        affordable >= min_estimates_for_variants ? best->number : candidates_.size();
    std::erase_if(candidates_, [&](const Candidate& candidate) {
      return candidate.number != candidate.plainest && candidate.plainest != favoured;
    });
  }

  /// The estimates that a step of so many cycles is worth.
  double budget(double cycles) const {
    const double effort = machine_.surroundings.effort;
    const double each =
        cycles_per_estimate + (cycles_per_estimated_loop * real(std::ssize(nests_[0].loops)));
    const double eager = std::min(eager_estimates, std::floor(cycles / cycles_per_eager_estimate));
    return std::floor(std::clamp(effort * effort * cycles / each, effort * eager, max_estimates));
  }

  double rank(const Schedule& schedule) const { return rank_of(schedule, scratch_limit_); }

  void sort() {
    std::ranges::sort(candidates_, {}, [&](const Candidate& candidate) {
      return std::pair(rank(candidate.schedule), candidate.number);
    });
  }

  Index scaled(const Candidate& candidate, std::size_t l, double factor) const {
    const Nest& nest = candidate.sides->nest;
    const Index now = candidate.schedule.block[l];
    const auto wanted = static_cast<Index>(std::max(1.0, (real(now) * factor) + 0.25));
    const Index fitted = fit_extent(nest.loops[l].extent, wanted, size_of(nest.lane));
    return fitted == now ? std::min(wanted, nest.loops[l].extent) : fitted;
  }

  double most_block_bytes(const Sides& sides) const {
    const bool reuses = !sides.rows.empty() && !sides.columns.empty();
    return machine_.l2_bytes * (reuses ? rate::largest_block : largest_passing_block);
  }

  /// Takes the block if it is better.
  bool attempt(Candidate& candidate, const PerLoop& block) {
    const bool fits = candidate.schedule.scratch_bytes <= scratch_limit_;
    if ((estimates_left_ <= 0 && fits) || block == candidate.schedule.block ||
        block_bytes(*candidate.sides, block) > most_block_bytes(*candidate.sides) ||
        ragged_loops(candidate.sides->nest, block).size() > max_ragged_loops) {
      return false;
    }
    --estimates_left_;
    Schedule trial = candidate.schedule;
    trial.block = block;
    estimate(trial, *candidate.sides, machine_, scratch_limit_);
    if (rank(trial) >= (fits ? min_gain : 1) * rank(candidate.schedule)) return false;
    candidate.schedule = trial;
    return true;
  }

  /// Scales each loop of the block for as long as that helps.
  bool climb(Candidate& candidate) {
    bool improved = false;
    for (std::size_t l = 0; l < candidate.schedule.block.size(); ++l) {
      for (const double factor : {2.0, 0.5}) {
        bool moved = false;
        for (PerLoop block = candidate.schedule.block;; moved = true) {
          block[l] = scaled(candidate, l, factor);
          if (!attempt(candidate, block)) break;
        }
        improved = improved || moved;
        if (moved) break;
      }
    }
    return improved;
  }

  /// Grows one loop at the cost of another, or scales one by a finer step, or by a leap over a
  /// ridge.
  bool trade(Candidate& candidate) {
    bool improved = false;
    const std::size_t loops = candidate.schedule.block.size();
    for (std::size_t grown = 0; grown < loops; ++grown) {
      for (const double factor : {1.33, 0.75, 8.0, 0.125}) {
        PerLoop block = candidate.schedule.block;
        block[grown] = scaled(candidate, grown, factor);
        improved = attempt(candidate, block) || improved;
      }
      for (std::size_t shrunk = 0; shrunk < loops; ++shrunk) {
        PerLoop block = candidate.schedule.block;
        if (shrunk == grown || block[shrunk] == 1) continue;
        if (block[grown] == candidate.sides->nest.loops[grown].extent) break;
        block[grown] = scaled(candidate, grown, 2);
        block[shrunk] = scaled(candidate, shrunk, 0.5);
        improved = attempt(candidate, block) || improved;
      }
    }
    return improved;
  }

  /// Climbs once from another start, and takes the outcome if it is better.
  bool start_anew(Candidate& candidate) {
    if (estimates_left_ <= 0 || std::exchange(candidate.has_started_anew, true)) return false;
    Candidate other = candidate;
    other.schedule.block = first_block(*other.sides, machine_, true);
    if (other.schedule.block == first_block(*other.sides, machine_, false)) return false;
    estimate(other.schedule, *other.sides, machine_, scratch_limit_);
    while (climb(other)) {
    }
    if (rank(other.schedule) >= rank(candidate.schedule)) return false;
    candidate = other;
    return true;
  }

  std::array<Nest, 2> nests_;
  const Machine& machine_;
  double scratch_limit_;
  std::deque<Sides> sides_;
  std::vector<Candidate> candidates_;
  double estimates_left_ = 0;
};

}  // namespace

Schedule find_schedule(const Nest& nest, const Machine& machine, double scratch_limit) {
  Search search(nest, machine, scratch_limit);
  search.refine();
  return search.result();
}

}  // namespace ricci::cpu
