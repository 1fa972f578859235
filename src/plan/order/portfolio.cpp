#include "plan/order/portfolio.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/rounding.hpp"
#include "core/threads.hpp"
#include "plan/order/greedy_order.hpp"
#include "plan/order/subset_search.hpp"

namespace ricci {
namespace {

/// Networks of up to this many tensors are solved exactly at once.
constexpr int instant_tensors = 9;

/// Less work than this does not pay for waking threads.
constexpr double least_shared_work = 1e6;

/// The work of building a tree, for each label of each tensor. The population grows with the
/// root of the work, in these units, so that more work brings both more trees and longer annealing.
constexpr double building_work_per_pin = 2.5e3;
constexpr double largest_population = 256;

/// Late rounds anneal the best trees several times each, rather than ever longer.
constexpr int most_jobs_ratio = 8;

/// The first trees of a search come from these methods in turn, the quickest first.
constexpr Method founding_methods[] = {Method::elimination, Method::sweep, Method::dissection,
                                       Method::greedy, Method::dissection};

/// Annealing begins between these. A warm start can change the shape of the whole tree, but needs
/// much work, and undoes what is good in a network of many hyperedges.
constexpr double warmest_start = 1.7;
constexpr double coldest_start = 18;

struct Outcome {
  std::optional<Candidate> candidate;
  double work = 0;
};

}  // namespace

Portfolio::Portfolio(const Network& network, std::optional<Merges> known, Budget& budget,
                     std::uint64_t seed, Meter& meter)
    : breeder_(network), budget_(budget), dice_(seed) {
  std::optional<Tree> tree;
  if (std::ssize(network.inputs) <= instant_tensors) tree = best_of_all_trees(network, meter);
  proven_ = tree.has_value();
  if (!tree) tree = known ? Tree(network, *known) : greedy_order(network, {}, meter);
  population_.push_back({tree->merges(), {score_of(*tree)}});
}

void Portfolio::limit(double room, Meter& meter) {
  breeder_.room = room;
  population_.resize(1);
  Candidate& only = population_.front();
  only.rating = rate(Tree(network(), only.merges), room, {}, meter);
  proven_ = proven_ && only.rating.cuts.empty();
}

double Portfolio::run_round(const std::vector<Job>& jobs, double work) {
  const int team = budget_.threads();
  const int workers = work < least_shared_work ? 1 : std::min(team, static_cast<int>(jobs.size()));
  const double allowance = work / static_cast<double>(jobs.size());
  const double end = budget_.is_timed() ? budget_.elapsed() + (work / team) : 0;
  std::vector<Outcome> outcomes(jobs.size());
  const auto work_on = [&](ChunkPool::Hand& hand) {
    while (const std::optional<Index> index = hand.next()) {
      // A timed round keeps its end even if it is granted fewer threads.
      const double left = budget_.is_timed() ? end - budget_.elapsed() : allowance;
      if (left < allowance / 4) continue;
      Outcome& outcome = outcomes[*index];
      Meter meter(budget_, std::min(allowance, left), hand.worker() == 0);
      outcome.candidate = breeder_.breed(jobs[*index], meter);
      outcome.work = meter.spent();
    }
  };
  parallel_for(std::ssize(jobs), workers, team, budget_.context(), budget_.progress(), work_on);
  budget_.check();

  double spent = 0;
  std::vector<Candidate> founded;
  founded.reserve(jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    auto& [candidate, job_work] = outcomes[i];
    spent += job_work;
    if (!candidate) continue;
    if (candidate->rating.score < best().rating.score && !budget_.reserve_for(candidate->work))
      continue;
    if (jobs[i].parent == nullptr) {
      founded.push_back(std::move(*candidate));
    } else if (candidate->rating.score < jobs[i].parent->rating.score) {
      population_[jobs[i].parent - population_.data()] = std::move(*candidate);
    }
  }
  std::ranges::move(founded, std::back_inserter(population_));
  std::ranges::sort(population_, {}, [](const Candidate& candidate) {
    return std::pair(candidate.rating.score.log2_largest, candidate.rating.score.log2_cost);
  });
  return spent;
}

// Successive halving: each round has the same work, for half as many trees.
double Portfolio::run(double work) {
  const double start = budget_.is_timed() ? budget_.elapsed() : 0;
  // Counted work is divided in the same way for any number of threads.
  const int team = budget_.is_timed() ? budget_.threads() : 2;
  const auto whole_teams = [&](int jobs) { return static_cast<int>(round_up(jobs, team)); };
  const double units = work / (building_work_per_pin * breeder_.graph().labels.items());
  const int founders =
      whole_teams(static_cast<int>(std::clamp(std::sqrt(units), 2.0, largest_population)));
  const auto rounds = static_cast<int>(std::bit_width(static_cast<unsigned>(founders - 1)));
  double spent = 0;
  for (int round = 0; round < rounds && spent < work; ++round) {
    const int survivors = std::max(1, founders >> round);
    if (round > 0 && std::ssize(population_) > survivors) population_.resize(survivors);
    std::vector<Job> jobs(whole_teams(std::max(survivors, founders / most_jobs_ratio)));
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      Job& job = jobs[i];
      job.seed = dice_.bits();
      job.coldness = warmest_start * std::pow(coldest_start / warmest_start, dice_.between(0, 1));
      if (round > 0 || i == 0) {
        job.parent = &population_[i % population_.size()];
      } else {
        job.method = founding_methods[founded_ % std::size(founding_methods)];
        job.plain = founded_++ < 3;
      }
    }
    spent += run_round(jobs, (work - spent) / (rounds - round));
    if (!budget_.is_timed()) continue;
    spent = (budget_.elapsed() - start) * team;
    work = std::min(work, spent + (budget_.left() * team));
  }
  return spent;
}

}  // namespace ricci
