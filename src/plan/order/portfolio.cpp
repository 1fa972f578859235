#include "plan/order/portfolio.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

#include "core/threads.hpp"
#include "plan/order/greedy_order.hpp"
#include "plan/order/subset_search.hpp"

namespace ricci {
namespace {

/// Networks of up to this many tensors are solved exactly at once.
constexpr int instant_tensors = 9;

/// Less work than this does not pay for waking threads.
constexpr double least_shared_work = 1e6;

int thread_count(const Context& context) {
  return context.threads > 0 ? context.threads : num_threads();
}

}  // namespace

Portfolio::Portfolio(const Network& network, Budget& budget, std::uint64_t seed, Meter& meter)
    : breeder_(network), budget_(budget), dice_(seed) {
  std::optional<Tree> tree;
  if (std::ssize(network.inputs) <= instant_tensors) tree = best_of_all_trees(network, meter);
  proven_ = tree.has_value();
  if (!tree) tree = greedy_order(network, {}, meter);
  population_.push_back({tree->merges(), {score_of(*tree)}});
}

void Portfolio::limit(double room, Meter& meter) {
  breeder_.room = room;
  population_.resize(1);
  Candidate& only = population_.front();
  only.rating = rate(Tree(network(), only.merges), room, {}, meter);
  proven_ = proven_ && only.rating.cuts.empty();
}

double Portfolio::run_round(std::vector<Job> jobs, double work) {
  const int team = thread_count(budget_.context());
  const int workers = work < least_shared_work ? 1 : std::min(team, static_cast<int>(jobs.size()));
  const double allowance = work / static_cast<double>(jobs.size());
  const double end = budget_.is_timed() ? budget_.elapsed() + (work / team) : 0;
  struct Outcome {
    std::optional<Candidate> candidate;
    double work = 0;
    std::exception_ptr failure;
  };
  std::vector<Outcome> outcomes(jobs.size());
  for (Job& job : jobs) job.seed = dice_.bits();
  parallel_for(std::ssize(jobs), workers, team, budget_.context(), budget_.progress(),
               [&](ChunkPool::Hand& hand) {
                 while (const std::optional<Index> index = hand.next()) {
                   const double left = budget_.is_timed() ? end - budget_.elapsed() : allowance;
                   if (left < allowance / 4) continue;
                   Outcome& outcome = outcomes[*index];
                   Meter meter(budget_, std::min(allowance, left), hand.worker() == 0);
                   try {
                     outcome.candidate = breeder_.breed(jobs[*index], meter);
                   } catch (...) {
                     outcome.failure = std::current_exception();
                   }
                   outcome.work = meter.spent();
                 }
               });
  budget_.check();

  double spent = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Outcome& outcome = outcomes[i];
    if (outcome.failure) std::rethrow_exception(outcome.failure);
    spent += outcome.work;
    if (!outcome.candidate) continue;
    if (jobs[i].parent == nullptr) continue;
    Candidate& parent = population_[jobs[i].parent - population_.data()];
    if (outcome.candidate->rating.score < parent.rating.score)
      parent = std::move(*outcome.candidate);
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].parent == nullptr && outcomes[i].candidate)
      population_.push_back(std::move(*outcomes[i].candidate));
  }
  std::ranges::sort(population_, {}, [](const Candidate& c) {
    return std::pair(c.rating.score.log2_largest, c.rating.score.log2_cost);
  });
  return spent;
}

double Portfolio::run(double work) {
  const int team = thread_count(budget_.context());
  const double start = budget_.is_timed() ? budget_.elapsed() : 0;
  double spent = 0;
  const double unit = 4000 * breeder_.graph().labels.items();
  int count = static_cast<int>(std::clamp(std::sqrt(work / unit), 2.0, 64.0));
  count += count % 2;
  const int rounds = std::bit_width(static_cast<unsigned>(count - 1));
  for (int round = 0; round < rounds; ++round) {
    std::vector<Job> jobs;
    for (int i = 0; i < count; ++i) {
      if (round == 0) {
        constexpr Method methods[] = {Method::elimination, Method::dissection, Method::greedy};
        Method method = methods[founded_ % 3];
        if (method == Method::dissection && work < 2 * unit) method = Method::elimination;
        jobs.push_back({nullptr, method, founded_ < 2, 3});
        ++founded_;
      } else {
        const Candidate& parent = population_[i % population_.size()];
        jobs.push_back({&parent, parent.method, false, 4});
      }
    }
    spent += run_round(std::move(jobs), (work - spent) / (rounds - round));
    if (budget_.is_timed()) spent = (budget_.elapsed() - start) * team;
    count = std::max(2, count / 4 * 2);
  }
  return spent;
}

}  // namespace ricci
