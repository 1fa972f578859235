#pragma once

#include "cpu/machine.hpp"
#include "cpu/schedule.hpp"

namespace ricci::cpu {

/// Estimates a schedule's time and scratch, and makes the choices that follow from its blocks: the
/// sweep, the parts of the sum, the workers and the prefetches. It prefers those that need no more
/// than `scratch_limit`.
void estimate(Schedule& schedule, const Sides& sides, const Machine& machine, double scratch_limit);

/// The estimated time of a schedule whose every choice is made, for fitting the model to timings.
double cycles_of(const Schedule& schedule, const Sides& sides, const Machine& machine);

/// The estimated time, raised so that every schedule within the limit beats every other.
double rank_of(const Schedule& schedule, double scratch_limit);

}  // namespace ricci::cpu
