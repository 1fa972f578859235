#include "plan/order/deep_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ricci {
namespace {

/// The merges that simplify a network may cost this share of a known tree together. The best tree
/// may be far cheaper than that one, so there is also a most for each.
constexpr double simplifying_share = 1.0 / 64;
constexpr double costliest_simplifying_merge = 0x1p24;

/// A component that costs r times as much as another gets r^this times the work, for each tensor.
constexpr double cost_emphasis = 0.25;

/// Projecting the known tree passes over all of it, so only large components start from it.
constexpr int most_projections = 32;

}  // namespace

DeepSearch::DeepSearch(const Tree& known, std::uint64_t seed, Budget& budget, Meter& meter)
    : budget_(budget),
      simplified_(absorb_small_tensors(
          known.network(),
          std::min(simplifying_share * known.cost() / known.leaves(), costliest_simplifying_merge),
          meter)) {
  Dice dice(seed);
  for (std::vector<int>& nodes : components_of(simplified_)) {
    if (nodes.size() <= 2) {
      finished_.push_back(nodes.size() == 1 ? nodes[0] : simplified_.merge(nodes[0], nodes[1]));
      continue;
    }
    complete_ = meter.spend(1000.0 * static_cast<double>(nodes.size()));
    if (!complete_) return;
    const bool projects = std::ssize(nodes) * most_projections >= known.leaves();
    const Core& core = cores_.emplace_back(simplified_, std::move(nodes));
    std::optional<Merges> start;
    if (projects) start = core.project(known, simplified_);
    portfolios_.emplace_back(core.network(), std::move(start), budget, dice.bits(), meter);
  }
}

double DeepSearch::run(double work) {
  const auto bits = [](const Portfolio& portfolio) {
    const Score& score = portfolio.best().rating.score;
    return std::min(std::max(score.log2_largest, score.log2_cost), 1e9);
  };
  double most = 0;
  for (const Portfolio& portfolio : portfolios_) {
    if (!portfolio.is_proven()) most = std::max(most, bits(portfolio));
  }
  std::vector<double> claims;
  claims.reserve(portfolios_.size());
  for (const Portfolio& portfolio : portfolios_) {
    const auto tensors = static_cast<double>(portfolio.network().inputs.size());
    claims.push_back(
        portfolio.is_proven() ? 0 : tensors * std::exp2(cost_emphasis * (bits(portfolio) - most)));
  }
  const double claimed = std::accumulate(claims.begin(), claims.end(), 0.0);
  double spent = 0;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    if (budget_.is_timed() && budget_.left() <= 0) break;
    if (claims[i] > 0) spent += portfolios_[i].run(work * claims[i] / claimed);
  }
  return spent;
}

void DeepSearch::limit(double room, Meter& meter) {
  for (Portfolio& portfolio : portfolios_) portfolio.limit(room, meter);
}

bool DeepSearch::is_done() const {
  return !complete_ || std::ranges::all_of(portfolios_, &Portfolio::is_proven);
}

std::optional<Order> DeepSearch::best() const {
  if (!complete_) return {};
  Order order{simplified_};
  std::vector<int> parts = finished_;
  parts.reserve(parts.size() + cores_.size());
  for (std::size_t i = 0; i < cores_.size(); ++i) {
    const Candidate& best = portfolios_[i].best();
    parts.push_back(cores_[i].graft(best.merges, order.tree));
    for (const int label : best.rating.sliced()) cores_[i].add_originals(label, order.sliced);
  }
  merge_smallest_first(order.tree, parts);
  std::ranges::sort(order.sliced);
  return order;
}

}  // namespace ricci
