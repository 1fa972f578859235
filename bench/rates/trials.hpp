#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "cpu/schedule.hpp"

namespace ricci::bench {

/// A contraction of contiguous tensors, drawn from a seed. Sizes run from some KiB to some hundred
/// MiB, and shapes from a matrix product to a dozen short axes.
Step random_step(std::uint64_t seed);

/// One step, timed under several schedules.
struct Trial {
  std::uint64_t seed = 0;
  int threads = 1;
  std::vector<cpu::Schedule> schedules;
  std::vector<double> seconds;
};

/// Times the schedules that the model likes best, and random changes to them.
Trial run_trial(std::uint64_t seed, int threads);

/// One line of text for each trial.
std::ostream& operator<<(std::ostream& stream, const Trial& trial);
std::istream& operator>>(std::istream& stream, Trial& trial);

}  // namespace ricci::bench
