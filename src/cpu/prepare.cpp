#include "cpu/prepare.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/contract.hpp"
#include "cpu/rounding.hpp"
#include "cpu/search.hpp"
#include "cpu/split_sum.hpp"
#include "cpu/tiny.hpp"

namespace ricci::cpu {
namespace {

/// No vector schedule is faster than this, so a cheaper tiny step needs no search.
constexpr double min_schedule_cycles = 350;
/// What a price assumes of the scratch that the planner will allow.
constexpr double usual_scratch_bytes = 32 << 20;
/// A step is priced a dozen times for each time that it is prepared.
constexpr double price_effort = 0.07;

}  // namespace

double price_nest(const Nest& nest, const Machine& machine) {
  const double tiny = tiny_cycles(nest);
  if (tiny <= min_schedule_cycles) return tiny;
  Machine hurried = machine;
  hurried.surroundings.effort *= price_effort;
  return std::min(tiny, find_schedule(nest, hurried, usual_scratch_bytes).cycles);
}

std::unique_ptr<const PreparedStep> prepare_nest(const Nest& nest, const Machine& machine,
                                                 double scratch_limit) {
  const Strategy forced = machine.tuning.strategy;
  const double tiny = tiny_cycles(nest);
  const bool free = forced == Strategy::automatic && machine.tuning.sum_parts == 0;
  if (forced == Strategy::tiny ? std::isfinite(tiny) : free && tiny <= min_schedule_cycles) {
    return prepare_tiny(nest);
  }
  const Schedule schedule = find_schedule(nest, machine, scratch_limit);
  if ((free && tiny <= schedule.cycles) ||
      (std::isfinite(tiny) && schedule.scratch_bytes > scratch_limit)) {
    return prepare_tiny(nest);
  }
  return prepare_schedule(nest, schedule, machine, scratch_limit);
}

std::unique_ptr<const PreparedStep> prepare_schedule(const Nest& nest, const Schedule& schedule,
                                                     const Machine& machine, double scratch_limit) {
  const Nest oriented = schedule.swapped ? nest.swapped() : nest;
  if (schedule.parts == 1) return prepare_contract(oriented, schedule, machine, 0);

  const SplitSum split(oriented, schedule.parts);
  Machine unforced = machine;
  unforced.tuning = {};
  const double left = scratch_limit - real(split.parts * split.part_stride);
  return prepare_split_sum(split,
                           prepare_contract(split.partial, schedule, machine, split.part_stride),
                           prepare_nest(split.combine, unforced, left));
}

}  // namespace ricci::cpu
