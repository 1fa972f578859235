#include "plan/order/slicing.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "examples.hpp"
#include "plan/order/order.hpp"

namespace ricci {
namespace {

TEST(SliceTree, IsCloseToTheBestOfAllSetsOfCuts) {
  std::mt19937 random(5);
  double log2_excess = 0;
  for (int trial = 0; trial < 6; ++trial) {
    const Example example = lattice(3, 2, &random);
    const Network network = example.network(Objective::flops);
    const Tree tree = depth_first(search_order(network, Search::none).tree);
    const double room = std::exp2(slice_tree(tree).log2_peak - 2);
    const Slicing found = slice_tree(tree, {.room = room});
    ASSERT_TRUE(found.fits);
    ASSERT_LE(found.log2_peak, std::log2(room) + 1e-9);

    double least = found.log2_multiply_adds;
    for (int a = 0; a < std::ssize(example.extents); ++a) {
      for (int b = 0; b < a; ++b) {
        for (int c = -1; c < b; ++c) {
          SliceGoal goal{.given = {{a, 1}, {b, 1}}};
          if (c >= 0) goal.given.push_back({c, 1});
          const Slicing given = slice_tree(tree, goal);
          if (std::exp2(given.log2_peak) <= room) least = std::min(least, given.log2_multiply_adds);
        }
      }
    }
    log2_excess += found.log2_multiply_adds - least;
  }
  EXPECT_LT(log2_excess / 6, 0.1);
}

TEST(SliceTree, CountsAHoistedProductInThePeak) {
  // (AB)(CD), with a cut of the output label that only D has.
  const std::vector<Index> extents{3, 5, 7, 11, 13};
  const Network network{extents, {{0, 1}, {1, 2}, {2, 3}, {3, 4}}, {0, 4}};
  Tree tree(network);
  const int left = tree.merge(0, 1);
  tree.merge(left, tree.merge(2, 3));
  const Slicing slicing = slice_tree(tree, {.given = {{4, 2}}});
  EXPECT_EQ(slicing.levels[left], 0);
  EXPECT_NEAR(std::exp2(slicing.log2_peak), (3 * 7) + (7 * 2), 1e-6);
  EXPECT_NEAR(std::exp2(slicing.log2_multiply_adds), (3 * 5 * 7) + (7 * 11 * 13) + (3 * 7 * 13),
              1e-6);
}

TEST(SliceTree, HandlesSizesBeyondADouble) {
  const Example example = lattice(24, Index{1} << 50);
  const Network network = example.network();
  const Tree tree = depth_first(search_order(network, Search::none).tree);
  const Slicing whole = slice_tree(tree);
  EXPECT_NEAR(whole.log2_largest, 25 * 50, 1e-6);
  EXPECT_NEAR(whole.log2_peak, (25 * 50) + 1, 1e-6);
  const Slicing sliced = slice_tree(tree, {.room = 1e6, .max_log2_slices = 10, .thorough = false});
  EXPECT_FALSE(sliced.fits);
  EXPECT_TRUE(std::isfinite(sliced.log2_cost));
}

}  // namespace
}  // namespace ricci
