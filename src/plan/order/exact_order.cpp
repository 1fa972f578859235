#include "plan/order/exact_order.hpp"

#include <bit>
#include <limits>
#include <unordered_map>

namespace ricci {
namespace {

/// A set of inputs.
using Members = std::uint64_t;

/// The work of looking a subset up, in the units of `ExactLimits::work`.
constexpr std::int64_t lookup_work = 16;

class ExactSearch {
 public:
  ExactSearch(const Network& network, const ExactLimits& limits) : tree_(network), limits_(limits) {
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
          work_ += starts[more + 1] - first;
          if (work_ > limits_.work) return {};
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
    if (outer && !limits_.outer_products && !a.is_component() && !b.is_component()) return;

    const Members both = a.members | b.members;
    double volume = 1;
    double elements = 1;
    for (const Edge& edge : edges_) {
      if (edge.leaves(a.members) || edge.leaves(b.members)) volume *= edge.extent;
      if (edge.leaves(both)) elements *= edge.extent;
    }
    const Product product = Product::of(volume, elements, a.content, b.content);
    work_ += std::ssize(edges_) + lookup_work;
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
  ExactLimits limits_;
  std::vector<Edge> edges_;
  /// By rising number of members.
  std::vector<Subset> subsets_;
  /// Of the subsets with the number of members at hand.
  std::unordered_map<Members, std::size_t> positions_;
  std::int64_t work_ = 0;
};

}  // namespace

std::optional<Tree> exact_order(const Network& network, const ExactLimits& limits) {
  if (network.inputs.size() > std::numeric_limits<Members>::digits) return {};
  return ExactSearch(network, limits).run();
}

}  // namespace ricci
