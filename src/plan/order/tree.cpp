#include "plan/order/tree.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

namespace ricci {
namespace {

/// Keeps the product of two fills above 0, and so an infinite volume from giving NaN.
constexpr double least_fill = 1e-150;

/// The share of its cost that a merge of constants adds to one run, of the many that a plan serves.
constexpr double constant_weight = 1e-3;

// In nanoseconds.
constexpr double work_per_merge = 120;
constexpr double work_per_label = 10;

/// Calls `visit(label, count)` for each label of either set, in order; `count` of them have it.
template <class Visit>
void for_union(const LabelSet& left, const LabelSet& right, Visit visit) {
  const int* l = left.begin();
  const int* r = right.begin();
  while (l != left.end() && r != right.end()) {
    const int label = std::min(*l, *r);
    visit(label, *l == *r ? 2 : 1);
    if (*l == label) ++l;
    if (*r == label) ++r;
  }
  for (; l != left.end(); ++l) visit(*l, 1);
  for (; r != right.end(); ++r) visit(*r, 1);
}

}  // namespace

double Network::log2_size(const LabelSet& labels) const {
  // Far from overflow even after one more extent.
  constexpr double large = 0x1p900;
  double bits = 0;
  double size = 1;
  for (const int label : labels) {
    size *= extent(label);
    if (size > large) bits += std::log2(std::exchange(size, 1.0));
  }
  return bits + std::log2(size);
}

Product Product::of(double volume, double elements, Content left, Content right) {
  const bool constant = left.constant && right.constant;
  const double fills = left.fill * right.fill;
  if (fills >= 1) return {volume, elements, {1, constant}};
  const double multiply_adds = volume * fills;
  if (!(multiply_adds < elements)) return {multiply_adds, elements, {1, constant}};
  return {multiply_adds, multiply_adds, {std::max(least_fill, multiply_adds / elements), constant}};
}

double Product::cost(Objective objective) const {
  const double traffic = objective == Objective::time ? traffic_weight * size : 0;
  return (multiply_adds + traffic) * (content.constant ? constant_weight : 1);
}

Tree::Tree(const Network& network) : network_(&network), holders_(network.extents.size()) {
  for (const int label : network.output) ++holders_[label];
  for (const LabelSet& input : network.inputs) {
    for (const int label : input) ++holders_[label];
  }
  nodes_.reserve(2 * network.inputs.size());
  merges_.reserve(network.inputs.size());
  for (const LabelSet& input : network.inputs) {
    const std::size_t leaf = nodes_.size();
    Node& node = nodes_.emplace_back();
    if (!network.fills.empty())
      node.content.fill = std::clamp(network.fills[leaf], least_fill, 1.0);
    node.content.constant = !network.constants.empty() && network.constants[leaf];
    for (const int label : input) {
      if (holders_[label] == 1 && network.sums_lone_labels) {
        node.content.fill = std::min(1.0, node.content.fill * network.extent(label));
        continue;
      }
      node.labels.push_back(label);
      node.size *= network.extent(label);
    }
  }
}

Tree::Tree(const Network& network, const Merges& merges) : Tree(network) {
  for (const auto [left, right] : merges) merge(left, right);
}

std::pair<double, double> Tree::volumes(int left, int right) const {
  double volume = 1;
  double elements = 1;
  for_union(labels(left), labels(right), [&](int label, int count) {
    volume *= network_->extent(label);
    if (holders_[label] > count) elements *= network_->extent(label);
  });
  return {volume, elements};
}

Product Tree::product(int left, int right) const {
  const auto [volume, elements] = volumes(left, right);
  return Product::of(volume, elements, content(left), content(right));
}

int Tree::merge(int left, int right) {
  const auto [volume, elements] = volumes(left, right);
  const Product merged = Product::of(volume, elements, content(left), content(right));
  Node node{.labels = {}, .size = elements, .content = merged.content};
  node.labels.reserve(std::max(labels(left).size(), labels(right).size()));
  for_union(labels(left), labels(right), [&](int label, int count) {
    if (holders_[label] > count) node.labels.push_back(label);
    holders_[label] -= count - 1;
  });
  node.cost = merged.cost(network_->objective);
  cost_ += node.cost;
  multiply_adds_ += merged.multiply_adds;
  work_ += work_per_merge + (work_per_label * static_cast<double>(node.labels.size()));
  merges_.push_back({left, right});
  nodes_.push_back(std::move(node));
  return nodes() - 1;
}

LabelSet Tree::kept_labels(std::span<const int> nodes) const {
  std::vector<int> all;
  for (const int node : nodes) all.insert(all.end(), labels(node).begin(), labels(node).end());
  std::ranges::sort(all);
  LabelSet kept;
  for (auto run = all.begin(); run != all.end();) {
    const auto next = std::upper_bound(run, all.end(), *run);
    if (holders_[*run] > next - run) kept.push_back(*run);
    run = next;
  }
  return kept;
}

Network Tree::network_of(std::span<const int> nodes) const {
  Network part{.extents = network_->extents,
               .inputs = {},
               .output = kept_labels(nodes),
               .objective = network_->objective,
               .sums_lone_labels = network_->sums_lone_labels};
  part.inputs.reserve(nodes.size());
  for (const int node : nodes) {
    part.inputs.push_back(labels(node));
    if (!network_->fills.empty()) part.fills.push_back(content(node).fill);
    if (!network_->constants.empty()) part.constants.push_back(content(node).constant);
  }
  return part;
}

void merge_smallest_first(Tree& tree, std::span<const int> nodes) {
  using Sized = std::pair<double, int>;
  std::priority_queue<Sized, std::vector<Sized>, std::greater<>> parts;
  for (const int node : nodes) parts.emplace(tree.entries(node), node);
  while (parts.size() > 1) {
    const int smallest = parts.top().second;
    parts.pop();
    const int node = tree.merge(smallest, parts.top().second);
    parts.pop();
    parts.emplace(tree.entries(node), node);
  }
}

Merges children_first(const Merges& merges) {
  const int count = static_cast<int>(merges.size());
  const int leaves = count + 1;
  Merges ordered(count);
  if (count == 0) return ordered;
  // Breadth first from the root, into places that count down.
  int next = count - 1;
  ordered[next] = merges.back();
  const auto place = [&](int& node) {
    if (node < leaves) return;
    ordered[--next] = merges[node - leaves];
    node = leaves + next;
  };
  for (int at = count - 1; at >= 0; --at) {
    place(ordered[at].right);
    place(ordered[at].left);
  }
  return ordered;
}

Tree depth_first(const Tree& tree) {
  const int leaves = tree.leaves();
  std::vector<int> weights(leaves, 1);
  for (const auto [left, right] : tree.merges()) weights.push_back(weights[left] + weights[right]);

  // Parents before children and the smaller branch first: the reverse of the order wanted.
  std::vector<int> reversed;
  for (std::vector<int> stack{tree.nodes() - 1}; !stack.empty();) {
    const int node = stack.back();
    stack.pop_back();
    if (node < leaves) continue;
    reversed.push_back(node);
    auto [larger, smaller] = tree.children(node);
    if (weights[larger] < weights[smaller]) std::swap(larger, smaller);
    stack.insert(stack.end(), {larger, smaller});
  }

  Tree ordered(tree.network());
  std::vector<int> renamed(tree.nodes());
  for (int leaf = 0; leaf < leaves; ++leaf) renamed[leaf] = leaf;
  for (; !reversed.empty(); reversed.pop_back()) {
    const auto [left, right] = tree.children(reversed.back());
    renamed[reversed.back()] = ordered.merge(renamed[left], renamed[right]);
  }
  return ordered;
}

}  // namespace ricci
