#include "plan/order/path.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include <ricci/core/error.hpp>

#include "plan/order/order.hpp"

namespace ricci {
namespace {

std::vector<int> leaves_of(const Tree& tree) {
  std::vector<int> nodes(tree.leaves());
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

/// Removes the nodes that entry `number` of the path names from the list, and returns them.
std::vector<int> take(std::vector<int>& list, const Path& path, std::size_t number) {
  const auto refusal = [&](std::string_view fault) {
    return Error(fmt::format("entry {} of the path, ({}), {}", number + 1,
                             fmt::join(path[number], ", "), fault));
  };
  if (path[number].empty()) throw refusal("is empty");
  std::vector<int> nodes;
  for (const int position : path[number]) {
    if (position < 0 || position >= std::ssize(list)) {
      throw refusal(fmt::format("names position {}, but by then the positions run from 0 to {}",
                                position, list.size() - 1));
    }
    nodes.push_back(list[position]);
  }
  std::vector<int> positions = path[number];
  std::ranges::sort(positions, std::greater{});
  if (const auto twice = std::ranges::adjacent_find(positions); twice != positions.end()) {
    throw refusal(fmt::format("names position {} twice", *twice));
  }
  for (const int position : positions) list.erase(list.begin() + position);
  return nodes;
}

int merge_all(Tree& tree, std::vector<int> nodes, Search search) {
  if (nodes.size() == 2) return tree.merge(nodes[0], nodes[1]);
  if (nodes.size() == 1) return nodes[0];
  Network part{tree.network().extents, {}, tree.kept_labels(nodes), tree.network().objective};
  for (const int node : nodes) {
    part.inputs.push_back(tree.labels(node));
    if (!tree.network().fills.empty()) part.fills.push_back(tree.content(node).fill);
    if (!tree.network().constants.empty()) part.constants.push_back(tree.content(node).constant);
  }
  const Tree branch = search_order(part, search);
  for (const auto [left, right] : branch.merges()) {
    nodes.push_back(tree.merge(nodes[left], nodes[right]));
  }
  return nodes.back();
}

}  // namespace

Tree follow_path(const Network& network, const Path& path, Search search) {
  Tree tree(network);
  std::vector<int> list = leaves_of(tree);
  for (std::size_t number = 0; number < path.size(); ++number) {
    const int node = merge_all(tree, take(list, path, number), search);
    list.push_back(node);
  }
  if (list.size() > 1) {
    throw Error(fmt::format("the path must contract {} operands into one, but leaves {}",
                            tree.leaves(), list.size()));
  }
  return tree;
}

Path path_of(const Tree& tree) {
  if (tree.leaves() == 1) return {{0}};
  Path path;
  path.reserve(tree.merges().size());
  std::vector<int> list = leaves_of(tree);
  int next = tree.leaves();
  for (const auto [left, right] : tree.merges()) {
    const auto first = std::ranges::lower_bound(list, std::min(left, right)) - list.begin();
    const auto second = std::ranges::lower_bound(list, std::max(left, right)) - list.begin();
    path.push_back({static_cast<int>(first), static_cast<int>(second)});
    list.erase(list.begin() + second);
    list.erase(list.begin() + first);
    list.push_back(next++);
  }
  return path;
}

}  // namespace ricci
