#include "plan/order/subset_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace ricci {
namespace {

constexpr double unreachable = std::numeric_limits<double>::infinity();

/// Sizes come from divisions, so equal ones may differ by rounding.
constexpr double rounding_slack = 1 + 1e-12;

/// The members of a set but its last. Their nonempty subsets are the left halves of all splits.
std::uint32_t without_last(std::uint32_t set) { return set ^ std::bit_floor(set); }

double splits_of(std::uint32_t set) { return 1U << (std::popcount(set) - 1); }

}  // namespace

SubsetSearch::SubsetSearch(const Network& network)
    : network_(network), places_(network.extents.size()) {}

double SubsetSearch::work(int parts) { return std::pow(3.0, parts); }

void SubsetSearch::gather(std::span<const Part> parts, const LabelSet& kept) {
  edges_.clear();
  const auto edge_of = [&](int label) -> Edge& {
    int& place = places_[label];
    if (place >= std::ssize(edges_) || edges_[place].label != label) {
      place = static_cast<int>(edges_.size());
      edges_.push_back({label, 0, false});
    }
    return edges_[place];
  };
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (const int label : *parts[part].labels) edge_of(label).holders |= 1U << part;
  }
  for (const int label : kept) edge_of(label).kept = true;
}

// A merge runs over all labels of its members, less those summed inside either half. With both
// products tabulated for each subset, a split is priced by two multiplications.
bool SubsetSearch::tabulate(std::span<const Part> parts) {
  all_ = (1U << parts.size()) - 1;
  halves_.clear();
  halves_.resize(all_ + 1, {1, 1});
  subsets_.resize(all_ + 1);
  // For now, `cost` is the product over the labels that only members have, and `shrink` over those
  // of them that are not kept.
  Half* const halves = halves_.data();
  for (const Edge& edge : edges_) {
    halves[edge.holders].cost *= network_.extent(edge.label);
    if (!edge.kept) halves[edge.holders].shrink *= network_.extent(edge.label);
  }
  for (std::uint32_t bit = 1; bit <= all_; bit *= 2) {
    for (std::uint32_t set = bit; set <= all_; set = (set + 1) | bit) {
      halves[set].cost *= halves[set ^ bit].cost;
      halves[set].shrink *= halves[set ^ bit].shrink;
    }
  }
  const double whole = halves[all_].cost;
  if (whole > 0x1p1000) return false;

  std::uint32_t constants = 0;
  sparse_ = false;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (parts[part].content.constant) constants |= 1U << part;
    sparse_ = sparse_ || parts[part].content.fill < 1;
  }
  for (std::uint32_t set = 1; set <= all_; ++set) {
    const double span = whole / halves[all_ ^ set].cost;
    halves[set].shrink = 1 / halves[set].shrink;
    subsets_[set] = {span, span * halves[set].shrink, {1, (set & ~constants) == 0}};
  }
  for (std::size_t part = 0; part < parts.size(); ++part) {
    halves[1U << part] = {0, 1};
    subsets_[1U << part].content = parts[part].content;
  }
  return true;
}

Product SubsetSearch::product(std::uint32_t set, std::uint32_t left) const {
  const double volume = subsets_[set].span * halves_[left].shrink * halves_[set ^ left].shrink;
  return Product::of(volume, subsets_[set].size, subsets_[left].content,
                     subsets_[set ^ left].content);
}

double SubsetSearch::price(std::uint32_t set, std::uint32_t left) const {
  const Product made = product(set, left);
  if (set != all_ && made.size > cap_ * rounding_slack) return unreachable;
  return halves_[left].cost + halves_[set ^ left].cost + made.cost(network_.objective);
}

double SubsetSearch::least_largest(Meter& meter) {
  Half* const halves = halves_.data();
  for (std::uint32_t set = 3; set <= all_; ++set) {
    const std::uint32_t rest = without_last(set);
    if (rest == 0) continue;
    double least = unreachable;
    for (std::uint32_t left = rest; left != 0; left = (left - 1) & rest) {
      double largest = std::max(halves[left].cost, halves[set ^ left].cost);
      if (!sparse_) {
        least = std::min(least, largest);
        continue;
      }
      const Product made = product(set, left);
      if (set != all_) largest = std::max(largest, made.size);
      if (largest < least) subsets_[set].content = made.content;
      least = std::min(least, largest);
    }
    halves[set].cost = sparse_ || set == all_ ? least : std::max(least, subsets_[set].size);
    if (!meter.spend(2 * splits_of(set))) return unreachable;
  }
  return halves[all_].cost;
}

void SubsetSearch::settle(std::uint32_t set) {
  const std::uint32_t rest = without_last(set);
  Subset& subset = subsets_[set];
  Half* const halves = halves_.data();
  double least = unreachable;
  if (sparse_) {
    // The fill depends on the split, so the cheapest subtree is only likely to be the best one.
    for (std::uint32_t left = rest; left != 0; left = (left - 1) & rest) {
      const double cost = price(set, left);
      if (cost * rounding_slack >= least) continue;
      least = cost;
      subset.content = product(set, left).content;
    }
  } else if (set == all_ || subset.size <= cap_ * rounding_slack) {
    // The cost is linear in the multiply-adds and the size.
    const double span = Product{subset.span, 0, subset.content}.cost(network_.objective);
    for (std::uint32_t left = rest; left != 0; left = (left - 1) & rest) {
      const Half& a = halves[left];
      const Half& b = halves[set ^ left];
      least = std::min(least, a.cost + b.cost + (span * a.shrink * b.shrink));
    }
    least += Product{0, subset.size, subset.content}.cost(network_.objective);
  }
  halves[set].cost = least;
}

std::optional<SubsetSearch::Price> SubsetSearch::solve(std::span<const Part> parts,
                                                       const LabelSet& kept, double cap,
                                                       Meter& meter) {
  gather(parts, kept);
  if (!meter.spend(8.0 * static_cast<double>(edges_.size())) || !tabulate(parts)) return {};
  cap_ = cap == unreachable ? cap : std::max(cap, least_largest(meter));
  for (std::uint32_t set = 3; set <= all_; ++set) {
    if (without_last(set) == 0) continue;
    settle(set);
    if (!meter.spend(12 + (2 * splits_of(set)))) return {};
  }
  if (halves_[all_].cost == unreachable) return {};
  return Price{cap_, halves_[all_].cost};
}

int SubsetSearch::add_steps(std::uint32_t set, SmallVector<Step, 12>& steps) const {
  const std::uint32_t rest = without_last(set);
  if (rest == 0) return std::countr_zero(set);
  // Among equals, the first split is the one that goes from left to right.
  std::uint32_t best = rest;
  double least = unreachable;
  for (std::uint32_t left = rest; left != 0; left = (left - 1) & rest) {
    const double cost = price(set, left);
    if (cost * rounding_slack >= least) continue;
    least = cost;
    best = left;
  }
  const int left = add_steps(best, steps);
  const int right = add_steps(set ^ best, steps);
  steps.push_back({{left, right}, set, product(set, best)});
  return std::popcount(all_) + static_cast<int>(steps.size()) - 1;
}

SmallVector<SubsetSearch::Step, 12> SubsetSearch::steps() const {
  SmallVector<Step, 12> steps;
  add_steps(all_, steps);
  return steps;
}

LabelSet SubsetSearch::labels(const Step& step) const {
  LabelSet labels;
  for (const Edge& edge : edges_) {
    const bool needed = edge.kept || (edge.holders & ~step.members) != 0;
    if (needed && (edge.holders & step.members) != 0) labels.push_back(edge.label);
  }
  std::ranges::sort(labels);
  return labels;
}

std::optional<Tree> best_of_all_trees(const Network& network, Meter& meter) {
  Tree tree(network);
  SmallVector<SubsetSearch::Part> parts;
  for (int leaf = 0; leaf < tree.leaves(); ++leaf) {
    parts.push_back({&tree.labels(leaf), tree.content(leaf)});
  }
  SubsetSearch search(network);
  const double cap = network.objective == Objective::size ? 0 : unreachable;
  if (!search.solve(parts, network.output, cap, meter)) return {};
  for (const SubsetSearch::Step& step : search.steps()) {
    tree.merge(step.merge.left, step.merge.right);
  }
  return tree;
}

}  // namespace ricci
