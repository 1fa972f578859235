#include <ricci/order/find_path.hpp>

#include <gmock/gmock.h>

#include <limits>

#include <ricci/core/error.hpp>

#include "examples.hpp"
#include "plan/order/path.hpp"
#include "plan/order/yardstick.hpp"
#include "support/executors.hpp"
#include "support/impatient.hpp"

namespace ricci {
namespace {

/// Calls `visit` with every path of pairs that begins with `path`.
template <class Visit>
void for_all_paths(int operands, Path& path, const Visit& visit) {
  if (operands == 1) return visit(path);
  for (int second = 1; second < operands; ++second) {
    for (int first = 0; first < second; ++first) {
      path.push_back({first, second});
      for_all_paths(operands - 1, path, visit);
      path.pop_back();
    }
  }
}

TEST(FindPath, AgreesWithBruteForceOnFlopsAndOnSize) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const int inputs = 3 + (trial % 3);
    const Example example = random_example(random, inputs, 9);
    double fewest = std::numeric_limits<double>::infinity();
    double smallest = fewest;
    Path prefix;
    for_all_paths(inputs, prefix, [&](const Path& path) {
      const Walk price = walk(example, path);
      fewest = std::min(fewest, price.multiply_adds);
      smallest = std::min(smallest, price.largest);
    });
    EXPECT_EQ(walk(example, example.find({.minimize = Objective::flops}).path).multiply_adds,
              fewest);
    EXPECT_EQ(walk(example, example.find({.minimize = Objective::size}).path).largest, smallest);
  }
}

TEST(FindPath, BreaksTiesOfSizeByMultiplyAdds) {
  // Both orders have an intermediate of 12 elements, and they take 84 and 96 multiply-adds.
  const auto first_step = [](std::vector<Index> extents) {
    return chain(std::move(extents)).find({.minimize = Objective::size}).path[0];
  };
  EXPECT_EQ(first_step({2, 3, 6, 4}), (Term{0, 1}));
  EXPECT_EQ(first_step({4, 6, 3, 2}), (Term{1, 2}));
}

TEST(FindPath, ReportsWhatThePathCosts) {
  std::mt19937 random(2);
  for (const int inputs : {2, 5, 12, 40, 90}) {
    Example example = random_example(random, inputs, 4);
    example.extents[1] = 1;
    example.inputs[0].insert(example.inputs[0].end(), {0, 1, 0});
    const FoundPath found = example.find();
    const Walk price = walk(example, found.path);
    EXPECT_NEAR(found.log2_multiply_adds, std::log2(price.multiply_adds), 1e-9);
    ASSERT_EQ(found.steps.size(), price.products.size());
    for (std::size_t step = 0; step < found.steps.size(); ++step) {
      EXPECT_EQ(found.steps[step].labels, price.products[step]);
    }
    EXPECT_NEAR(found.log2_largest,
                std::max(std::log2(price.largest), found.steps.back().log2_size), 1e-9);
    const FoundPath again =
        evaluate_path(example.inputs, example.output, example.extents, found.path);
    EXPECT_EQ(again.path, found.path);
    EXPECT_EQ(again.log2_multiply_adds, found.log2_multiply_adds);
    EXPECT_EQ(again.log2_peak, found.log2_peak);
  }
}

TEST(FindPath, TakesOneInputScalarsAndEmptyAxes) {
  EXPECT_EQ(find_path({{0, 0}}, {}, {3}).path, (Path{{0}}));
  EXPECT_DOUBLE_EQ(find_path(std::vector<Term>(33), {}, {}).log2_multiply_adds, 5);
  const FoundPath empty = find_path({{0, 1, 2}, {0}, {1}}, {2}, {1, 1, 0});
  EXPECT_EQ(empty.path.size(), 2U);
  EXPECT_EQ(empty.steps.back().log2_size, -std::numeric_limits<double>::infinity());
}

TEST(FindPath, NeverTakesMoreMultiplyAddsThanAGreedySearch) {
  std::mt19937 random(3);
  Budget budget(0, {});
  Meter meter(budget);
  for (int trial = 0; trial < 40; ++trial) {
    const Example example = random_example(random, 9 + (trial / 2), 1 + (trial % 3));
    const Network network = example.network();
    const Path theirs = path_of(Tree(network, yardstick_order(network, meter).value()));
    const double greedy =
        walk(example, example.find({.search = Search::greedy}).path).multiply_adds;
    EXPECT_LE(greedy, walk(example, theirs).multiply_adds) << trial;
    EXPECT_LE(walk(example, example.find().path).multiply_adds, greedy) << trial;
  }
}

TEST(FindPath, DependsOnTheSeedButNotOnTheThreads) {
  std::mt19937 random(4);
  const Example example = cubic_graph(random, 130, 2);
  const Path path = example.find({.context = {.threads = 1}}).path;
  test::SerialExecutor backwards(test::SerialExecutor::Order::reverse);
  EXPECT_EQ(example.find({.context = {.threads = 3}}).path, path);
  EXPECT_EQ(example.find({.context = {.executor = &backwards, .threads = 2}}).path, path);
  EXPECT_GT(backwards.most_workers(), 0);
  EXPECT_NE(example.find({.seed = 1}).path, path);
}

TEST(FindPath, SearchesACostlyNetworkFarBeyondGreedy) {
  std::mt19937 random(5);
  const Example example = cubic_graph(random, 200, 2);
  const PathOptions options{.minimize = Objective::flops};
  PathOptions greedy = options;
  greedy.search = Search::greedy;
  EXPECT_LT(example.find(options).log2_multiply_adds, example.find(greedy).log2_multiply_adds - 2);
}

// These searches are given a day, so they pass only by ending early.
constexpr double day = 86400;

TEST(FindPath, StopsWhenTheMonitorSays) {
  std::mt19937 random(6);
  for (const int sites : {18, 300}) {
    test::Impatient stopper(2);
    const PathOptions options{.seconds = day, .context = {.monitor = &stopper, .threads = 2}};
    EXPECT_THROW(cubic_graph(random, sites, 2).find(options), Interrupted);
    EXPECT_EQ(stopper.heard().size(), 2U);
  }
}

TEST(FindPath, ReturnsOnceTheOptimumIsKnown) {
  // a,c,d,db,ab,cb,ac,cd,ad,b->dbc makes a search through all paths explode.
  const Example dense{{2, 2, 2, 2},
                      {{0}, {2}, {3}, {3, 1}, {0, 1}, {2, 1}, {0, 2}, {2, 3}, {0, 3}, {1}},
                      {3, 1, 2}};
  const FoundPath timed = dense.find({.minimize = Objective::flops, .seconds = day});
  const FoundPath optimal = dense.find({.search = Search::optimal, .minimize = Objective::flops});
  EXPECT_EQ(walk(dense, timed.path).multiply_adds, walk(dense, optimal.path).multiply_adds);

  Example triangles{.extents = {}, .inputs = std::vector<Term>(60)};
  for (int i = 0; i < 60; ++i) triangles.bond({i, (i / 3 * 3) + ((i + 1) % 3)}, 5);
  const FoundPath parts = triangles.find({.minimize = Objective::flops, .seconds = day});
  EXPECT_EQ(walk(triangles, parts.path).multiply_adds, (20 * (125 + 25)) + 19);
}

TEST(FindPath, IgnoresABroadcastAxis) {
  // ijk,bj,bk->bi, with b of extent 1 in the last operand.
  const FoundPath found = find_path({{0, 1, 2}, {3, 1}, {4, 2}}, {3, 0}, {32, 32, 32, 10000, 1});
  EXPECT_NEAR(std::exp2(found.log2_multiply_adds), 32768 + 1.024e7, 1);
}

TEST(FindPath, ComparesCostsBeyondTheRangeOfADouble) {
  std::mt19937 random(7);
  // Every cost is about the 50th power of one with extents of 2.
  const Example small = cubic_graph(random, 160, 2);
  Example huge = small;
  std::ranges::fill(huge.extents, Index{1} << 50);
  const FoundPath plain = huge.find({.search = Search::none});
  const FoundPath found = huge.find({.search = Search::optimal});
  EXPECT_GT(found.log2_multiply_adds, 1024);
  EXPECT_LT(found.log2_multiply_adds, huge.find({.search = Search::greedy}).log2_multiply_adds);
  EXPECT_LT(found.log2_multiply_adds, plain.log2_multiply_adds);
  EXPECT_NEAR(found.log2_multiply_adds / 50, std::log2(walk(small, found.path).multiply_adds), 5);
}

TEST(FindPath, ShapesTheTreeForAMemoryLimit) {
  std::mt19937 random(8);
  const Example example = cubic_graph(random, 80, 4);
  PathOptions options{.search = Search::optimal, .minimize = Objective::flops, .element_bytes = 4};
  const FoundPath free = example.find(options);
  options.memory_limit = std::size_t{1} << 50;
  EXPECT_EQ(example.find(options).path, free.path);
  options.memory_limit = 4 << 14;
  ASSERT_GT(free.log2_peak, 22);
  const FoundPath found = example.find(options);
  const FoundPath afterwards =
      evaluate_path(example.inputs, {}, example.extents, free.path, options);
  EXPECT_LE(found.log2_peak, 14 + 1e-9);
  EXPECT_LT(found.log2_multiply_adds, afterwards.log2_multiply_adds);

  Example piece = example;
  ASSERT_EQ(found.cuts.size(), found.sliced.size());
  for (std::size_t i = 0; i < found.cuts.size(); ++i) {
    const auto [operand, axis, length] = found.cuts[i];
    EXPECT_EQ(found.sliced[i], (SlicedLabel{example.inputs[operand][axis], length}));
    piece.extents[found.sliced[i].label] = length;
  }
  EXPECT_LE(walk(piece, found.path).largest, 1 << 14);
  EXPECT_NEAR(found.log2_multiply_adds,
              std::log2(found.overhead * walk(example, found.path).multiply_adds), 1e-9);
  const Optimize optimize = found;
  EXPECT_EQ(optimize.path, found.path);
  EXPECT_EQ(optimize.cuts, found.cuts);

  EXPECT_GE(lattice(4, 2).find({.min_slices = 20}).slices, 20);
}

TEST(FindPath, RefusesALimitThatNeedsCountlessSlices) {
  // One product is too large in the first, and many need cuts of their own in the second.
  for (const Example& example : {lattice(8, Index{1} << 50), lattice(24, 2)}) {
    const PathOptions options{.search = Search::none, .memory_limit = 1 << 10};
    EXPECT_THAT([&] { example.find(options); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("more than 2^256 slices")));
  }
}

TEST(FindPath, TheOnlyProductOfASingleInputIsTheResult) {
  const Example example{{4, 8}, {{0, 1}}, {0}};
  for (const Objective objective : {Objective::time, Objective::flops, Objective::size}) {
    EXPECT_EQ(example.find({.minimize = objective}).log2_largest, 2);
  }
}

TEST(FindPath, NamesWhatIsWrong) {
  const auto expect_refusal = [](const Example& example, const PathOptions& options,
                                 const char* text) {
    EXPECT_THAT([&] { example.find(options); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(text)));
  };
  expect_refusal({{2}, {}}, {}, "at least one input");
  expect_refusal({{2}, {{0}, {1}}}, {}, "input 1 has label 1");
  expect_refusal({{2}, {{-1}}}, {}, "input 0 has label -1");
  expect_refusal({{-2}, {{0}}}, {}, "negative extent -2");
  expect_refusal({{2, 2}, {{0}}, {1}}, {}, "the output has label 1, but no input does");
  const Example good = lattice(3, 2);
  expect_refusal(good, {.seconds = -1}, "but are -1");
  expect_refusal(good, {.seconds = std::nan("")}, "but are nan");
  expect_refusal(good, {.memory_limit = 7}, "but memory_limit is 7");
  expect_refusal(good, {.element_bytes = 0}, "element_bytes");
  expect_refusal(good, {.min_slices = 0}, "min_slices");
}

}  // namespace
}  // namespace ricci
