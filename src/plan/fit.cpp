#include "plan/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <ricci/core/error.hpp>

#include "core/memory.hpp"
#include "plan/lower.hpp"

namespace ricci {
namespace {

// A contraction of two operands has no other workspace than these, which keeps it under 64 MiB.
constexpr std::size_t max_scratch = 40 * mebibyte;
constexpr std::size_t max_reduction_budget = 20 * mebibyte;

/// Slicing leaves one part in this many of the room to scratch, and one to pre-reductions.
constexpr std::size_t side_share = 8;
/// A lack of scratch that slows a program by more than this is worth trying cuts for.
constexpr double tolerable_slowdown = 1.15;
/// How often the cuts are chosen anew, because gaps in the arena or scratch took more than planned.
constexpr int slicing_attempts = 6;

/// Slicing that nobody asked for may not cost more than this many multiply-adds, about a day of a
/// desktop's time, nor add more than about an hour.
constexpr double max_log2_cost = 52;
constexpr double max_log2_added_cost = 47.5;

constexpr double no_bound = std::numeric_limits<double>::infinity();

bool is_hopeless(const Slicing& slicing) {
  const double added = slicing.log2_cost + std::log2(1 - std::exp2(-slicing.log2_overhead));
  return slicing.log2_cost > max_log2_cost || added > max_log2_added_cost;
}

bool has_own_sums(const Problem& problem) {
  std::vector<int> holders(problem.extents.size());
  for (const Strided& input : problem.inputs) {
    for (const Mode& mode : input.modes) ++holders[mode.label];
  }
  for (const Mode& mode : problem.output.modes) holders[mode.label] = 0;
  return std::ranges::count(holders, 1) > 0;
}

std::size_t less(std::size_t bytes, std::size_t taken) { return bytes - std::min(bytes, taken); }

}  // namespace

Fitter::Fitter(const Problem& problem, bool sliceable, Demand demand, const Backend& backend,
               Progress& progress, Shortfall& shortfall)
    : problem_(problem),
      sliceable_(sliceable && !problem.empty),
      demand_(std::move(demand)),
      backend_(backend),
      progress_(progress),
      shortfall_(shortfall) {}

SliceGoal Fitter::goal(double bytes) const {
  const auto element = static_cast<double>(size_of(problem_.partial()));
  return {.room = bytes / element,
          .given = demand_.cuts,
          .min_slices = demand_.min_slices,
          .max_log2_slices = SliceLoop::max_depth,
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
  const std::size_t aside = std::min(max_scratch, room / side_share) + problem_.temporary_bytes;
  return static_cast<double>(less(room, aside)) / static_cast<double>(size_of(problem_.partial()));
}

bool Fitter::surely_fits(const Tree& tree, std::size_t room) const {
  double elements = 0;
  for (int node = tree.leaves(); node < tree.nodes() - 1; ++node) elements += tree.size(node);
  return elements * static_cast<double>(size_of(problem_.partial())) <= static_cast<double>(room);
}

std::optional<Fitted> Fitter::build(const Tree& tree, const Slicing& slicing, Shares shares,
                                    std::size_t arena_room, std::size_t room) {
  Schedule schedule = lower(problem_, tree, slicing, backend_, shares.reductions);
  const Arena arena = pack_arena(schedule.buffers);
  needed_ = arena.bytes + (room - arena_room);
  if (arena.bytes > arena_room) return {};
  const std::size_t spare = less(room, arena.bytes + Allocator::alignment);
  const std::size_t scratch = std::min(
      {max_scratch, shares.scratch ? spare : unlimited, shares.scratch.value_or(unlimited)});
  Program program(std::move(schedule), arena, backend_, scratch, &progress_);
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

std::optional<Fitted> Fitter::slice(const Tree& tree, SliceGoal wanted, std::size_t room) {
  const auto element = static_cast<double>(size_of(problem_.partial()));
  const std::size_t scratch_share = std::min(max_scratch, room / side_share);
  for (const bool generous : {true, false}) {
    const std::size_t reductions = generous ? reduction_share(room) : 0;
    const std::size_t scratch = generous ? scratch_share : 0;
    auto bytes = static_cast<double>(
        less(room, scratch + reductions + problem_.temporary_bytes + Allocator::alignment));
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
      if (auto fitted = build(tree, slicing, {reductions, unlimited}, room - (scratch / 2), room)) {
        return fitted;
      }
      const double held = std::exp2(log2_bytes(slicing.log2_peak));
      bytes = held - std::max(static_cast<double>(less(needed_, room)), held / 16);
    }
  }
  return {};
}

std::optional<Fitted> Fitter::fit(const Tree& tree, const LabelSet& advice, std::size_t room) {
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
    best = squeeze(tree, least_cut, room);
    if (best && (asked || best->program.seconds() <= tolerable_slowdown * fastest)) return best;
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

std::optional<Fitted> Fitter::leanest(const Tree& tree) {
  Slicing slicing;
  if (sliceable_) {
    SliceGoal wanted = goal(0);
    wanted.thorough = false;
    slicing = slice_tree(tree, wanted, &progress_);
    shortfall_.log2_sliced_bytes = log2_bytes(slicing.log2_peak);
    if (shortfall_.log2_sliced_bytes > std::log2(static_cast<double>(physical_memory()))) return {};
  }
  return build(tree, slicing, {0, 0}, unlimited, unlimited);
}

}  // namespace ricci
