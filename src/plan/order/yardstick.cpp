#include "plan/order/yardstick.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <iterator>
#include <queue>
#include <tuple>
#include <utility>

#include "plan/order/int_lists.hpp"

namespace ricci {
namespace {

/// The method is defined on whole numbers of any length. This comes nearest.
using Wide = long double;

class Yardstick {
 public:
  Yardstick(const Network& network, Meter& meter)
      : network_(network),
        meter_(meter),
        leaves_(static_cast<int>(network.inputs.size())),
        labels_(network.extents.size()),
        table_(std::bit_ceil(4 * network.inputs.size()), -1) {
    shapes_.reserve(2 * network.inputs.size());
    merges_.reserve(network.inputs.size());
    std::vector<int> counts(labels_.size());
    for (const LabelSet& input : network.inputs) {
      for (const int label : input) labels_[label].open = ++counts[label] == leaves_;
    }
    for (const int label : network.output) labels_[label].open = true;
  }

  std::optional<Merges> run() && {
    for (int leaf = 0; leaf < leaves_; ++leaf) enter(network_.inputs[leaf], leaf);
    for (Label& label : labels_) {
      std::ranges::sort(label.holders, {}, [&](int shape) { return shapes_[shape].node; });
      const std::span<const int> holders = label.holders;
      for (std::size_t i = 0; i + 1 < holders.size(); ++i) {
        if (!propose(holders[i], holders.subspan(i + 1))) return {};
      }
    }
    for (std::vector<int> partners; !proposals_.empty();) {
      const auto [rank, left, right, product] = proposals_.top();
      proposals_.pop();
      if (shapes_[left].node < 0 || shapes_[right].node < 0) continue;
      const int node = merge(leave(left), leave(right));
      const int shape = enter(std::move(products_[product]), node);
      partners.clear();
      shapes_[shape].seen_by = node;
      for (const int label : shapes_[shape].labels) {
        for (const int other : labels_[label].holders) {
          if (std::exchange(shapes_[other].seen_by, node) != node) partners.push_back(other);
        }
      }
      if (!partners.empty() && !propose(shape, partners)) return {};
    }
    join_rest();
    return std::move(merges_);
  }

 private:
  /// A set of labels. Tensors with the same set are multiplied at once, so at most one has it.
  struct Shape {
    LabelSet labels;
    Wide size = 1;
    int node = -1;
    int seen_by = -1;
  };

  struct Label {
    /// Shapes, and none if it is open.
    SmallVector<int, 4> holders;
    bool open = false;
    int marked_by = -1;

    bool outlives(std::size_t merged) const { return open || holders.size() > merged; }
  };

  /// The growth in elements with its rounding error, then the newer node and the older.
  using Rank = std::tuple<Wide, Wide, int, int>;

  int merge(int left, int right) {
    merges_.push_back({left, right});
    return leaves_ + static_cast<int>(merges_.size()) - 1;
  }

  Wide size_of(const LabelSet& labels) const {
    Wide size = 1;
    for (const int label : labels) size *= network_.extent(label);
    return size;
  }

  int shape_of(LabelSet labels) {
    int& shape =
        slot_for(table_, labels, [&](int other) { return std::span(shapes_[other].labels); });
    if (shape < 0) {
      shape = static_cast<int>(shapes_.size());
      const Wide size = size_of(labels);
      shapes_.push_back({std::move(labels), size});
    }
    return shape;
  }

  int enter(LabelSet labels, int node) {
    const int shape = shape_of(std::move(labels));
    const int twin = shapes_[shape].node;
    shapes_[shape].node = twin < 0 ? node : merge(twin, node);
    for (const int label : shapes_[shape].labels) {
      if (twin < 0 && !labels_[label].open) labels_[label].holders.push_back(shape);
    }
    return shape;
  }

  int leave(int shape) {
    for (const int label : shapes_[shape].labels) {
      SmallVector<int, 4>& holders = labels_[label].holders;
      if (labels_[label].open) continue;
      *std::ranges::find(holders, shape) = holders.back();
      holders.pop_back();
    }
    return std::exchange(shapes_[shape].node, -1);
  }

  /// Queues the merge of `shape` with the best of `partners`.
  bool propose(int shape, std::span<const int> partners) {
    const Shape& own = shapes_[shape];
    Wide kept = 1;
    for (const int label : own.labels) {
      labels_[label].marked_by = shape;
      if (labels_[label].outlives(1)) kept *= network_.extent(label);
    }
    std::optional<std::pair<Rank, int>> best;
    std::size_t visits = 4 * own.labels.size();
    for (const int partner : partners) {
      const Shape& other = shapes_[partner];
      Wide gained = 1;
      Wide summed = 1;
      for (const int label : other.labels) {
        const Label& state = labels_[label];
        if (state.marked_by != shape && state.outlives(1)) gained *= network_.extent(label);
        if (state.marked_by == shape && !state.outlives(2)) summed *= network_.extent(label);
      }
      visits += 8 + other.labels.size();
      const Wide smaller = std::min(own.size, other.size);
      const Wide over_larger = (kept / summed * gained) - std::max(own.size, other.size);
      const Wide growth = over_larger - smaller;
      if (!std::isfinite(growth)) return false;
      const Rank rank{growth, over_larger - growth - smaller, std::max(own.node, other.node),
                      std::min(own.node, other.node)};
      if (!best || rank < best->first) best = {rank, partner};
    }
    const LabelSet& theirs = shapes_[best->second].labels;
    both_.clear();
    std::ranges::merge(own.labels, theirs, std::back_inserter(both_));
    LabelSet& product = products_.emplace_back();
    for (std::size_t i = 0, count = 0; i < both_.size(); i += count) {
      count = i + 1 < both_.size() && both_[i + 1] == both_[i] ? 2 : 1;
      if (labels_[both_[i]].outlives(count)) product.push_back(both_[i]);
    }
    proposals_.emplace(best->first, shape, best->second, static_cast<int>(products_.size()) - 1);
    return meter_.allows(200 + (3.0 * static_cast<double>(visits + both_.size())));
  }

  void join_rest() {
    using Part = std::tuple<Wide, int, int>;
    std::priority_queue<Part, std::vector<Part>, std::greater<>> parts;
    products_.clear();
    const auto add = [&](LabelSet open, int node) {
      parts.emplace(size_of(open), node, static_cast<int>(products_.size()));
      products_.push_back(std::move(open));
    };
    for (const Shape& shape : shapes_) {
      if (shape.node < 0) continue;
      LabelSet open;
      std::ranges::copy_if(shape.labels, std::back_inserter(open),
                           [&](int label) { return labels_[label].open; });
      add(std::move(open), shape.node);
    }
    while (parts.size() > 1) {
      const auto [left_size, left, left_labels] = parts.top();
      parts.pop();
      const auto [right_size, right, right_labels] = parts.top();
      parts.pop();
      LabelSet open;
      std::ranges::set_union(products_[left_labels], products_[right_labels],
                             std::back_inserter(open));
      add(std::move(open), merge(left, right));
    }
  }

  /// Two shapes, and the place of their product's labels.
  using Proposal = std::tuple<Rank, int, int, int>;

  const Network& network_;
  Meter& meter_;
  int leaves_;
  std::vector<Label> labels_;
  std::vector<Shape> shapes_;
  /// A hash table of `shapes_`, at most half full.
  std::vector<int> table_;
  std::priority_queue<Proposal, std::vector<Proposal>, std::greater<>> proposals_;
  std::vector<LabelSet> products_;
  std::vector<int> both_;
  Merges merges_;
};

}  // namespace

std::optional<Merges> yardstick_order(const Network& network, Meter& meter) {
  return Yardstick(network, meter).run();
}

}  // namespace ricci
