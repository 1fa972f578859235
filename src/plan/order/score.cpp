#include "plan/order/score.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "plan/order/slicing.hpp"

namespace ricci {
namespace {

constexpr double equal_bits = 1e-11;

bool has_lone_labels(const Tree& tree) {
  for (int leaf = 0; leaf < tree.leaves(); ++leaf) {
    if (tree.labels(leaf).size() < tree.network().inputs[leaf].size()) return true;
  }
  return false;
}

}  // namespace

bool operator<(const Score& a, const Score& b) {
  if (a.log2_largest < b.log2_largest - equal_bits) return true;
  return a.log2_largest <= b.log2_largest + equal_bits && a.log2_cost < b.log2_cost - equal_bits;
}

double log2_sum(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == log2_of_zero ? a : a + std::log2(1 + std::exp2(b - a));
}

double largest_entries(const Tree& tree) {
  double largest = 1;
  for (int node = tree.leaves(); node < tree.nodes() - 1; ++node) {
    largest = std::max(largest, tree.entries(node));
  }
  return largest;
}

double log2_multiply_adds(const Tree& tree, int node) {
  const auto labels = [&](int child) -> const LabelSet& {
    return child < tree.leaves() ? tree.network().inputs[child] : tree.labels(child);
  };
  const auto [left, right] = tree.children(node);
  LabelSet both;
  both.reserve(labels(left).size() + labels(right).size());
  std::set_union(labels(left).begin(), labels(left).end(), labels(right).begin(),
                 labels(right).end(), std::back_inserter(both));
  return tree.network().log2_size(both);
}

double log2_multiply_adds(const Tree& tree) {
  if (std::isfinite(tree.multiply_adds()) && !has_lone_labels(tree)) {
    return std::log2(tree.multiply_adds());
  }
  double total = log2_of_zero;
  for (int node = tree.leaves(); node < tree.nodes(); ++node) {
    total = log2_sum(total, log2_multiply_adds(tree, node));
  }
  return total;
}

Score score_of(const Tree& tree) {
  const bool by_size = tree.network().objective == Objective::size;
  if (std::isfinite(tree.cost())) {
    return {by_size ? std::log2(largest_entries(tree)) : 0, std::log2(tree.cost())};
  }
  // Past 2^1024, multiply-adds alone decide, and a tree is never better than a finite one.
  Score score{0, std::max(1024.0, log2_multiply_adds(tree))};
  for (int node = tree.leaves(); by_size && node < tree.nodes() - 1; ++node) {
    score.log2_largest = std::max(score.log2_largest, tree.network().log2_size(tree.labels(node)));
  }
  return score;
}

LabelSet Rating::sliced() const {
  LabelSet labels;
  for (const SlicedLabel& cut : cuts) {
    if (cut.length == 1) labels.push_back(cut.label);
  }
  std::ranges::sort(labels);
  return labels;
}

bool fits_unsliced(const Tree& tree, double room) {
  double all = 0;
  for (int node = tree.leaves(); node < tree.nodes() - 1; ++node) all += tree.entries(node);
  if (all <= room) return true;
  return largest_entries(tree) <= room &&
         slice_tree(depth_first(tree)).log2_peak <= std::log2(room);
}

Rating rate(const Tree& tree, double room, const LabelSet& advice, Meter& meter) {
  Score score = score_of(tree);
  if (fits_unsliced(tree, room)) return {score};
  const SliceGoal goal{
      .room = room, .advice = advice, .max_log2_slices = most_log2_slices, .thorough = false};
  Slicing slicing = slice_tree(depth_first(tree), goal);
  // Slicing passes over the tree a few times for each cut.
  meter.spend(tree.work() * (4 + static_cast<double>(slicing.cuts.size())));
  if (!slicing.fits) return {};
  const bool by_time = tree.network().objective == Objective::time;
  score.log2_cost = by_time ? slicing.log2_cost : slicing.log2_multiply_adds;
  return {score, std::move(slicing.cuts)};
}

}  // namespace ricci
