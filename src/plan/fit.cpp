#include "plan/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <ricci/core/error.hpp>

#include "core/memory.hpp"
#include "core/rounding.hpp"
#include "plan/lower.hpp"

namespace ricci {
namespace {

// A contraction of two operands has no other workspace than this and its scratch.
constexpr std::size_t max_reduction_budget = 20 * mebibyte;

/// Slicing leaves one part in this many of the room to scratch, and one to pre-reductions.
constexpr std::size_t side_share = 8;
/// A lack of scratch that slows a program by more than this is worth trying cuts for.
constexpr double tolerable_slowdown = 1.15;
/// Cuts that multiply the flops by more than this seldom win it back in the caches.
constexpr double most_overhead_for_caches = 1.25;
/// How often the cuts are chosen anew, because gaps in the arena or scratch took more than planned.
constexpr int slicing_attempts = 6;

/// Slicing that nobody asked for may not cost more than this many multiply-adds, about a day of a
/// desktop's time, nor add more than about an hour.
constexpr double max_log2_cost = 52;
constexpr double max_log2_added_cost = 47.5;

/// Steps that take longer than this on average keep all threads busy by themselves.
constexpr double long_step_seconds = 1e-3;
/// A run of a single slice uses one lane, so lanes must promise to be this much faster.
constexpr double least_gain_of_lanes = 1.05;

constexpr double no_bound = std::numeric_limits<double>::infinity();

bool is_hopeless(const Slicing& slicing) {
  const double added = slicing.log2_cost + std::log2(1 - std::exp2(-slicing.log2_overhead));
  return slicing.log2_cost > max_log2_cost || added > max_log2_added_cost;
}

bool has_short_steps(const Program& program) {
  const SliceLoop& loop = program.loop();
  double runs = 0;
  for (const Stage& stage : program.stages()) {
    runs += stage.pieces * loop.runs(stage.section, {0, loop.pieces.count()});
  }
  return program.seconds() < runs * long_step_seconds;
}

/// Whether what is dealt to the lanes occupies them for four fifths of the time.
bool keeps_busy(const Problem& problem, const Slicing& slicing, Lanes lanes) {
  double units = 1;
  for (const auto [label, length] : slicing.cuts) {
    if (problem.output.has(label) == lanes.split_sums) continue;
    units *= static_cast<double>(divide_up(problem.extents[label], length));
  }
  return 5 * units >= 4 * std::ceil(units / lanes.count) * lanes.count;
}

bool has_own_sums(const Problem& problem) {
  std::vector<int> holders(problem.extents.size());
  for (const Strided& input : problem.inputs) {
    for (const Mode& mode : input.modes) ++holders[mode.label];
  }
  for (const Mode& mode : problem.output.modes) holders[mode.label] = 0;
  return std::ranges::count(holders, 1) > 0;
}

}  // namespace

Fitter::Fitter(const Problem& problem, bool sliceable, Demand demand, const Backend& backend,
               const Context& context, Progress& progress, Shortfall& shortfall)
    : problem_(problem),
      sliceable_(sliceable && !problem.empty),
      demand_(std::move(demand)),
      backend_(backend),
      context_(context),
      progress_(progress),
      shortfall_(shortfall) {}

SliceGoal Fitter::goal(double bytes) const {
  const auto element = static_cast<double>(size_of(problem_.partial()));
  return {.room = bytes / element,
          .given = demand_.cuts,
          .min_slices = demand_.min_slices,
          .max_log2_slices = SliceLoop::max_depth,
          .max_uneven_cuts = demand_.max_uneven_cuts,
          .granule = static_cast<double>(Allocator::alignment) / element,
          .summation = summation_of(problem_)};
}

double Fitter::log2_bytes(double log2_elements) const {
  return log2_elements + std::log2(static_cast<double>(size_of(problem_.partial())));
}

std::size_t Fitter::reduction_share(std::size_t room) const {
  return has_own_sums(problem_) ? std::min(max_reduction_budget, room / side_share) : 0;
}

double Fitter::elements_in(std::size_t room) const {
  const std::size_t aside =
      std::min(backend_.most_scratch(), room / side_share) + problem_.temporary_bytes;
  return static_cast<double>(left_of(room, aside)) /
         static_cast<double>(size_of(problem_.partial()));
}

bool Fitter::surely_fits(const Tree& tree, std::size_t room) const {
  double elements = 0;
  for (int node = tree.leaves(); node < tree.nodes() - 1; ++node) elements += tree.size(node);
  return elements * static_cast<double>(size_of(problem_.partial())) <= static_cast<double>(room);
}

std::optional<Fitted> Fitter::build(const Tree& tree, const Slicing& slicing, Shares shares,
                                    std::size_t arena_room, std::size_t room) {
  const auto lanes = static_cast<std::size_t>(shares.lanes.count);
  const std::unique_ptr<const Backend> alone = lanes > 1 ? backend_.for_one_thread() : nullptr;
  Schedule schedule =
      lower(problem_, tree, slicing, shares.lanes, alone ? *alone : backend_, shares.reductions);
  const Arena arena = pack_arena(schedule.buffers);
  needed_ = (arena.bytes * lanes) + (room - arena_room);
  if (arena.bytes * lanes > arena_room) return {};
  const std::size_t spare = left_of(room / lanes, arena.bytes + Allocator::alignment);
  const std::size_t scratch =
      std::min({backend_.most_scratch() / lanes, shares.scratch ? spare : unlimited,
                shares.scratch.value_or(unlimited)});
  Program program(std::move(schedule), arena, backend_, scratch, context_, progress_);
  needed_ = program.workspace_bytes();
  seconds_ = program.seconds();
  if (needed_ > room) return {};
  return Fitted{std::move(program), std::exp2(slicing.log2_overhead)};
}

std::optional<Fitted> Fitter::squeeze(const Tree& tree, const Slicing& slicing, std::size_t room) {
  const std::size_t half = std::min(max_reduction_budget, room / 2);
  for (const Shares shares : {Shares{half, unlimited}, Shares{0, unlimited}, Shares{0, 0}}) {
    if (auto fitted = build(tree, slicing, shares, room, room)) return fitted;
    if (needed_ > room + half && shares.reductions > 0 && tree.leaves() > 2) break;
  }
  return {};
}

std::optional<Fitted> Fitter::slice(const Tree& tree, SliceGoal wanted, std::size_t room,
                                    Lanes lanes) {
  const std::size_t lane_room = room / lanes.count;
  wanted.summation = summation_of(problem_, lanes);
  const auto element = static_cast<double>(size_of(problem_.partial()));
  const std::size_t scratch_share =
      std::min(backend_.most_scratch(), room / side_share) / lanes.count;
  for (const bool generous : {true, false}) {
    const std::size_t reductions = generous ? reduction_share(lane_room) : 0;
    const std::size_t scratch = generous ? scratch_share : 0;
    auto bytes = static_cast<double>(
        left_of(lane_room, scratch + reductions + problem_.temporary_bytes + Allocator::alignment));
    for (int attempt = 0; attempt < slicing_attempts && bytes >= 0; ++attempt) {
      wanted.room = bytes / element;
      Slicing slicing = slice_tree(tree, wanted, &progress_);
      if (!slicing.fits) {
        // No share of the room makes up for a factor of two.
        if (slicing.log2_peak > std::log2(wanted.room) + 1) return {};
        break;
      }
      if (!demand_.at_any_cost && !slicing.cuts.empty() && is_hopeless(slicing)) {
        shortfall_.hopeless = std::move(slicing);
        return {};
      }
      if (!keeps_busy(problem_, slicing, lanes)) return {};
      const std::size_t arena_room = room - (scratch / 2 * lanes.count);
      if (auto fitted = build(tree, slicing, {reductions, unlimited, lanes}, arena_room, room)) {
        return fitted;
      }
      const double held = std::exp2(log2_bytes(slicing.log2_peak));
      bytes = held - std::max(static_cast<double>(left_of(needed_, room)) / lanes.count, held / 16);
    }
  }
  return {};
}

std::optional<Fitted> Fitter::fit_in_one_lane(const Tree& tree, const LabelSet& advice,
                                              std::size_t room) {
  const bool asked = sliceable_ && (!demand_.cuts.empty() || demand_.min_slices > 1);
  const bool plain = !sliceable_ || (!asked && surely_fits(tree, room));
  const Slicing least_cut = plain ? Slicing() : slice_tree(tree, goal(no_bound), &progress_);
  if (least_cut.log2_slices > SliceLoop::max_depth) {
    throw Error(fmt::format("the cuts make 2^{:.1f} slices, but the most is 2^{}",
                            least_cut.log2_slices, SliceLoop::max_depth));
  }
  if (!plain) shortfall_.log2_unsliced_bytes = log2_bytes(least_cut.log2_peak);

  // The program with the most scratch does not depend on the room. So a limit is enough if the plan
  // without one keeps it.
  std::optional<Fitted> best;
  if (plain || log2_bytes(least_cut.log2_peak) <= std::log2(static_cast<double>(room) + 1)) {
    seconds_ = 0;
    best = build(tree, least_cut, {max_reduction_budget, std::nullopt}, room, room);
    if (best) return best;
    const double fastest = seconds_;
    shortfall_.log2_unsliced_bytes = std::log2(static_cast<double>(needed_));
    best = squeeze(tree, least_cut, room);
    const bool settled = asked || demand_.keeps_cuts;
    if (best && (settled || best->program.seconds() <= tolerable_slowdown * fastest)) return best;
  }
  if (!sliceable_ || (tree.leaves() <= 2 && !asked)) return best;

  SliceGoal wanted = goal(no_bound);
  if (!demand_.cuts.empty()) {
    // Hoisting less may do without further cuts.
    SliceGoal no_more = wanted;
    no_more.max_log2_slices = least_cut.log2_slices;
    if (auto fitted = slice(tree, std::move(no_more), room)) return fitted;
  }
  wanted.advice = advice;
  std::optional<Fitted> sliced = slice(tree, std::move(wanted), room);
  const bool faster = sliced && (!best || sliced->program.seconds() < best->program.seconds());
  return faster ? std::move(sliced) : std::move(best);
}

std::optional<Fitted> Fitter::fit_in_lanes(const Tree& tree, const SliceLoop& loop,
                                           std::size_t room) {
  SliceGoal wanted = goal(no_bound);
  if (demand_.cuts.empty() && demand_.min_slices == 1) {
    for (const Pieces::Cut& cut : loop.pieces.cuts()) {
      if (cut.length == 1) wanted.advice.push_back(cut.label);
    }
  } else {
    // The caller's slices stay as they are.
    wanted.given.clear();
    for (const Pieces::Cut& cut : loop.pieces.cuts())
      wanted.given.push_back({cut.label, cut.length});
    wanted.max_log2_slices = std::log2(static_cast<double>(loop.pieces.count()));
  }
  for (const bool split_sums : {false, true}) {
    if (auto fitted = slice(tree, wanted, room, {backend_.threads(), split_sums})) return fitted;
  }
  return {};
}

std::optional<Fitted> Fitter::fit(const Tree& tree, const LabelSet& advice, std::size_t room) {
  std::optional<Fitted> shared = fit_in_one_lane(tree, advice, room);
  if (!shared || backend_.threads() == 1 || shared->program.loop().depth() == 0 ||
      !has_short_steps(shared->program)) {
    return shared;
  }
  const SliceLoop loop = shared->program.loop();
  const double seconds = shared->program.seconds();
  // Two sets of large tables at once would take more than the run, so it is made again if it wins.
  if (shared->program.footprint() > room / side_share) shared.reset();
  if (std::optional<Fitted> dealt = fit_in_lanes(tree, loop, room);
      dealt && dealt->program.seconds() * least_gain_of_lanes < seconds) {
    return dealt;
  }
  return shared ? std::move(shared) : fit_in_one_lane(tree, advice, room);
}

std::optional<Fitted> Fitter::fit_in_caches(const Tree& tree, const Program& rival) {
  const std::size_t room = backend_.cached_bytes();
  if (!sliceable_ || rival.arena_bytes() < 2 * room) return {};
  SliceGoal wanted = goal(no_bound);
  wanted.room = elements_in(room);
  wanted.thorough = false;
  const Slicing slicing = slice_tree(tree, wanted, &progress_);
  if (!slicing.fits || std::exp2(slicing.log2_overhead) > most_overhead_for_caches) return {};
  std::optional<Fitted> cached = fit(tree, {}, room);
  if (!cached || cached->program.seconds() >= rival.seconds()) return {};
  return cached;
}

std::optional<Fitted> Fitter::leanest(const Tree& tree) {
  Slicing slicing;
  if (sliceable_) {
    SliceGoal wanted = goal(0);
    wanted.max_uneven_cuts = SliceGoal::usual_uneven_cuts;
    wanted.thorough = false;
    slicing = slice_tree(tree, wanted, &progress_);
    shortfall_.log2_sliced_bytes = log2_bytes(slicing.log2_peak);
    if (shortfall_.log2_sliced_bytes > std::log2(static_cast<double>(backend_.memory_bytes())))
      return {};
  }
  return build(tree, slicing, {0, 0}, unlimited, unlimited);
}

}  // namespace ricci
