#include "plan/order/tree.hpp"

#include <algorithm>
#include <utility>

namespace ricci {
namespace {

/// The multiply-adds that take as long as writing one element to memory and reading it back.
/// Reading the inputs costs the same in every order, so it is left out.
constexpr double traffic_weight = 32;

/// Lets multiply-adds break ties between orders of equal size.
constexpr double tie_weight = 1e-6;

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

double Product::cost(Objective objective) const {
  if (objective == Objective::size) return size + (tie_weight * multiply_adds);
  if (objective == Objective::flops) return multiply_adds;
  return multiply_adds + (traffic_weight * size);
}

Tree::Tree(const Network& network) : network_(&network), holders_(network.extents.size()) {
  for (const int label : network.output) ++holders_[label];
  for (const LabelSet& input : network.inputs) {
    for (const int label : input) ++holders_[label];
  }
  nodes_.reserve(2 * network.inputs.size());
  merges_.reserve(network.inputs.size());
  for (const LabelSet& input : network.inputs) {
    Node& node = nodes_.emplace_back();
    for (const int label : input) {
      if (holders_[label] == 1) continue;
      node.labels.push_back(label);
      node.size *= network.extent(label);
    }
  }
}

Product Tree::product(int left, int right) const {
  Product product;
  for_union(labels(left), labels(right), [&](int label, int count) {
    product.multiply_adds *= network_->extent(label);
    if (holders_[label] > count) product.size *= network_->extent(label);
  });
  return product;
}

int Tree::merge(int left, int right) {
  const Product merged = product(left, right);
  Node node{.labels = {}, .size = merged.size};
  for_union(labels(left), labels(right), [&](int label, int count) {
    if (holders_[label] > count) node.labels.push_back(label);
    holders_[label] -= count - 1;
  });
  cost_ += merged.cost(network_->objective);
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
    auto [larger, smaller] = tree.merges()[node - leaves];
    if (weights[larger] < weights[smaller]) std::swap(larger, smaller);
    stack.insert(stack.end(), {larger, smaller});
  }

  Tree ordered(tree.network());
  std::vector<int> renamed(tree.nodes());
  for (int leaf = 0; leaf < leaves; ++leaf) renamed[leaf] = leaf;
  for (; !reversed.empty(); reversed.pop_back()) {
    const auto [left, right] = tree.merges()[reversed.back() - leaves];
    renamed[reversed.back()] = ordered.merge(renamed[left], renamed[right]);
  }
  return ordered;
}

}  // namespace ricci
