#include "plan/intermediates.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <limits>
#include <utility>

namespace ricci {
namespace {

/// From this cost of its writer and reader together, some hundred microseconds, an intermediate is
/// worth asking the back end about several layouts.
constexpr double heavy_cost = 0x1p22;
/// Nor is it worth that below this share of the whole, which bounds the time to plan long programs.
constexpr double heavy_share = 0.01;

constexpr double infinity = std::numeric_limits<double>::infinity();

Labels joined(std::initializer_list<const Labels*> groups) {
  Labels all;
  for (const Labels* group : groups) {
    for (const int label : *group) all.push_back(label);
  }
  return all;
}

/// An intermediate's labels, by their part in the step that reads it. Each group is in the order
/// that a neighbour in that step has, so that the back end can merge its labels.
struct Groups {
  Groups(const Strided& tensor, const Strided& sibling, const Strided& result) {
    for (const auto [label, stride] : result.modes) {
      if (!tensor.has(label)) continue;
      (sibling.has(label) ? batch : free).push_back(label);
      kept.push_back(label);
    }
    for (const auto [label, stride] : sibling.modes) {
      if (tensor.has(label) && !result.has(label)) summed.push_back(label);
    }
  }

  Labels batch;
  Labels free;
  Labels summed;
  /// The batch and the free labels, as they alternate in the result.
  Labels kept;
};

bool move_to_back(Labels& labels, int label) {
  int* const found = std::ranges::find(labels, label);
  if (found == labels.end()) return false;
  std::rotate(found, found + 1, labels.end());
  return true;
}

/// Batch labels outermost, and innermost the label along which the writer's large input runs.
Labels usual_order(Groups groups, int writer_inner, const Strided& result) {
  auto& [batch, free, summed, kept] = groups;
  if (move_to_back(summed, writer_inner)) return joined({&batch, &free, &summed});
  if (move_to_back(free, writer_inner)) return joined({&batch, &summed, &free});
  // Here that is a batch label, which is worth keeping innermost only if the result has it there.
  if (result.modes.back().label == writer_inner) return joined({&free, &summed, &batch});
  return joined({&batch, &summed, &free});
}

/// One way to lay out a chain of intermediates, from its last reader back to one of them.
struct Trail {
  Labels order;
  /// Of the steps that read the intermediates so far.
  double price = 0;
  /// The same with the step that writes this one, from its inputs as they are easiest to write.
  double outlook = 0;
  /// The trail that this one continues.
  std::size_t previous = 0;
};

/// Keeps the two trails of the best outlook, first the better, and the cheapest so far. That one
/// may hand its order on to earlier steps, until a small tensor takes the permutation.
void prune(std::vector<Trail>& trails) {
  std::ranges::sort(trails, [](const Trail& a, const Trail& b) {
    if (a.outlook != b.outlook) return a.outlook < b.outlook;
    return std::ranges::lexicographical_compare(a.order, b.order);
  });
  if (trails.size() <= 3) return;
  std::iter_swap(trails.begin() + 2,
                 std::ranges::min_element(trails.begin() + 2, trails.end(), {}, &Trail::price));
  trails.resize(3);
}

class Layouts {
 public:
  Layouts(const Problem& problem, const Tree& tree, const Backend& backend)
      : problem_(problem), tree_(tree), backend_(backend), settled_(tree.nodes()) {
    nodes_.reserve(tree_.nodes());
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) nodes_.push_back(shared_modes(leaf));
    for (int node = tree_.leaves(); node < tree_.nodes() - 1; ++node) {
      nodes_.push_back(compact(writer_order(node)));
    }
    nodes_.push_back(problem_.output);
  }

  double price_as_written() && {
    double total = 0;
    for (int node = tree_.leaves(); node < tree_.nodes() - 1; ++node) {
      nodes_[node] = compact(writer_order(node));
      const double outermost = price_into(node);
      const Strided usual = std::exchange(nodes_[node], compact(writer_order(node, true)));
      const double innermost = price_into(node);
      if (outermost <= innermost) nodes_[node] = usual;
      total += std::min(outermost, innermost);
    }
    return total + price_into(tree_.nodes() - 1);
  }

  std::vector<Strided> choose() && {
    double cost = 0;
    for (int node = tree_.leaves(); node < tree_.nodes(); ++node) cost += cost_into(node);
    heavy_cost_ = std::max(heavy_cost, heavy_share * cost);

    // From the root down, so that each reader's result is settled. The smaller branch yields.
    for (int node = tree_.nodes() - 1; node >= tree_.leaves(); --node) {
      const auto [smaller, larger] = by_size(node);
      settle({larger, smaller, node});
      settle({smaller, larger, node});
    }
    nodes_.pop_back();
    nodes_.erase(nodes_.begin(), nodes_.begin() + tree_.leaves());
    return std::move(nodes_);
  }

 private:
  /// A node, as one input of the step that makes `reader`.
  struct Use {
    int node;
    int sibling;
    int reader;
  };

  bool keeps(int node, int label) const {
    return std::ranges::binary_search(tree_.labels(node), label);
  }

  Merge by_size(int node) const {
    const auto [left, right] = tree_.children(node);
    return tree_.size(left) <= tree_.size(right) ? Merge{left, right} : Merge{right, left};
  }

  Strided shared_modes(int leaf) const {
    const Strided& input = problem_.inputs[leaf];
    Strided shared{input.dtype, input.conjugate, {}};
    for (const Mode& mode : input.modes) {
      if (keeps(leaf, mode.label)) shared.modes.push_back(mode);
    }
    return shared;
  }

  Strided compact(const Labels& order) const {
    Strided tensor{problem_.partial(), false, SmallVector<Mode>(order.size()), true};
    Index stride = size_of(tensor.dtype);
    for (std::size_t axis = order.size(); axis-- > 0;) {
      tensor.modes[axis] = {order[axis], stride};
      stride *= problem_.extents[order[axis]];
    }
    return tensor;
  }

  /// The order that is easiest to write: the larger input's, under or over the labels new to it.
  Labels writer_order(int node, bool new_innermost = false) const {
    const auto [smaller, larger] = by_size(node);
    Labels added;
    for (const auto [label, stride] : nodes_[smaller].modes) {
      if (keeps(node, label) && !keeps(larger, label)) added.push_back(label);
    }
    Labels kept;
    for (const auto [label, stride] : nodes_[larger].modes) {
      if (keeps(node, label)) kept.push_back(label);
    }
    return new_innermost ? joined({&kept, &added}) : joined({&added, &kept});
  }

  double price_into(int node) const {
    const auto [left, right] = tree_.children(node);
    const std::array<const Strided*, 2> inputs{&nodes_[left], &nodes_[right]};
    const Step step = make_step(problem_, inputs, nodes_[node]).step;
    return volume_of(step) <= max_volume ? backend_.price(step) : infinity;
  }

  double cost_into(int node) const {
    const auto [left, right] = tree_.children(node);
    Product product{.multiply_adds = tree_.size(left), .size = tree_.size(node)};
    for (const int label : tree_.labels(right)) {
      if (!keeps(left, label)) product.multiply_adds *= tree_.network().extent(label);
    }
    return product.cost(Objective::time);
  }

  bool is_open(int node) const { return node >= tree_.leaves() && !settled_[node]; }

  bool is_heavy(const Use& use) const {
    return is_open(use.node) && cost_into(use.node) + cost_into(use.reader) >= heavy_cost_;
  }

  Labels usual(const Use& use) const {
    const Strided& written = nodes_[use.node];
    if (written.modes.size() < 2) return written.labels();
    return usual_order(Groups(written, nodes_[use.sibling], nodes_[use.reader]),
                       written.modes.back().label, nodes_[use.reader]);
  }

  std::vector<Labels> candidates(const Use& use) const {
    const auto [batch, free, summed, kept] =
        Groups(nodes_[use.node], nodes_[use.sibling], nodes_[use.reader]);
    std::vector<Labels> orders;
    for (const Labels& order :
         {usual(use), joined({&batch, &summed, &free}), joined({&batch, &free, &summed}),
          joined({&free, &summed, &batch}), joined({&summed, &kept}), nodes_[use.node].labels()}) {
      if (std::ranges::count(orders, order) == 0) orders.push_back(order);
    }
    return orders;
  }

  /// The price of one step if a node has this order. A sibling that is still open follows it.
  double price_with(const Use& use, const Labels& order, int step) {
    const Strided node = std::exchange(nodes_[use.node], compact(order));
    const Strided sibling = nodes_[use.sibling];
    if (is_open(use.sibling)) {
      nodes_[use.sibling] = compact(usual({use.sibling, use.node, use.reader}));
    }
    const double price = price_into(step);
    nodes_[use.node] = node;
    nodes_[use.sibling] = sibling;
    return price;
  }

  /// The best ways to continue the reader's trails, of which there are none at the start.
  std::vector<Trail> extend(const Use& use, std::span<const Trail> trails) {
    std::vector<Trail> longer;
    for (std::size_t i = 0; i < std::max<std::size_t>(1, trails.size()); ++i) {
      if (!trails.empty()) nodes_[use.reader] = compact(trails[i].order);
      for (const Labels& order : candidates(use)) {
        const double before = trails.empty() ? 0 : trails[i].price;
        const Trail trail{
            .order = order, .price = before + price_with(use, order, use.reader), .previous = i};
        const auto same = std::ranges::find(longer, order, &Trail::order);
        if (same == longer.end()) {
          longer.push_back(trail);
        } else if (trail.price < same->price) {
          *same = trail;
        }
      }
    }
    for (Trail& trail : longer)
      trail.outlook = trail.price + price_with(use, trail.order, use.node);
    prune(longer);
    return longer;
  }

  /// Lays out a node, and with a heavy one the chain of heavy larger inputs that leads to it.
  void settle(Use use) {
    if (!is_open(use.node)) return;
    if (!is_heavy(use)) {
      nodes_[use.node] = compact(usual(use));
      settled_[use.node] = true;
      return;
    }
    std::vector<std::pair<int, std::vector<Trail>>> chain;
    while (is_heavy(use)) {
      chain.emplace_back(use.node,
                         extend(use, chain.empty() ? std::span<Trail>() : chain.back().second));
      const auto [smaller, larger] = by_size(use.node);
      use = {larger, smaller, use.node};
    }
    for (std::size_t best = 0; !chain.empty(); chain.pop_back()) {
      const auto& [node, trails] = chain.back();
      nodes_[node] = compact(trails[best].order);
      settled_[node] = true;
      best = trails[best].previous;
    }
  }

  const Problem& problem_;
  const Tree& tree_;
  const Backend& backend_;
  /// Until it is settled, an intermediate has the order that is easiest to write.
  std::vector<Strided> nodes_;
  std::vector<bool> settled_;
  double heavy_cost_ = 0;
};

}  // namespace

std::vector<Strided> lay_out_intermediates(const Problem& problem, const Tree& tree,
                                           const Backend& backend) {
  if (tree.leaves() <= 2) return {};
  return Layouts(problem, tree, backend).choose();
}

double price_tree(const Problem& problem, const Tree& tree, const Backend& backend) {
  return Layouts(problem, tree, backend).price_as_written();
}

}  // namespace ricci
