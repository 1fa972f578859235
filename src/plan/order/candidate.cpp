#include "plan/order/candidate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plan/order/annealing.hpp"
#include "plan/order/dissection.hpp"
#include "plan/order/elimination.hpp"
#include "plan/order/greedy_order.hpp"
#include "plan/order/subtrees.hpp"

namespace ricci {
namespace {

/// Where annealing ends: hardly a move that costs more is taken.
constexpr double final_coldness = 40;

/// With cuts, annealing stops to choose them anew: at most so often, and for a share of its work.
constexpr double most_stages = 64;
constexpr double stage_work_per_rating = 4;

/// The width of the subtrees that are solved exactly where annealing misjudges costs.
constexpr int content_width = 6;

}  // namespace

std::optional<Merges> Breeder::build(const Job& job, Dice& dice, Meter& meter) const {
  if (job.method == Method::dissection) {
    const DissectionStyle style{dice.between(0.15, 0.5), dice.between(0.05, 0.45),
                                dice.between(0, 0.95)};
    return nested_dissection(graph_, job.plain ? DissectionStyle{} : style, dice, meter);
  }
  if (job.method == Method::elimination) {
    const EliminationStyle style{dice.between(0, 1), dice.between(0, 1), dice.between(0, 0.3)};
    return elimination_order(graph_, job.plain ? EliminationStyle{} : style, dice, meter);
  }
  if (job.method == Method::sweep) {
    const EliminationStyle style{.noise = job.plain ? 0.3 : dice.between(0.01, 1),
                                 .sweep = job.plain ? 0.05 : std::exp2(dice.between(-7, -1))};
    return elimination_order(graph_, style, dice, meter);
  }
  const GreedyStyle style{std::exp2(dice.between(-2, 4)), dice.between(0, 1), dice.bits()};
  const auto tree =
      greedy_order_within(std::numeric_limits<double>::infinity(), network_, style, meter);
  return tree ? std::optional(tree->merges()) : std::nullopt;
}

Tree Breeder::annealed(const Tree& tree, const Job& job, Dice& dice, Meter& meter) const {
  const bool has_contents = !network_.is_plain();
  const double work =
      (meter.allowance() - meter.spent() - (2 * tree.work())) * (has_contents ? 0.5 : 1);
  Annealing how{job.coldness, final_coldness, work, graph_.bits};
  // Some jobs press the largest products down, and the others save work beneath the largest.
  if (network_.objective == Objective::size) {
    how.cap = score_of(tree).log2_largest - (job.parent == nullptr ? 4 : dice.below(3));
  }
  meter.spend(tree.work());
  Tree result(network_, anneal(tree, graph_, how, dice, meter));
  if (!has_contents) return result;
  if (score_of(tree) < score_of(result)) result = tree;
  return improve_subtrees(std::move(result), content_width, meter);
}

// The tree adapts to the cuts, and then the cuts to the tree. One cut is left out each time, so
// that the tree may learn to do without it.
Candidate Breeder::annealed_with_cuts(Tree tree, const Job& job, Dice& dice, Meter& meter) const {
  const double start = meter.spent();
  Rating rating =
      rate(tree, room, job.parent == nullptr ? LabelSet{} : job.parent->rating.sliced(), meter);
  Candidate best{tree.merges(), rating, tree.work()};
  const double work = meter.allowance() - start;
  const double stage =
      std::max(work / most_stages, stage_work_per_rating * (meter.spent() - start));
  // A merge holds its product and at least one tensor about as large.
  const double cap = std::log2(room) - dice.between(1, 1.7);
  const auto coldness_at = [&](double spent) {
    return job.coldness *
           std::pow(final_coldness / job.coldness, std::min(1.0, (spent - start) / work));
  };
  while (meter.allows(0)) {
    if (!rating.cuts.empty()) {
      rating.cuts.erase(rating.cuts.begin() + dice.below(rating.cuts.size()));
    }
    std::vector<double> bits = graph_.bits;
    for (const auto [label, length] : rating.cuts) bits[label] = std::log2(length);
    const double now = meter.spent();
    const double length = std::min(stage, meter.allowance() - now);
    const Annealing how{coldness_at(now), coldness_at(now + length), length, bits, cap};
    tree = Tree(network_, anneal(tree, graph_, how, dice, meter));
    meter.spend(tree.work());
    rating = rate(tree, room, rating.sliced(), meter);
    if (rating.score < best.rating.score) best = {tree.merges(), rating, tree.work()};
  }
  return best;
}

std::optional<Candidate> Breeder::breed(const Job& job, Meter& meter) const {
  Dice dice(job.seed);
  const std::optional<Merges> merges =
      job.parent != nullptr ? job.parent->merges : build(job, dice, meter);
  if (!merges || !meter.spend(0)) return {};
  Tree tree(network_, *merges);
  meter.spend(tree.work());
  if (std::isfinite(room)) return annealed_with_cuts(std::move(tree), job, dice, meter);
  const Tree result = annealed(tree, job, dice, meter);
  // A parent stays in the population, but a new tree may be better than annealing leaves it.
  const Tree& best = job.parent == nullptr && score_of(tree) < score_of(result) ? tree : result;
  return Candidate{best.merges(), {score_of(best)}, best.work()};
}

}  // namespace ricci
