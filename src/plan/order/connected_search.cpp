#include "plan/order/connected_search.hpp"

#include <bit>
#include <limits>
#include <unordered_map>

#include "plan/order/score.hpp"

namespace ricci {
namespace {

/// A set of inputs.
using Members = std::uint64_t;

/// The work of looking a subset up.
constexpr double lookup_work = 40;

/// Only trees that stay below both are looked at.
struct Ceiling {
  double cost;
  /// The entries of any product but the last.
  double size;
};

class ConnectedSearch {
 public:
  ConnectedSearch(const Network& network, const Ceiling& limits, Meter& meter)
      : tree_(network), limits_(limits), meter_(meter) {
    edges_.resize(network.extents.size());
    for (const int label : network.output) edges_[label].open = true;
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) {
      for (const int label : tree_.labels(leaf)) {
        edges_[label].holders |= Members{1} << leaf;
        edges_[label].extent = network.extent(label);
      }
    }
    subsets_.reserve(4 * network.inputs.size());
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) {
      Subset subset{.members = Members{1} << leaf, .content = tree_.content(leaf)};
      for (const int label : tree_.labels(leaf)) subset.neighbours |= edges_[label].holders;
      subsets_.push_back(subset);
    }
    std::erase_if(edges_, [](const Edge& edge) { return edge.holders == 0; });
  }

  std::optional<Tree> run() && {
    // The subsets of `count` inputs lie from starts[count] up to starts[count + 1].
    SmallVector<int, 16> starts{0, 0, tree_.leaves()};
    for (int count = 2; count <= tree_.leaves(); ++count) {
      for (int fewer = 1; 2 * fewer <= count; ++fewer) {
        const int more = count - fewer;
        for (int left = starts[fewer]; left < starts[fewer + 1]; ++left) {
          const int first = fewer == more ? left + 1 : starts[more];
          for (int right = first; right < starts[more + 1]; ++right) consider(left, right);
          if (!meter_.allows(2.0 * (starts[more + 1] - first))) return {};
        }
      }
      starts.push_back(static_cast<int>(subsets_.size()));
      positions_.clear();
    }
    if (std::popcount(subsets_.back().members) < tree_.leaves()) return {};
    build(static_cast<int>(subsets_.size()) - 1);
    return std::move(tree_);
  }

 private:
  /// A label, seen as the inputs that it joins.
  struct Edge {
    Members holders = 0;
    double extent = 1;
    /// Whether the output has it.
    bool open = false;

    bool leaves(Members members) const {
      return (holders & members) != 0 && (open || (holders & ~members) != 0);
    }
  };

  /// The cheapest known way to contract some inputs into one tensor.
  struct Subset {
    Members members = 0;
    /// The inputs that share a label with a member.
    Members neighbours = 0;
    double cost = 0;
    Merge parts{};
    Content content;

    bool is_component() const { return (neighbours & ~members) == 0; }
  };

  void consider(int left, int right) {
    const Subset& a = subsets_[left];
    const Subset& b = subsets_[right];
    if ((a.members & b.members) != 0 || a.cost + b.cost >= limits_.cost) return;
    const bool outer = (a.neighbours & b.members) == 0;
    if (outer && !a.is_component() && !b.is_component()) return;

    const Members both = a.members | b.members;
    const Members leaf_a = left < tree_.leaves() ? a.members : 0;
    const Members leaf_b = right < tree_.leaves() ? b.members : 0;
    double volume = 1;
    double elements = 1;
    for (const Edge& edge : edges_) {
      const bool lone = edge.holders == leaf_a || edge.holders == leaf_b;
      if (lone || edge.leaves(a.members) || edge.leaves(b.members)) volume *= edge.extent;
      if (edge.leaves(both)) elements *= edge.extent;
    }
    const Product product = Product::of(volume, elements, a.content, b.content);
    meter_.spend((3.0 * static_cast<double>(edges_.size())) + lookup_work);
    if (product.size >= limits_.size && std::popcount(both) < tree_.leaves()) return;
    const double cost = a.cost + b.cost + product.cost(tree_.network().objective);
    if (cost >= limits_.cost) return;

    const Subset joined{both, a.neighbours | b.neighbours, cost, {left, right}, product.content};
    const auto [position, is_new] = positions_.try_emplace(both, subsets_.size());
    if (is_new) {
      subsets_.push_back(joined);
    } else if (cost < subsets_[position->second].cost) {
      subsets_[position->second] = joined;
    }
  }

  int build(int subset) {
    if (subset < tree_.leaves()) return subset;
    const int left = build(subsets_[subset].parts.left);
    const int right = build(subsets_[subset].parts.right);
    return tree_.merge(left, right);
  }

  Tree tree_;
  Ceiling limits_;
  Meter& meter_;
  std::vector<Edge> edges_;
  /// By rising number of members.
  std::vector<Subset> subsets_;
  /// Of the subsets with the number of members at hand.
  std::unordered_map<Members, std::size_t> positions_;
};

}  // namespace

std::optional<Tree> best_connected_tree(const Tree& rival, Meter& meter) {
  const Network& network = rival.network();
  if (network.inputs.size() > std::numeric_limits<Members>::digits) return {};
  constexpr double any = std::numeric_limits<double>::infinity();
  if (network.objective != Objective::size) {
    return ConnectedSearch(network, {rival.cost(), any}, meter).run();
  }
  // Each tree found is the cheapest of those with its largest intermediate.
  std::optional<Tree> best;
  for (double size = largest_entries(rival) * (1 + 1e-9);;) {
    std::optional<Tree> tree = ConnectedSearch(network, {any, size}, meter).run();
    if (!tree) return best;
    size = largest_entries(*tree) * (1 - 1e-9);
    if (score_of(*tree) < score_of(rival)) best = std::move(tree);
    if (size < 1) return best;
  }
}

}  // namespace ricci
