#include "plan/order/path.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include <ricci/core/error.hpp>

#include "plan/order/order.hpp"
#include "plan/order/shrinking_list.hpp"
#include "plan/order/simplify.hpp"

namespace ricci {
namespace {

/// Removes the places that entry `number` of the path names from the list, and returns them.
SmallVector<int> take(ShrinkingList& list, const Path& path, std::size_t number) {
  const auto refusal = [&](std::string_view fault) {
    return Error(fmt::format("entry {} of the path, ({}), {}", number + 1,
                             fmt::join(path[number], ", "), fault));
  };
  if (path[number].empty()) throw refusal("is empty");
  SmallVector<int> places;
  for (const int position : path[number]) {
    if (position < 0 || position >= list.size()) {
      throw refusal(fmt::format("names position {}, but by then the positions run from 0 to {}",
                                position, list.size() - 1));
    }
    places.push_back(list.place_at(position));
  }
  SmallVector<int> positions{std::span(path[number])};
  std::ranges::sort(positions, std::greater{});
  if (const int* twice = std::ranges::adjacent_find(positions); twice != positions.end()) {
    throw refusal(fmt::format("names position {} twice", *twice));
  }
  for (const int place : places) list.erase(place);
  return places;
}

int merge_all(Tree& tree, std::span<const int> nodes, Search search, const Context& context) {
  if (nodes.size() == 2) return tree.merge(nodes[0], nodes[1]);
  if (nodes.size() == 1) return nodes[0];
  const Core part(tree, {nodes.begin(), nodes.end()});
  return part.graft(search_order(part.network(), search, context).tree.merges(), tree);
}

}  // namespace

Tree follow_path(const Network& network, const Path& path, Search search, const Context& context) {
  Tree tree(network);
  ShrinkingList list(tree.leaves(), path.size());
  std::vector<int> node_at(tree.leaves() + path.size());
  std::iota(node_at.begin(), node_at.end(), 0);
  for (std::size_t number = 0; number < path.size(); ++number) {
    SmallVector<int> nodes = take(list, path, number);
    for (int& node : nodes) node = node_at[node];
    node_at[tree.leaves() + number] = merge_all(tree, nodes, search, context);
    list.append();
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
  ShrinkingList list(tree.leaves(), tree.merges().size());
  for (const auto [left, right] : tree.merges()) {
    path.push_back(
        {list.position_of(std::min(left, right)), list.position_of(std::max(left, right))});
    list.erase(left);
    list.erase(right);
    list.append();
  }
  return path;
}

}  // namespace ricci
