#include "plan/order/simplify.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "plan/order/int_lists.hpp"

namespace ricci {
namespace {

/// A tensor looks for a host among this many holders of a label, so that hubs take linear time.
constexpr std::size_t hosts_per_label = 12;

/// A merge can open the way for one that was looked at before, but seldom twice over.
constexpr int absorbing_passes = 3;

class Absorber {
 public:
  Absorber(const Network& network, double negligible, Meter& meter)
      : tree_(network),
        negligible_(negligible),
        meter_(meter),
        holders_(network.extents.size()),
        merged_(2 * network.inputs.size()) {
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) enter(leaf);
  }

  Tree run() && {
    for (int pass = 0, before = 0; pass < absorbing_passes && before < tree_.nodes(); ++pass) {
      before = tree_.nodes();
      for (int node = 0; node < tree_.nodes() && meter_.spend(20); ++node) {
        if (!merged_[node] && tree_.size(node) <= negligible_) absorb(node);
      }
    }
    meter_.spend(tree_.work());
    return std::move(tree_);
  }

 private:
  void enter(int node) {
    for (const int label : tree_.labels(node)) holders_[label].push_back(node);
  }

  /// The newest unmerged holders of a label.
  std::span<const int> hosts(int label) {
    SmallVector<int, 4>& holders = holders_[label];
    std::size_t first = holders.size();
    while (first > 0 && holders.size() - first < hosts_per_label) {
      if (!merged_[holders[--first]]) continue;
      holders[first] = holders.back();
      holders.pop_back();
    }
    return std::span<const int>(holders).subspan(first);
  }

  void absorb(int node) {
    int best = -1;
    double least = negligible_;
    const auto consider = [&](std::span<const int> others) {
      for (const int other : others) {
        if (other == node || tree_.content(other).constant != tree_.content(node).constant)
          continue;
        const Product product = tree_.product(node, other);
        const double cost = product.cost(tree_.network().objective);
        meter_.spend(40);
        if (product.size > std::max(tree_.size(node), tree_.size(other)) || cost >= least) continue;
        best = other;
        least = cost;
      }
    };
    // A host either shares a label with this node alone, or has all its labels, the rarest too.
    int rarest = -1;
    for (const int label : tree_.labels(node)) {
      if (const auto others = hosts(label); others.size() == 2) consider(others);
      if (rarest < 0 || holders_[label].size() < holders_[rarest].size()) rarest = label;
    }
    if (rarest >= 0 && holders_[rarest].size() > 2) consider(hosts(rarest));
    if (best < 0) return;
    merged_[node] = merged_[best] = true;
    enter(tree_.merge(node, best));
  }

  Tree tree_;
  double negligible_;
  Meter& meter_;
  std::vector<SmallVector<int, 4>> holders_;
  std::vector<bool> merged_;
};

}  // namespace

Tree absorb_small_tensors(const Network& network, double negligible, Meter& meter) {
  // A merge that keeps the labels of a sparse tensor may still fill it.
  if (!network.fills.empty()) return Tree(network);
  return Absorber(network, negligible, meter).run();
}

std::vector<std::vector<int>> components_of(const Tree& tree) {
  std::vector<bool> taken(tree.nodes());
  for (const auto [left, right] : tree.merges()) taken[left] = taken[right] = true;
  IntLists labels;
  for (int node = 0; node < tree.nodes(); ++node) {
    labels.push_back(taken[node] ? std::span<const int>()
                                 : std::span<const int>(tree.labels(node)));
  }
  const IntLists holders = labels.transposed(tree.network().extents.size());
  std::vector<bool> followed(holders.size());
  std::vector<std::vector<int>> components;
  for (int first = 0; first < tree.nodes(); ++first) {
    if (taken[first]) continue;
    taken[first] = true;
    std::vector<int>& nodes = components.emplace_back(1, first);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (const int label : labels[nodes[i]]) {
        if (followed[label]) continue;
        followed[label] = true;
        for (const int other : holders[label]) {
          if (!taken[other]) nodes.push_back(other);
          taken[other] = true;
        }
      }
    }
  }
  return components;
}

Core::Core(const Tree& tree, std::vector<int> nodes)
    : nodes_(std::move(nodes)), network_(tree.network_of(nodes_)) {
  // The output counts as one more holder.
  network_.inputs.push_back(std::move(network_.output));
  std::vector<std::pair<int, int>> pins;
  for (int holder = 0; holder < std::ssize(network_.inputs); ++holder) {
    for (const int label : network_.inputs[holder]) pins.emplace_back(label, holder);
    network_.inputs[holder].clear();
  }
  std::ranges::sort(pins);
  using Run = std::span<const std::pair<int, int>>;
  std::vector<Run> runs;
  for (std::size_t first = 0, end = 0; first < pins.size(); first = end) {
    while (end < pins.size() && pins[end].first == pins[first].first) ++end;
    runs.emplace_back(pins.data() + first, end - first);
  }
  const auto before = [](Run a, Run b) {
    constexpr auto holder = &std::pair<int, int>::second;
    return std::ranges::lexicographical_compare(a, b, {}, holder, holder);
  };
  std::ranges::sort(runs, [&](Run a, Run b) {
    return before(a, b) || (!before(b, a) && a[0].first < b[0].first);
  });
  extents_.reserve(runs.size());
  originals_.reserve(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Index extent = std::max<Index>(1, network_.extents[runs[i][0].first]);
    if (i > 0 && !before(runs[i - 1], runs[i]) &&
        extents_.back() <= std::numeric_limits<Index>::max() / extent) {
      extents_.back() *= extent;
    } else {
      for (const auto& [label, holder] : runs[i]) {
        network_.inputs[holder].push_back(static_cast<int>(extents_.size()));
      }
      extents_.push_back(extent);
    }
    originals_.emplace_back(static_cast<int>(extents_.size()) - 1, runs[i][0].first);
  }
  network_.extents = extents_;
  network_.output = std::move(network_.inputs.back());
  network_.inputs.pop_back();
}

void Core::add_originals(int label, LabelSet& labels) const {
  for (const auto& [fused, original] :
       std::ranges::equal_range(originals_, label, {}, &std::pair<int, int>::first)) {
    labels.push_back(original);
  }
}

Merges Core::project(const Tree& whole, const Tree& tree) const {
  const int count = static_cast<int>(nodes_.size());
  std::vector<int> images(whole.nodes(), -1);
  for (int input = 0; input < count; ++input) {
    int node = nodes_[input];
    while (node >= tree.leaves()) {
      const auto [left, right] = tree.children(node);
      node = tree.size(left) > tree.size(right) ? left : right;
    }
    images[node] = input;
  }
  Merges merges;
  merges.reserve(count);
  for (int node = whole.leaves(); const auto [left, right] : whole.merges()) {
    const bool both = images[left] >= 0 && images[right] >= 0;
    images[node++] =
        both ? count + static_cast<int>(merges.size()) : std::max(images[left], images[right]);
    if (both) merges.push_back({images[left], images[right]});
  }
  return merges;
}

int Core::graft(const Merges& merges, Tree& tree) const {
  std::vector<int> nodes = nodes_;
  nodes.reserve(2 * nodes.size());
  for (const auto [left, right] : merges) nodes.push_back(tree.merge(nodes[left], nodes[right]));
  return nodes.back();
}

}  // namespace ricci
