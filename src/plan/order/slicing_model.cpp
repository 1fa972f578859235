#include "plan/order/slicing_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/rounding.hpp"

namespace ricci {
namespace {

/// The multiply-adds that take as long as reading or writing one element, and as starting a step.
constexpr double element_weight = 16;
constexpr double start_weight = 4096;
/// Where time is not the objective, both only break ties.
constexpr double untimed_weight = 1e-3;

/// Sizes up to this can be summed as they are.
constexpr double max_log2_summand = 900;

/// How many of the innermost loops are each chosen in view of those inside them.
constexpr std::size_t carefully_nested = 24;
/// How many products that have no room are passed over for less rewarding ones.
constexpr int hoisting_rounds = 6;

double log2_count(Index count) { return std::log2(static_cast<double>(count)); }

double log2_total(std::span<const double> terms) {
  double top = log2_of_zero;
  for (const double term : terms) top = std::max(top, term);
  if (top == log2_of_zero) return top;
  double sum = 0;
  for (const double term : terms) sum += std::exp2(term - top);
  return top + std::log2(sum);
}

}  // namespace

int Summation::accumulators(double log2_terms) const {
  if (log2_terms < log2_tolerance) return 0;
  const double depth = rounds ? std::ceil((log2_terms - log2_tolerance) / log2_count(block)) : 1;
  return static_cast<int>(depth) - (in_output ? 1 : 0);
}

SlicedTree::SlicedTree(const Tree& tree, const SliceGoal& goal)
    : tree_(tree),
      goal_(goal),
      extents_(tree.network().extents.size(), 1),
      in_output_(extents_.size()),
      holders_(extents_.size()),
      first_use_(extents_.size() + 1),
      parents_(tree.nodes(), -1),
      log2_sizes_(tree.nodes()),
      log2_volumes_(tree.nodes(), log2_of_zero),
      log2_runs_(tree.nodes()) {
  const Network& network = tree.network();
  const bool timed = network.objective == Objective::time;
  log2_traffic_ = std::log2(timed ? element_weight : untimed_weight);
  log2_start_ = std::log2(timed ? start_weight : untimed_weight);
  for (const int label : network.output) in_output_[label] = true;
  for (int leaf = 0; leaf < tree.leaves(); ++leaf) {
    for (const int label : network.inputs[leaf]) {
      holders_[label].push_back(leaf);
      extents_[label] = std::max<Index>(network.extents[label], 1);
    }
  }
  lengths_ = extents_;
  std::vector<double> bits(extents_.size());
  std::ranges::transform(extents_, bits.begin(), log2_count);
  for (int node = 0; node < tree.nodes(); ++node) {
    for (const int label : tree.labels(node)) log2_sizes_[node] += bits[label];
  }

  std::vector<std::pair<int, Use>> found;
  std::vector<std::size_t> latest(extents_.size());
  for (int node = tree.leaves(); node < tree.nodes(); ++node) {
    const auto [left, right] = tree_.children(node);
    parents_[left] = parents_[right] = node;
    log2_volumes_[node] = 0;
    const std::size_t first = found.size();
    const auto use_of = [&](int label) -> Use& {
      if (first_use_[label + 1] == 0 || latest[label] < first) {
        latest[label] = found.size();
        found.emplace_back(label, Use{node, false, false, false});
        ++first_use_[label + 1];
        log2_volumes_[node] += bits[label];
      }
      return found[latest[label]].second;
    };
    for (const int label : tree.labels(left)) use_of(label).left = true;
    for (const int label : tree.labels(right)) use_of(label).right = true;
    for (const int label : tree.labels(node)) use_of(label).product = true;
  }
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  std::vector<std::size_t> next = first_use_;
  uses_.resize(found.size());
  for (const auto& [label, use] : found) uses_[next[label]++] = use;
  log2_unsliced_ = log2_total(log2_volumes_);
}

double SlicedTree::log2_pieces(int label) const {
  return log2_count(divide_up(extents_[label], lengths_[label]));
}

/// The nodes with the label, and those above the one that sums it away.
std::vector<int> SlicedTree::dependents(int label) const {
  std::vector<int> nodes(holders_[label].begin(), holders_[label].end());
  nodes.reserve(nodes.size() + uses_of(label).size());
  for (const Use& use : uses_of(label)) nodes.push_back(use.node);
  while (parents_[nodes.back()] >= 0) nodes.push_back(parents_[nodes.back()]);
  return nodes;
}

void SlicedTree::set_length(int label, Index length) {
  const Index old = lengths_[label];
  if (length == old) return;
  const double before = log2_pieces(label);
  lengths_[label] = length;
  const double more = log2_pieces(label) - before;
  const double longer = log2_count(length) - log2_count(old);
  uneven_ += (extents_[label] % length != 0 ? 1 : 0) - (extents_[label] % old != 0 ? 1 : 0);
  log2_slices_ += more;
  if (!in_output_[label]) log2_terms_ += more;
  for (const Use& use : uses_of(label)) {
    log2_volumes_[use.node] -= more;
    if (use.product) log2_sizes_[use.node] += longer;
  }
  if (in_output_[label] || holders_[label].size() > 1) {
    for (const int leaf : holders_[label]) log2_sizes_[leaf] += longer;
  }
  for (const int node : dependents(label)) log2_runs_[node] += more;
}

/// Inputs take nothing, and the root stands for the accumulators.
SlicedTree::Buffers SlicedTree::buffers() const {
  const int accumulators = goal_.summation.accumulators(log2_terms_);
  const int first = std::min(tree_.leaves(), root());
  const int end = accumulators > 0 ? tree_.nodes() : root();
  Buffers buffers{std::vector<double>(tree_.nodes()), 0};
  for (int node = first; node < end; ++node) {
    buffers.shift = std::max(buffers.shift, log2_sizes_[node] - max_log2_summand);
  }
  for (int node = first; node < end; ++node) {
    const double granules = std::exp2(log2_sizes_[node] - buffers.shift) / goal_.granule;
    buffers.sizes[node] = std::ceil(granules * (1 - log2_tolerance)) * goal_.granule;
  }
  buffers.sizes[root()] *= accumulators;
  return buffers;
}

/// Calls `visit(alive, size)` during each merge. A product that an inner loop reads stays until the
/// end: it counts in the size, but is not listed.
template <class Visit>
void SlicedTree::walk(const Buffers& buffers, std::span<const int> levels, Visit visit) const {
  std::vector<int> order(tree_.merges().size());
  std::iota(order.begin(), order.end(), tree_.leaves());
  if (!levels.empty()) {
    std::ranges::sort(order, {}, [&](int node) { return std::pair(levels[node], node); });
  }
  std::vector<int> alive{root()};
  double kept = 0;
  if (order.empty()) visit(alive, buffers.sizes[root()]);
  for (const int node : order) {
    if (node != root() && !levels.empty() && levels[node] < levels[parents_[node]]) {
      kept += buffers.sizes[node];
    } else if (node != root()) {
      alive.push_back(node);
    }
    double size = kept;
    for (const int other : alive) size += buffers.sizes[other];
    visit(alive, size);
    std::erase_if(alive, [&](int other) { return parents_[other] == node; });
  }
}

double SlicedTree::log2_peak(std::span<const int> levels) const {
  const Buffers all = buffers();
  double peak = 0;
  walk(all, levels, [&](const std::vector<int>&, double size) { peak = std::max(peak, size); });
  return std::log2(peak) + all.shift;
}

std::vector<double> SlicedTree::reliefs(double log2_room) const {
  const Buffers all = buffers();
  std::vector<double> pressures(tree_.nodes());
  bool exceeds = false;
  walk(all, {}, [&](const std::vector<int>& alive, double size) {
    const double log2_size = std::log2(size) + all.shift;
    if (size == 0 || log2_size <= log2_room + log2_tolerance) return;
    exceeds = true;
    // The further a moment is from fitting, the more it counts.
    const double weight = 1 + log2_size - std::max(log2_room, 0.0);
    for (const int node : alive) pressures[node] += weight * all.sizes[node] / size;
  });
  if (!exceeds) return {};
  std::vector<double> reliefs(extents_.size());
  const double log2_granule = std::log2(goal_.granule) + log2_tolerance;
  for (int node = 0; node < tree_.nodes(); ++node) {
    if (pressures[node] == 0 || log2_sizes_[node] <= log2_granule) continue;
    for (const int label : tree_.labels(node)) reliefs[label] += pressures[node];
  }
  return reliefs;
}

double SlicedTree::log2_run_cost(int node) const {
  if (node < tree_.leaves()) return log2_of_zero;
  const auto [left, right] = tree_.children(node);
  const double parts[] = {log2_volumes_[node], log2_start_, log2_traffic_ + log2_sizes_[node],
                          log2_traffic_ + log2_sizes_[left], log2_traffic_ + log2_sizes_[right]};
  return log2_total(parts);
}

std::vector<double> SlicedTree::repeats(std::span<const double> wanted, bool hoisted) const {
  std::vector<double> repeats(extents_.size());
  if (tree_.merges().empty()) return repeats;
  const auto log2_runs = [&](int node) { return hoisted ? log2_runs_[node] : 0; };
  std::vector<double> costs(tree_.nodes());
  for (int node = 0; node < tree_.nodes(); ++node) {
    costs[node] = log2_run_cost(node) + log2_runs(node);
  }
  const double whole = log2_total(costs);

  // As shares of the whole: a merge, all merges above a node, and the parts of a merge's cost.
  struct Shares {
    double merge, above, start, left, right, product;
  };
  std::vector<Shares> shares(tree_.nodes());
  for (int node = root(); node >= tree_.leaves(); --node) {
    const auto [left, right] = tree_.children(node);
    const double unit = log2_runs(node) - whole;
    const auto traffic = [&](int of) { return std::exp2(log2_traffic_ + log2_sizes_[of] + unit); };
    Shares& own = shares[node];
    own = {std::exp2(costs[node] - whole),
           own.above,
           std::exp2(log2_start_ + unit),
           traffic(left),
           traffic(right),
           traffic(node)};
    shares[left].above = shares[right].above = own.above + own.merge;
  }
  for (int label = 0; label < labels(); ++label) {
    if (wanted[label] <= 0 || holders_[label].empty()) continue;
    double inside = 0;
    int top = holders_[label][0];
    for (const Use& use : uses_of(label)) {
      const Shares& own = shares[use.node];
      top = use.node;
      inside += own.merge;
      repeats[label] += own.start + (use.left ? 0 : own.left) + (use.right ? 0 : own.right) +
                        (use.product ? 0 : own.product);
    }
    repeats[label] += hoisted ? shares[top].above : std::max(0.0, 1 - inside);
  }
  return repeats;
}

/// From the inside out, each loop is the one that the least of the remaining work depends on.
void SlicedTree::nest(std::vector<int>& cut) const {
  struct Loop {
    int label;
    std::vector<int> nodes;
    double weight = 0;
  };
  std::vector<Loop> loops;
  loops.reserve(cut.size());
  for (const int label : cut) loops.push_back({label, dependents(label)});
  std::vector<double> costs(tree_.nodes());
  for (int node = 0; node < tree_.nodes(); ++node) costs[node] = log2_run_cost(node);
  const double whole = std::max(log2_total(costs), 0.0);
  for (double& cost : costs) cost = std::exp2(cost - whole);

  for (std::size_t placed = 0; !loops.empty(); ++placed) {
    if (placed < carefully_nested) {
      for (Loop& loop : loops) {
        loop.weight = 0;
        for (const int node : loop.nodes) loop.weight += costs[node];
        loop.weight /= 1 - std::exp2(-log2_pieces(loop.label));
      }
      std::ranges::sort(loops, {}, [&](const Loop& loop) {
        return std::tuple(!in_output_[loop.label], -loop.weight, loop.label);
      });
    }
    for (const int node : loops.back().nodes) costs[node] = 0;
    cut[loops.size() - 1] = loops.back().label;
    loops.pop_back();
  }
}

/// Keeps the products that save the most work for their size. Any other runs with its reader.
std::vector<int> SlicedTree::hoist(const std::vector<int>& least_levels) const {
  std::vector<double> log2_work(tree_.nodes(), log2_of_zero);
  std::vector<int> ranked;
  for (int node = tree_.leaves(); node < root(); ++node) {
    const auto [left, right] = tree_.children(node);
    const double parts[] = {log2_run_cost(node), log2_work[left], log2_work[right]};
    log2_work[node] = log2_total(parts);
    if (least_levels[node] < least_levels[root()]) ranked.push_back(node);
  }
  std::ranges::sort(ranked, {},
                    [&](int node) { return std::pair(log2_sizes_[node] - log2_work[node], node); });
  const auto levels_keeping = [&](std::size_t count) {
    std::vector<bool> keeps(tree_.nodes());
    for (const int node : std::span(ranked).first(count)) keeps[node] = true;
    std::vector<int> levels = least_levels;
    for (int node = root() - 1; node >= tree_.leaves(); --node) {
      if (!keeps[node]) levels[node] = levels[parents_[node]];
    }
    return levels;
  };

  const double log2_room = std::log2(goal_.room) + log2_tolerance;
  std::size_t kept = 0;
  for (int round = 0; round < hoisting_rounds && kept < ranked.size(); ++round) {
    for (std::size_t beyond = ranked.size() + 1; beyond - kept > 1;) {
      const std::size_t middle = (kept + beyond) / 2;
      (log2_peak(levels_keeping(middle)) <= log2_room ? kept : beyond) = middle;
    }
    if (kept == ranked.size()) break;
    const double too_large = log2_sizes_[ranked[kept]] - log2_tolerance;
    const auto hopeless = [&](int node) { return log2_sizes_[node] >= too_large; };
    const auto rest = ranked.begin() + static_cast<std::ptrdiff_t>(kept);
    ranked.erase(std::remove_if(rest, ranked.end(), hopeless), ranked.end());
  }
  return levels_keeping(kept);
}

Slicing SlicedTree::arrange(std::vector<int> cut, bool reorder, bool& starved) const {
  if (reorder) nest(cut);
  Slicing slicing;
  slicing.levels.resize(tree_.nodes());
  std::vector<double> log2_runs{0};
  for (const bool outer : {true, false}) {
    for (const int label : cut) {
      if (in_output_[label] != outer) continue;
      slicing.cuts.push_back({label, lengths_[label]});
      log2_runs.push_back(log2_runs.back() + log2_pieces(label));
      for (const int node : dependents(label)) {
        slicing.levels[node] = static_cast<int>(slicing.cuts.size());
      }
    }
  }
  const double log2_room = std::log2(goal_.room) + log2_tolerance;
  slicing.log2_peak = log2_peak(slicing.levels);
  starved = !cut.empty() && slicing.log2_peak > log2_room;
  if (starved) {
    slicing.levels = hoist(slicing.levels);
    slicing.log2_peak = log2_peak(slicing.levels);
  }
  slicing.fits = slicing.log2_peak <= log2_room;

  std::vector<double> multiply_adds = log2_volumes_;
  std::vector<double> costs(tree_.nodes());
  for (int node = 0; node < tree_.nodes(); ++node) {
    multiply_adds[node] += log2_runs[slicing.levels[node]];
    costs[node] = log2_run_cost(node) + log2_runs[slicing.levels[node]];
  }
  slicing.log2_slices = log2_runs.back();
  slicing.log2_multiply_adds = log2_total(multiply_adds);
  slicing.log2_cost = log2_total(costs);
  if (!cut.empty() && !tree_.merges().empty()) {
    slicing.log2_overhead = std::max(0.0, slicing.log2_multiply_adds - log2_unsliced_);
  }
  slicing.log2_largest =
      *std::max_element(log2_sizes_.begin() + std::min(tree_.leaves(), root()), log2_sizes_.end());
  return slicing;
}

}  // namespace ricci
