#include "plan/intermediates.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <limits>

namespace ricci {
namespace {

/// From this cost of its writer and reader together, some hundred microseconds, an intermediate is
/// worth asking the back end about several layouts.
constexpr double heavy_cost = 0x1p22;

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
      if (tensor.has(label)) (sibling.has(label) ? batch : free).push_back(label);
    }
    for (const auto [label, stride] : sibling.modes) {
      if (tensor.has(label) && !result.has(label)) summed.push_back(label);
    }
  }

  Labels batch;
  Labels free;
  Labels summed;
};

bool move_to_back(Labels& labels, int label) {
  int* const found = std::ranges::find(labels, label);
  if (found == labels.end()) return false;
  std::rotate(found, found + 1, labels.end());
  return true;
}

/// Batch labels outermost, and innermost the label along which the writer's large input runs.
Labels usual_order(Groups groups, int writer_inner, const Strided& result) {
  auto& [batch, free, summed] = groups;
  if (move_to_back(summed, writer_inner)) return joined({&batch, &free, &summed});
  if (move_to_back(free, writer_inner)) return joined({&batch, &summed, &free});
  // Here that is a batch label, which is worth keeping innermost only if the result has it there.
  if (result.modes.back().label == writer_inner) return joined({&free, &summed, &batch});
  return joined({&batch, &summed, &free});
}

class Layouts {
 public:
  Layouts(const Problem& problem, const Tree& tree, const Backend& backend)
      : problem_(problem), tree_(tree), backend_(backend) {}

  std::vector<Strided> choose() && {
    nodes_.reserve(tree_.nodes());
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) nodes_.push_back(shared_modes(leaf));
    for (int node = tree_.leaves(); node < tree_.nodes() - 1; ++node) {
      nodes_.push_back(compact(writer_order(node)));
    }
    nodes_.push_back(problem_.output);

    // From the root down, so that each reader's result is settled. The smaller branch yields first.
    for (int node = tree_.nodes() - 1; node >= tree_.leaves(); --node) {
      const auto [smaller, larger] = by_size(node);
      suit_reader(smaller, larger, node);
      suit_reader(larger, smaller, node);
    }
    nodes_.pop_back();
    nodes_.erase(nodes_.begin(), nodes_.begin() + tree_.leaves());
    return std::move(nodes_);
  }

 private:
  bool keeps(int node, int label) const {
    return std::ranges::binary_search(tree_.labels(node), label);
  }

  Merge by_size(int node) const {
    const auto [left, right] = tree_.merges()[node - tree_.leaves()];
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

  /// The order that is easiest to write: the larger input's, under the labels new to it.
  Labels writer_order(int node) const {
    const auto [smaller, larger] = by_size(node);
    Labels order;
    for (const auto [label, stride] : nodes_[smaller].modes) {
      if (keeps(node, label) && !keeps(larger, label)) order.push_back(label);
    }
    for (const auto [label, stride] : nodes_[larger].modes) {
      if (keeps(node, label)) order.push_back(label);
    }
    return order;
  }

  double price_into(int node) const {
    const auto [left, right] = tree_.merges()[node - tree_.leaves()];
    const std::array<const Strided*, 2> inputs{&nodes_[left], &nodes_[right]};
    const Step step = make_step(problem_, inputs, nodes_[node]).step;
    return volume_of(step) <= max_volume ? backend_.price(step) : infinity;
  }

  double cost_into(int node) const {
    const auto [left, right] = tree_.merges()[node - tree_.leaves()];
    Product product{.multiply_adds = tree_.size(left), .size = tree_.size(node)};
    for (const int label : tree_.labels(right)) {
      if (!keeps(left, label)) product.multiply_adds *= tree_.network().extent(label);
    }
    return product.cost(Objective::time);
  }

  void suit_reader(int node, int sibling, int reader) {
    if (node < tree_.leaves() || nodes_[node].modes.size() < 2) return;
    const Labels written = nodes_[node].labels();
    const Groups groups(nodes_[node], nodes_[sibling], nodes_[reader]);
    Labels best = usual_order(groups, written.back(), nodes_[reader]);

    if (cost_into(node) + cost_into(reader) >= heavy_cost) {
      const auto& [batch, free, summed] = groups;
      const std::array candidates{best, joined({&batch, &summed, &free}),
                                  joined({&batch, &free, &summed}),
                                  joined({&free, &summed, &batch}), written};
      double least = infinity;
      for (const Labels& order : candidates) {
        if (&*std::ranges::find(candidates, order) != &order) continue;
        nodes_[node] = compact(order);
        const double price = price_into(node) + price_into(reader);
        if (price < least) {
          least = price;
          best = order;
        }
      }
    }
    nodes_[node] = compact(best);
  }

  const Problem& problem_;
  const Tree& tree_;
  const Backend& backend_;
  std::vector<Strided> nodes_;
};

}  // namespace

std::vector<Strided> lay_out_intermediates(const Problem& problem, const Tree& tree,
                                           const Backend& backend) {
  if (tree.leaves() <= 2) return {};
  return Layouts(problem, tree, backend).choose();
}

}  // namespace ricci
