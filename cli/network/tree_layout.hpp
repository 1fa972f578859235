#pragma once

#include <vector>

#include "network/picture.hpp"

namespace ricci::cli {

/// A node's place on a grid.
struct GridPlace {
  /// 0 for an input; a step is one further than the further of its two operands.
  int column = 0;
  /// Each input has a whole row, and a step lies midway between its operands.
  double row = 0;
  /// The rows of all inputs that lead here.
  int rows = 1;
};

/// Places a tree so that no edges cross, in linear time and at any depth.
std::vector<GridPlace> lay_out(const Picture& picture);

}  // namespace ricci::cli
