#include "core/overlap.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <vector>

namespace ricci {
namespace {

/// The offset of every byte of every element, in ascending order.
std::vector<Index> bytes_of(const Layout& layout, Index start) {
  std::vector<Index> bytes(size_of(layout.dtype));
  std::iota(bytes.begin(), bytes.end(), start);
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    std::vector<Index> more;
    for (Index i = 0; i < layout.extents[axis]; ++i) {
      for (const Index byte : bytes) more.push_back(byte + (i * layout.byte_strides[axis]));
    }
    bytes = more;
  }
  std::ranges::sort(bytes);
  return bytes;
}

Layout random_layout(std::mt19937& random) {
  constexpr std::array dtypes{DType::int8, DType::int16, DType::float32};
  Layout layout;
  layout.dtype = dtypes[random() % dtypes.size()];
  const Index unit = random() % 2 == 0 ? 1 : 4;
  for (auto rank = random() % 5; rank > 0; --rank) {
    layout.extents.push_back(random() % 30 == 0 ? 0 : 1 + (random() % 3));
    layout.byte_strides.push_back(unit * (static_cast<Index>(random() % 41) - 20));
  }
  return layout;
}

TEST(Overlap, OfTwoTensorsAgreesWithBruteForce) {
  std::mt19937 random(1);
  const std::array<std::byte, 40> memory{};
  int overlapping = 0;
  constexpr int trials = 6000;
  for (int trial = 0; trial < trials; ++trial) {
    const Layout a = random_layout(random);
    const Layout b = random_layout(random);
    const Index a_start = random() % memory.size();
    const Index b_start = random() % memory.size();
    std::vector<Index> shared;
    std::ranges::set_intersection(bytes_of(a, a_start), bytes_of(b, b_start),
                                  std::back_inserter(shared));
    ASSERT_EQ(overlap(&memory[a_start], a, &memory[b_start], b), !shared.empty()) << trial;
    overlapping += shared.empty() ? 0 : 1;
  }
  EXPECT_GT(overlapping, trials / 10);
  EXPECT_LT(overlapping, trials * 9 / 10);
}

TEST(Overlap, OfOneTensorAgreesWithBruteForce) {
  std::mt19937 random(2);
  int overlapping = 0;
  constexpr int trials = 6000;
  for (int trial = 0; trial < trials; ++trial) {
    const Layout layout = random_layout(random);
    const std::vector<Index> bytes = bytes_of(layout, 0);
    const bool expected = std::ranges::adjacent_find(bytes) != bytes.end();
    ASSERT_EQ(overlaps_itself(layout), expected) << trial;
    overlapping += expected ? 1 : 0;
  }
  EXPECT_GT(overlapping, trials / 20);
  EXPECT_LT(overlapping, trials * 9 / 10);
}

TEST(Overlap, LargeBlocksOfOneArrayAreDecided) {
  // Rows of 1001 doubles. Only addresses are compared, so the first row stands for all.
  constexpr Index row = 1001 * 8;
  constexpr Index rows = 1'000'000;
  const std::vector<double> first_rows(2002);
  const double* start = first_rows.data();

  const Layout half{DType::float64, {rows, 500}, {row, 8}};
  EXPECT_FALSE(overlap(start, half, start + 500, half));
  EXPECT_TRUE(overlap(start, half, start + 499, half));
  const Layout alternate_columns{DType::float64, {rows, 500}, {row, 16}};
  EXPECT_FALSE(overlap(start, alternate_columns, start + 1, alternate_columns));
  const Layout alternate_rows{DType::float64, {rows, 1001}, {2 * row, 8}};
  EXPECT_FALSE(overlap(start, alternate_rows, start + 1001, alternate_rows));
  const Layout transposed_half{DType::float64, {500, rows}, {8, row}};
  EXPECT_FALSE(overlap(start, half, start + 500, transposed_half));
}

TEST(Overlap, UndecidedCountsAsOverlap) {
  // The sums of these strides are all distinct, as their low bits show, but a search cannot tell.
  const auto layout_of_rank = [](int rank) {
    Layout layout{DType::int8, {}, {}};
    for (int axis = 0; axis < rank; ++axis) {
      layout.extents.push_back(2);
      layout.byte_strides.push_back((Index{1000 - (axis * axis)} << 32) +
                                    (Index{1} << (30 - axis)));
    }
    return layout;
  };
  EXPECT_FALSE(overlaps_itself(layout_of_rank(8)));
  EXPECT_TRUE(overlaps_itself(layout_of_rank(30)));
}

}  // namespace
}  // namespace ricci
