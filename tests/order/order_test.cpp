#include "plan/order/order.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>
#include <random>

#include <ricci/core/error.hpp>

#include "examples.hpp"
#include "plan/order/connected_search.hpp"
#include "plan/order/greedy_order.hpp"
#include "plan/order/path.hpp"
#include "plan/order/subtrees.hpp"

namespace ricci {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The least cost over every sequence of pairs, with label sets worked out afresh as bit masks.
double brute_force(const Example& example, const std::vector<unsigned>& tensors, unsigned output) {
  const auto size = [&](unsigned labels) {
    double product = 1;
    for (; labels != 0; labels &= labels - 1) product *= example.extents[std::countr_zero(labels)];
    return product;
  };
  double least = tensors.size() == 1 ? 0 : infinity;
  for (std::size_t b = 1; b < tensors.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      std::vector<unsigned> rest = tensors;
      rest.erase(rest.begin() + b);
      rest.erase(rest.begin() + a);
      const unsigned needed = std::accumulate(rest.begin(), rest.end(), output, std::bit_or{});
      const unsigned kept = (tensors[a] | tensors[b]) & needed;
      const Product product{size(kept | (tensors[a] & tensors[b])), size(kept)};
      rest.push_back(kept);
      least = std::min(least, product.cost(Objective::time) + brute_force(example, rest, output));
    }
  }
  return least;
}

double brute_force(const Example& example) {
  const auto mask = [](const Term& labels) {
    unsigned bits = 0;
    for (const int label : labels) bits |= 1U << label;
    return bits;
  };
  std::vector<unsigned> tensors(example.inputs.size());
  std::ranges::transform(example.inputs, tensors.begin(), mask);
  return brute_force(example, tensors, mask(example.output));
}

double largest_size(const Tree& tree) {
  double size = 0;
  for (int node = 0; node < tree.nodes(); ++node) size = std::max(size, tree.size(node));
  return size;
}

TEST(Order, IsExactForFewInputs) {
  std::mt19937 random(1);
  int greedy_losses = 0;
  Budget budget(0, {});
  Meter meter(budget);
  for (int trial = 0; trial < 160; ++trial) {
    const Example example = random_example(random, 3 + (trial % 4));
    const Network network = example.network();
    const double least = brute_force(example);
    const Tree tree = search_order(network, Search::automatic).tree;
    expect_finished(tree);
    ASSERT_NEAR(tree.cost(), least, 1e-12 * least) << trial;
    if (greedy_order(network, {}, meter).cost() > 1.001 * least) ++greedy_losses;
  }
  EXPECT_GT(greedy_losses, 10);
}

std::vector<Index> random_extents(std::mt19937& random, int count) {
  std::vector<Index> extents(count);
  for (Index& extent : extents) extent = 50 + (random() % 400);
  return extents;
}

/// The textbook recurrence over the links of a chain from `first` to `last`.
double best_brackets(const std::vector<Index>& extents) {
  const int links = static_cast<int>(extents.size()) - 1;
  std::vector least(links, std::vector<double>(links));
  for (int first = links - 2; first >= 0; --first) {
    for (int last = first + 1; last < links; ++last) {
      least[first][last] = infinity;
      const auto size = static_cast<double>(extents[first] * extents[last + 1]);
      for (int cut = first; cut < last; ++cut) {
        const double step = Product{size * extents[cut + 1], size}.cost(Objective::time);
        least[first][last] =
            std::min(least[first][last], least[first][cut] + least[cut + 1][last] + step);
      }
    }
  }
  return least[0].back();
}

TEST(Order, FindsTheBestBracketsOfALongChain) {
  std::mt19937 random(2);
  const Example example = chain(random_extents(random, 31));
  EXPECT_DOUBLE_EQ(search_order(example.network(), Search::optimal).tree.cost(),
                   best_brackets(example.extents));
}

TEST(Order, GreedyCarriesAVectorThroughAChain) {
  std::mt19937 random(6);
  for (const int links : {3, 10, 100}) {
    Example example = chain(random_extents(random, links + 1));
    example.extents.back() = 1;
    EXPECT_DOUBLE_EQ(search_order(example.network(), Search::greedy).tree.cost(),
                     best_brackets(example.extents));
  }
}

TEST(Order, GreedyComesNearTheBestBracketsOfAChain) {
  std::mt19937 random(7);
  for (const int links : {5, 20, 100}) {
    const Example example = chain(random_extents(random, links + 1));
    EXPECT_LE(search_order(example.network(), Search::greedy).tree.cost(),
              1.25 * best_brackets(example.extents));
  }
}

TEST(Order, GreedyDoesAsWellAsASweepOverALattice) {
  const Example example = lattice(14, 3);
  const Network network = example.network();
  EXPECT_LE(search_order(network, Search::greedy).tree.cost(),
            search_order(network, Search::none).tree.cost());
}

TEST(Order, SubtreesNeverCostMoreAndAreExactForThreeInputs) {
  Budget budget(0, {});
  Meter meter(budget);
  std::mt19937 random(8);
  for (int trial = 0; trial < 200; ++trial) {
    const Example example = random_example(random, trial % 2 == 0 ? 3 : 4 + (trial % 20));
    const Network network = example.network();
    const Tree plain = search_order(network, Search::none).tree;
    const Tree tree = improve_subtrees(plain, 4, meter);
    expect_finished(tree);
    ASSERT_LE(tree.cost(), plain.cost()) << trial;
    if (tree.leaves() > 3) continue;
    ASSERT_NEAR(tree.cost(), brute_force(example), 1e-8 * tree.cost()) << trial;
  }
}

TEST(Order, IsNeverWorseThanGreedyAndAlwaysTheSame) {
  std::mt19937 random(3);
  for (const int inputs : {9, 12, 16, 30, 64, 65, 100}) {
    const Example example = random_example(random, inputs, inputs < 50 ? 3 : 1);
    const Network network = example.network();
    const Tree tree = search_order(network, Search::automatic).tree;
    expect_finished(tree);
    EXPECT_LE(tree.cost(), search_order(network, Search::greedy).tree.cost());
    EXPECT_EQ(tree.merges(), search_order(network, Search::automatic).tree.merges());
  }
}

TEST(Order, ConnectedSearchFindsTheBestBracketsWithinItsWork) {
  std::mt19937 random(9);
  const Example example = chain(random_extents(random, 25));
  const Network network = example.network();
  const Tree rival = search_order(network, Search::none).tree;
  Budget budget(0, {});
  Meter ample(budget, 1e7);
  Meter scant(budget, 1e3);
  EXPECT_DOUBLE_EQ(best_connected_tree(rival, ample).value().cost(),
                   best_brackets(example.extents));
  EXPECT_FALSE(best_connected_tree(rival, scant));
}

TEST(Order, PricesSparseOperandsByTheirEntries) {
  // Dense, the narrow end is best; but the wide end is nearly empty.
  const Example example = chain({1000, 1000, 1000, 10});
  Network network = example.network();
  EXPECT_EQ(search_order(network, Search::automatic).tree.merges()[0], (Merge{1, 2}));
  network.fills = {1e-4, 1e-4, 1};
  for (const Search search : {Search::automatic, Search::greedy}) {
    const Tree tree = search_order(network, search).tree;
    EXPECT_EQ(tree.merges()[0], (Merge{0, 1}));
    EXPECT_NEAR(tree.entries(3), 10, 1e-9);
  }
}

TEST(Order, MergesConstantsFirstIfThatSparesWorkInEveryRun) {
  for (const int links : {3, 30}) {
    Example example = chain(std::vector<Index>(links + 1, 50));
    example.extents.back() = 2;
    Network network = example.network();
    network.constants.assign(links, true);
    network.constants.back() = false;
    const auto [left, right] = search_order(network, Search::optimal).tree.merges().back();
    EXPECT_EQ(std::min(left, right), links - 1);
  }
}

TEST(Order, WeighsMemoryTrafficBesideFlops) {
  // (AB)C takes 60 multiply-adds through 10 elements, and A(BC) takes 63 through 9.
  const Example example = chain({2, 3, 5, 3});
  const Network network = example.network();
  EXPECT_EQ(search_order(network, Search::automatic).tree.merges()[0], (Merge{1, 2}));
}

TEST(Order, HandlesThousandsOfInputs) {
  constexpr int count = 5000;
  const Example links = chain(std::vector<Index>(count + 1, 2));
  Example hyperedge = links;
  hyperedge.extents.push_back(3);
  for (Term& input : hyperedge.inputs) input.push_back(count + 1);
  Example islands = links;
  islands.output = {};
  for (int i = 0; i < count; ++i) islands.inputs[i] = {i / 2};
  for (const Example& example : {links, hyperedge, islands}) {
    const Network network = example.network();
    const Tree tree = search_order(network, Search::automatic).tree;
    expect_finished(tree);
    EXPECT_LE(largest_size(tree), 12);
  }
}

TEST(Order, FinishesANetworkWhoseCostOverflows) {
  std::mt19937 random(4);
  const Example example = random_example(random, 2000);
  const Network network = example.network();
  const Tree tree = search_order(network, Search::automatic).tree;
  expect_finished(tree);
  EXPECT_EQ(tree.cost(), infinity);
}

TEST(Order, DepthFirstKeepsTheCostAndFewIntermediatesAlive) {
  const Example example = chain(std::vector<Index>(1025, 2));
  const Network network = example.network();
  Tree by_levels(network);
  for (int node = 0; node + 1 < by_levels.nodes(); node += 2) by_levels.merge(node, node + 1);
  const Tree tree = depth_first(by_levels);
  expect_finished(tree);
  EXPECT_EQ(tree.cost(), by_levels.cost());
  int alive = 0;
  for (const auto [left, right] : tree.merges()) {
    alive += 1 - (left >= tree.leaves() ? 1 : 0) - (right >= tree.leaves() ? 1 : 0);
    ASSERT_LE(alive, 10);
  }
}

TEST(Path, CountsPositionsInTheShrinkingList) {
  const Example example = chain({2, 3, 4, 5, 6});
  const Network network = example.network();
  EXPECT_EQ(path_of(search_order(network, Search::none).tree), (Path{{0, 1}, {0, 2}, {0, 1}}));
  EXPECT_THAT(follow_path(network, {{0}, {1, 0}, {2, 1}, {0, 1}}, Search::none).merges(),
              ElementsAre(Merge{2, 1}, Merge{4, 0}, Merge{3, 5}));
}

TEST(Path, SurvivesARoundTrip) {
  std::mt19937 random(5);
  for (int inputs = 1; inputs < 20; ++inputs) {
    const Example example = random_example(random, inputs);
    const Network network = example.network();
    const Tree tree = search_order(network, Search::greedy).tree;
    const Tree again = follow_path(network, path_of(tree), Search::none);
    EXPECT_EQ(again.cost(), tree.cost());
    EXPECT_EQ(path_of(again), path_of(tree));
  }
}

TEST(Path, SearchesInsideAnEntryOfThree) {
  const Example example = chain({100, 100, 100, 2, 7});
  const Network network = example.network();
  EXPECT_THAT(follow_path(network, {{0, 1, 2}, {0, 1}}, Search::automatic).merges(),
              ElementsAre(Merge{1, 2}, Merge{0, 4}, Merge{3, 5}));
}

TEST(Path, NamesItsFaults) {
  const Example example = chain({2, 3, 4, 5});
  const auto expect_refusal = [&](const Path& path, const char* text) {
    EXPECT_THAT([&] { follow_path(example.network(), path, Search::none); },
                ThrowsMessage<Error>(HasSubstr(text)));
  };
  expect_refusal({{0, 1}, {0, 2}}, "entry 2 of the path, (0, 2), names position 2");
  expect_refusal({{-1, 1}}, "names position -1");
  expect_refusal({{1, 1}}, "names position 1 twice");
  expect_refusal({{0, 1}, {}}, "is empty");
  expect_refusal({{0, 1}}, "3 operands into one, but leaves 2");
  expect_refusal({}, "leaves 3");
}

}  // namespace
}  // namespace ricci
