#include "network/tree_layout.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace ricci::cli {

std::vector<GridPlace> lay_out(const Picture& picture) {
  const std::vector<Picture::Node>& nodes = picture.nodes;
  std::vector<GridPlace> places(nodes.size());
  for (std::size_t i = picture.inputs; i < nodes.size(); ++i) {
    places[i].rows = places[nodes[i].left].rows + places[nodes[i].right].rows;
    places[i].column = 1 + std::max(places[nodes[i].left].column, places[nodes[i].right].column);
  }
  // Each subtree gets its first row. With the deeper one on top, a chain of steps is a staircase.
  for (std::size_t i = nodes.size(); i-- > picture.inputs;) {
    int upper = nodes[i].left;
    int lower = nodes[i].right;
    if (places[upper].column < places[lower].column) std::swap(upper, lower);
    places[upper].row = places[i].row;
    places[lower].row = places[i].row + places[upper].rows;
  }
  for (std::size_t i = picture.inputs; i < nodes.size(); ++i) {
    places[i].row = (places[nodes[i].left].row + places[nodes[i].right].row) / 2;
  }
  return places;
}

}  // namespace ricci::cli
