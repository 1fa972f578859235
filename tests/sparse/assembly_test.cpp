#include <sstream>
#include <thread>

#include "model.hpp"

namespace ricci::test {
namespace {

TEST(SparseAssembly, MatchesAMapAtAnyRankAndExtent) {
  for_seeds(120, [](Dice& dice) {
    const Shape extents = dice.extents(dice.among({0, 1, 2, 2, 2, 3, 5}), true);
    const DType dtype = dice.dtype();
    const Triplets given = dice.triplets(extents, dice.among({0, 1, 30, 400}), dtype);
    Options options = dice.options();
    options.dtype = dtype;
    options.format = dice.format(extents);
    const SparseTensor sum =
        sparse::from_triplets(given.coordinates(), given.values, extents, options);
    EXPECT_EQ(sum.format(), options.format);
    EXPECT_EQ(sum.dtype(), dtype);
    expect_holds(sum, given.sum);
    if (extents.empty()) return;
    const sparse::Assembly assembly(given.coordinates(), extents, options);
    expect_holds(assembly(given.values, options), given.sum);
  });
}

TEST(SparseAssembly, SumsDuplicatesInTheOrderGiven) {
  for_seeds(8, [](Dice& dice) {
    const Triplets given = dice.triplets({9, 50}, 3000, DType::float64);
    std::vector<double> values(given.values.size());
    Model expected{{9, 50}, {}};
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = 1.0 / static_cast<double>(1 + dice.below(1000));
      expected.entries[{given.lists[0][i], given.lists[1][i]}] += values[i];
    }
    expect_holds(
        sparse::from_triplets(given.lists[0], given.lists[1], values, {9, 50}, dice.options()),
        expected);
    const sparse::Assembly assembly(given.lists[0], given.lists[1], {9, 50}, dice.options());
    expect_holds(assembly(values, dice.options()), expected);
    EXPECT_EQ(assembly(values).pattern(), assembly(given.values).pattern());
    values.pop_back();
    EXPECT_THAT(refusal_of([&] { assembly(values); }),
                HasSubstr("3000 triplets, but there are 2999"));
  });
}

TEST(SparseAssembly, SumsDuplicatesAndLeavesTheSourcesAlone) {
  const std::vector<int> rows = {0, 1, 1};
  const std::vector<std::uint8_t> columns = {1, 0, 0};
  const std::vector<short> values = {1, 1, 1};
  const SparseTensor a = sparse::from_triplets(rows, columns, values, {2, 2});
  expect_holds(a, {{2, 2}, {{{0, 1}, 1}, {{1, 0}, 2}}});
  EXPECT_EQ(a.dtype(), DType::int64);
  EXPECT_THAT(rows, testing::ElementsAre(0, 1, 1));
  EXPECT_THAT(values, testing::Each(1));
}

TEST(SparseAssembly, KeepsEntriesApartWhoseFlatIndicesAgreeIn32Bits) {
  // 4294 * 10^6 + 967296 is 2^32.
  const Shape rows = {0, 4294, 999'999};
  const Shape columns = {0, 967'296, 999'999};
  const std::vector<double> values = {1, 2, 3};
  const SparseTensor a = sparse::from_triplets(rows, columns, values, {1'000'000, 1'000'000});
  EXPECT_EQ(a.format(), Format::csr);
  EXPECT_EQ(a.index_dtype(), DType::int32);
  EXPECT_EQ(a.entries(), 3);
  EXPECT_EQ(a.get<double>({4294, 967'296}), 2);
  const SparseTensor b = sparse::from_triplets(rows, columns, values, {immense, immense});
  EXPECT_EQ(b.format(), Format::coo);
  EXPECT_EQ(b.index_dtype(), DType::int64);
  EXPECT_THAT(refusal_of([&] { sparse::with_format(b, Format::csr); }),
              HasSubstr("8000000000008 bytes"));
}

TEST(SparseAssembly, RefusesBadTriplets) {
  const auto fault = [](const auto& rows, const auto& values, const Shape& extents) {
    return refusal_of([&] { sparse::from_triplets(rows, Shape{0, 1}, values, extents); });
  };
  const std::vector<double> two = {1, 2};
  EXPECT_EQ(fault(Shape{0, 3}, two, {3, 2}),
            "from_triplets: index 3 at position 1 is out of range for axis 0 of shape (3, 2)");
  EXPECT_THAT(fault(std::vector{-1, 0}, two, {immense, 2}), HasSubstr("index -1 at position 0"));
  EXPECT_THAT(fault(Shape{0, 0}, two, {0, 2}), HasSubstr("index 0 at position 0"));
  EXPECT_THAT(fault(Shape{0}, two, {3, 2}), HasSubstr("2 triplets, but 1 indices for axis 0"));
  EXPECT_THAT(fault(two, two, {3, 2}), HasSubstr("must be integers, but are float64"));
  EXPECT_THAT(fault(Shape{0, 0}, two, {3, -2}), HasSubstr("negative extent"));
  EXPECT_THAT(fault(Shape{0, 0}, two, {3, 2, 1}), HasSubstr("needs 3 lists"));
  EXPECT_THAT(fault(Shape{0, 0}, std::vector<std::uint64_t>{1, ~0ULL}, {3, 2}),
              HasSubstr("too large for int64"));
}

TEST(SparseBuilder, GrowsWhileManyThreadsFillIt) {
  sparse::Builder builder(DType::float64, {40, 50}, 4);
  sparse::Builder other(DType::int64, {7});
  for (int round = 0; round < 2; ++round) {
    const Triplets given = Dice(round).triplets({40, 50}, 4000, DType::float64);
    {
      std::vector<std::jthread> threads(4);
      for (std::size_t t = 0; t < threads.size(); ++t) {
        threads[t] = std::jthread([&, t] {
          for (std::size_t i = t; i < given.values.size(); i += 4) {
            builder.add(given.lists[0][i], given.lists[1][i], given.values[i]);
            other.add({3}, 1);
          }
        });
      }
    }
    builder.add(given.lists[0][0], given.lists[1][0], 0);
    EXPECT_EQ(builder.size(), 4001);
    expect_holds(builder.build(), given.sum);
    EXPECT_THAT(refusal_of([&] { builder.assembly(); }), HasSubstr("several threads"));
    builder.clear();
    EXPECT_EQ(builder.build().entries(), 0);
  }
  EXPECT_EQ(other.build().get<Index>({3}), 8000);
}

TEST(SparseBuilder, TakesListsAndBlocksKeepsZerosAndPrints) {
  sparse::Builder builder(DType::complex128, {3, 4});
  builder.add(2, 3, 0);
  builder.add(std::vector{0}, Shape{1}, std::vector{1.5F});
  Tensor<int, 1, 2> block;
  block(0, 0) = 7;
  block(0, 1) = 8;
  builder.add_block(Shape{0}, Shape{2, 1}, block);
  EXPECT_THAT(refusal_of([&] { builder.add(3, 0, 1); }),
              HasSubstr("shape (3, 4) has no element (3, 0)"));
  EXPECT_THAT(refusal_of([&] { builder.add_block(Shape{0}, Shape{2, 4}, block); }),
              HasSubstr("(0, 4)"));
  EXPECT_THAT(refusal_of([&] { builder.add(Shape{0, 5}, Shape{0, 0}, Shape{1, 1}); }),
              HasSubstr("index 5"));
  EXPECT_EQ((std::ostringstream() << builder).str(),
            "shape (3, 4), complex128, 4 triplets\n"
            "  (2, 3)  0+0i\n  (0, 1)  1.5+0i\n  (0, 2)  7+0i\n  (0, 1)  8+0i");
  expect_holds(builder.build(), {{3, 4}, {{{0, 1}, 9.5}, {{0, 2}, 7}, {{2, 3}, 0}}});
  expect_holds(builder.assembly()(Shape{1, 2, 3, 4}),
               {{3, 4}, {{{0, 1}, 6}, {{0, 2}, 3}, {{2, 3}, 1}}});

  sparse::Builder whole(DType::int32, {2, 2});
  EXPECT_THAT(refusal_of<DTypeError>([&] { whole.add(0, 0, 0.5); }),
              HasSubstr("0.5, which int64 cannot"));
  EXPECT_EQ(whole.size(), 0);
}

}  // namespace
}  // namespace ricci::test
