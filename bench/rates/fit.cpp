// Fits the constants of the CPU cost model to this machine.
//
//   ricci_rates time FIRST_SEED COUNT SEED_STEP > trials.txt
//   ricci_rates fit < trials.txt
//
// Every sixth seed, from 2, is a heavy product.

#include <algorithm>
#include <cmath>
#include <deque>
#include <iostream>
#include <string>
#include <string_view>

#include "cpu/cost.hpp"
#include "registry.hpp"
#include "trials.hpp"

namespace ricci::bench {
namespace {

class Sample {
 public:
  explicit Sample(Trial trial)
      : trial_(std::move(trial)), nest_(random_step(trial_.seed)), swapped_(nest_.swapped()) {
    for (const cpu::Schedule& schedule : trial_.schedules) {
      sides_.emplace_back(schedule.swapped ? swapped_ : nest_, schedule.form, schedule.lead);
    }
  }

  /// Long products are timed precisely and differ little between schedules, so they count more.
  double weight() const { return std::ranges::min(trial_.seconds) > 0.01 ? 6 : 1; }

  struct Score {
    /// Mostly of the differences between the schedules, which is all that a choice depends on.
    double loss;
    /// The logarithm of the chosen schedule's time over the best one's.
    double regret;
  };

  Score score() const {
    const cpu::Machine machine({}, trial_.threads);
    const std::vector<double>& seconds = trial_.seconds;
    const double best = std::ranges::min(seconds);
    std::vector<double> estimates;
    double offset = 0;
    for (std::size_t i = 0; i < seconds.size(); ++i) {
      estimates.push_back(cycles_of(trial_.schedules[i], sides_[i], machine) *
                          cpu::seconds_per_cycle);
      offset += std::log(estimates[i] / seconds[i]) / static_cast<double>(seconds.size());
    }
    // Errors count by their size rather than its square, since some timings are disturbed.
    const auto size = [](double error) { return std::hypot(error, 0.05); };
    const double least = std::ranges::min(estimates);
    double loss = 0.15 * size(offset);
    double likelihood = 0;
    double expected_regret = 0;
    for (std::size_t i = 0; i < seconds.size(); ++i) {
      loss +=
          size(std::log(estimates[i] / seconds[i]) - offset) / static_cast<double>(seconds.size());
      const double odds = std::pow(least / estimates[i], 20);
      likelihood += odds;
      expected_regret += odds * std::min(2.0, (seconds[i] / best) - 1);
    }
    const double chosen = seconds[std::ranges::min_element(estimates) - estimates.begin()];
    return {loss + (expected_regret / likelihood), std::log(chosen / best)};
  }

 private:
  Trial trial_;
  cpu::Nest nest_;
  cpu::Nest swapped_;
  std::vector<cpu::Sides> sides_;
};

Sample::Score mean_score(const std::deque<Sample>& samples) {
  double weights = 0;
  for (const Sample& sample : samples) weights += sample.weight();
  Sample::Score mean{};
  for (const Sample& sample : samples) {
    const auto [loss, regret] = sample.score();
    mean.loss += loss * sample.weight() / weights;
    mean.regret += regret * sample.weight() / weights;
  }
  return mean;
}

/// Coordinate descent, with a pull towards the present values that holds those which matter little.
void fit(const std::deque<Sample>& samples) {
  constexpr double pull = 1e-4;
  std::vector<double> start;
  start.reserve(rates.size());
  for (const Rate& rate : rates) start.push_back(*rate.value);
  const auto loss = [&] {
    double total = mean_score(samples).loss;
    for (std::size_t i = 0; i < rates.size(); ++i) {
      if (start[i] > 0) total += pull * std::pow(std::log(*rates[i].value / start[i]), 2);
    }
    return total;
  };
  const auto report = [&] {
    const auto [mean_loss, regret] = mean_score(samples);
    std::cerr << "loss " << mean_loss << ", chosen over best " << std::exp(regret) << '\n';
  };
  report();
  double least = loss();
  for (const double step : {1.5, 1.3, 1.2, 1.1}) {
    for (const Rate& rate : rates) {
      const std::string_view name = rate.name;
      // The trials have already run with or without streaming.
      if (name == "streaming_share" || name == "l3_share" || name == "l3_over_l2") continue;
      const bool is_share = name.ends_with("_leak") || name.ends_with("_overlap");
      for (const double factor : {step, 1 / step}) {
        const double first = *rate.value;
        for (double kept = first;; kept = *rate.value) {
          *rate.value = is_share ? std::min(1.0, kept * factor) : kept * factor;
          if (name.ends_with("_factor")) *rate.value = std::max(1.0, *rate.value);
          const double now = loss();
          if (now >= least) *rate.value = kept;
          if (now >= least) break;
          least = now;
        }
        if (*rate.value != first) break;
      }
    }
    report();
  }
  std::cout.precision(2);
  for (const Rate& rate : rates) std::cout << rate.name << " = " << *rate.value << '\n';
}

}  // namespace
}  // namespace ricci::bench

int main(int argc, char** argv) {
  using ricci::bench::Trial;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() == 4 && arguments[0] == "time") {
    for (std::uint64_t i = 0; i < std::stoull(arguments[2]); ++i) {
      std::cout << ricci::bench::run_trial(
          std::stoull(arguments[1]) + (i * std::stoull(arguments[3])), ricci::num_threads());
    }
    return 0;
  }
  if (arguments.size() == 1 && arguments[0] == "fit") {
    std::deque<ricci::bench::Sample> samples;
    for (Trial trial; std::cin >> trial;) samples.emplace_back(trial);
    ricci::bench::fit(samples);
    return 0;
  }
  std::cerr
      << "usage: ricci_rates time FIRST_SEED COUNT SEED_STEP > FILE, then ricci_rates fit < FILE\n";
  return 2;
}
