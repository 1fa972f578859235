#include "plan/order/effort.hpp"

#include <algorithm>
#include <cmath>

namespace ricci {
namespace {

/// The multiply-adds of a nanosecond.
constexpr double cost_per_work = 32;

/// Any contraction may be searched for this share of its time, but only briefly.
constexpr double brief_share = 1.0 / 4;
constexpr double brief_yardsticks = 3;

/// A long one may be searched for longer. Annealing needs far more work to pay on a network of many
/// inputs, so there the share falls, with the fourth power of their number.
constexpr double greatest_share = 1.0 / 32;
constexpr double least_share = 0x1p-17;
constexpr double inputs_at_greatest_share = 128;
constexpr double most_automatic_work = 4e9;

/// Times the square of the pins, the work after which a search seldom finds more.
constexpr double settling_work = 2e3;

/// A contraction that costs 2^this takes a month. It only gets a probe, in case greedy searches
/// misjudge it badly.
constexpr double hopeless_log2_cost = 56;
constexpr double least_probing_work = 2e7;
constexpr double probing_yardsticks = 8;

}  // namespace

double Effort::run_time(double log2_cost) { return std::exp2(log2_cost) / cost_per_work; }

bool Effort::is_hopeless(double log2_cost) { return log2_cost >= hopeless_log2_cost; }

double Effort::brief() const { return std::max(least_brief_work, brief_yardsticks * yardstick); }

double Effort::worth(double log2_cost) const {
  const double run = run_time(log2_cost);
  if (!std::isfinite(run)) return 0;
  if (is_hopeless(log2_cost)) return std::max(least_probing_work, probing_yardsticks * yardstick);
  const double fall = std::pow(std::min(1.0, inputs_at_greatest_share / inputs), 4);
  const double share = std::max(least_share, greatest_share * fall);
  return std::max(std::min(brief_share * run, brief()),
                  std::min({share * run, settling_work * pins * pins, most_automatic_work}));
}

}  // namespace ricci
