#include <gmock/gmock.h>

#include "examples.hpp"
#include "plan/order/annealing.hpp"
#include "plan/order/bisection.hpp"
#include "plan/order/candidate.hpp"
#include "plan/order/label_sets.hpp"
#include "plan/order/order.hpp"
#include "plan/order/path.hpp"
#include "plan/order/simplify.hpp"
#include "plan/order/subset_search.hpp"
#include "plan/order/subtrees.hpp"
#include "plan/order/yardstick.hpp"

namespace ricci {
namespace {

class Methods : public testing::Test {
 protected:
  Budget budget{0, {}};
  Meter meter{budget};
  Dice dice{1};
  std::mt19937 random{1};
};

constexpr Method all_methods[] = {Method::greedy, Method::elimination, Method::sweep,
                                  Method::dissection};

TEST_F(Methods, EachGivesAFinishedTreeAndItsTrueScore) {
  for (int trial = 0; trial < 36; ++trial) {
    // Equal extents, extents with a common unit, and any: each has its own kind of label set.
    const unsigned extents[] = {1, 3, 40};
    const Example example = random_example(random, 3 + (trial * trial / 10), extents[trial % 3]);
    const Network network = example.network(static_cast<Objective>(trial / 3 % 3));
    const Breeder breeder(network);
    for (const Method method : all_methods) {
      Meter allowance(budget, 2e4 * static_cast<double>(example.inputs.size()));
      const auto candidate =
          breeder.breed({.method = method, .coldness = 3, .seed = dice.bits()}, allowance);
      ASSERT_TRUE(candidate) << trial;
      expect_finished(candidate->merges, example.inputs.size());
      EXPECT_EQ(candidate->rating.score.log2_cost,
                score_of({network, candidate->merges}).log2_cost);
    }
  }
}

TEST_F(Methods, EachComesNearTheRowByRowOrderOfAShuffledLattice) {
  const Example ordered = lattice(12, 2);
  const double by_rows = search_order(ordered.network(Objective::flops), Search::none).tree.cost();
  const Example example = lattice(12, 2, &random);
  const Network network = example.network(Objective::flops);
  for (const Method method : all_methods) {
    Meter allowance(budget, 1e7);
    const auto candidate = Breeder(network).breed({.method = method, .coldness = 4}, allowance);
    EXPECT_LE(Tree(network, candidate.value().merges).cost(), by_rows);
  }
}

TEST_F(Methods, AnnealingReachesTheOptimumFromABadTree) {
  int exact = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Example example = random_example(random, 11, trial % 2 == 0 ? 1 : 40);
    Network network = example.network(trial % 4 < 2 ? Objective::flops : Objective::time);
    network.sums_lone_labels = trial % 3 != 0;
    const Hypergraph graph(network);
    const Tree start = search_order(network, Search::none).tree;
    const Tree tree(network, anneal(start, graph, {3, 60, 1e6, graph.bits}, dice, meter));
    const double least = best_of_all_trees(network, meter).value().cost();
    ASSERT_GE(tree.cost(), least * (1 - 1e-12));
    if (tree.cost() < 1.05 * least) ++exact;
  }
  EXPECT_GE(exact, 15);
}

template <class Sets>
void expect_true_weights(Sets& sets, const std::vector<double>& bits, std::mt19937& random) {
  std::vector<Term> lists(4);
  QuartetWeights expected{};
  for (int label = 0; label < std::ssize(bits); ++label) {
    const auto holders = random() % 16;
    for (int set = 0; set < 4; ++set) {
      if ((holders >> set & 1) != 0) lists[set].push_back(label);
    }
    const auto weight = static_cast<Log>(bits[label] * one_bit);
    if (holders % 4 != 0) expected.first += weight;
    if (holders / 4 != 0) expected.second += weight;
    if (holders % 4 != 0 && holders / 4 != 0) expected.middle += weight;
  }
  for (int set = 0; set < 4; ++set) sets.assign(set, lists[set]);
  const QuartetWeights weights = sets.weigh({0, 1, 2, 3});
  EXPECT_EQ(weights.first, expected.first);
  EXPECT_EQ(weights.second, expected.second);
  EXPECT_EQ(weights.middle, expected.middle);
  sets.assign_middle(4, {0, 1, 2, 3});
  EXPECT_EQ(sets.weigh({4, 4, 4, 4}).first, expected.middle);
}

TEST_F(Methods, AllLabelSetsWeighAlike) {
  for (const int labels : {5, 64, 300, 1500}) {
    std::vector<double> bits(labels);
    for (double& weight : bits) weight = static_cast<double>(random() % 4);
    ListSets lists(bits, 5);
    expect_true_weights(lists, bits, random);
    WordSets words(BitLayout::of(bits, 96).value(), 5);
    expect_true_weights(words, bits, random);
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx512vpopcntdq")) continue;
    VectorSets vectors(BitLayout::of(bits, 96).value(), 5);
    expect_true_weights(vectors, bits, random);
#endif
  }
}

TEST_F(Methods, BisectionFindsAPlantedCut) {
  constexpr int vertices = 400;
  CutProblem problem{std::vector<double>(vertices, 1), {}, {}};
  // Even and odd vertices are each tied closely, and to each other by three nets.
  for (int net = 0; net < 3 * vertices; ++net) {
    const int first = net % vertices;
    const int step = net < 3 ? 1 : 2 * (1 + static_cast<int>(random() % 90));
    problem.nets.push_back(Term{first, (first + step) % vertices, (first + (2 * step)) % vertices});
    problem.weights.push_back(1);
  }
  const std::vector<std::uint8_t> sides = bisect(problem, 0.4, dice, meter);
  for (int vertex = 0; vertex < vertices; ++vertex) ASSERT_EQ(sides[vertex] ^ sides[0], vertex % 2);
}

TEST_F(Methods, SimplifyingAbsorbsFusesAndSplits) {
  // A tetrahedron with a double edge, a matrix on one edge and a vector at a corner; and a pair.
  Example example{.extents = {}, .inputs = std::vector<Term>(8)};
  for (const auto& [a, b] :
       {std::pair{0, 1}, {0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 4}, {4, 3}, {3, 5}, {6, 7}}) {
    example.bond({a, b}, 3);
  }
  const Network network = example.network(Objective::flops);
  EXPECT_EQ(absorb_small_tensors(network, 2, meter).nodes(), 8);
  Tree tree = absorb_small_tensors(network, 82, meter);
  const auto components = components_of(tree);
  ASSERT_EQ(components.size(), 2U);
  const Core core(tree, components[0]);
  EXPECT_EQ(core.network().inputs.size(), 4U);
  EXPECT_THAT(std::vector(core.network().extents.begin(), core.network().extents.end()),
              testing::UnorderedElementsAre(9, 3, 3, 3, 3, 3));
  const Tree best = best_of_all_trees(core.network(), meter).value();
  const double before = tree.cost();
  core.graft(best.merges(), tree);
  EXPECT_EQ(tree.cost() - before, best.cost());
  expect_finished(core.project(search_order(network, Search::none).tree, tree), 4);
}

TEST_F(Methods, SubtreesAsWideAsTheTreeAreExact) {
  for (int trial = 0; trial < 30; ++trial) {
    const Example example = random_example(random, 8);
    const Network network = example.network(static_cast<Objective>(trial % 3));
    const Score found =
        score_of(improve_subtrees(search_order(network, Search::none).tree, 8, meter));
    const Score least = score_of(best_of_all_trees(network, meter).value());
    EXPECT_NEAR(found.log2_largest, least.log2_largest, 1e-8);
    EXPECT_NEAR(found.log2_cost, least.log2_cost, 1e-8);
  }
}

TEST_F(Methods, TheYardstickIsTheGreedyOrderOfOptEinsum) {
  const auto path = [&](const Example& example) {
    const Network network = example.network();
    return path_of(Tree(network, yardstick_order(network, meter).value()));
  };
  // As opt_einsum 3.4 gives them.
  EXPECT_EQ(path(lattice(4, 2)), (Path{{0, 1},
                                       {0, 1},
                                       {4, 8},
                                       {6, 9},
                                       {6, 7},
                                       {3, 7},
                                       {2, 9},
                                       {0, 5},
                                       {3, 6},
                                       {0, 6},
                                       {4, 5},
                                       {0, 4},
                                       {0, 3},
                                       {1, 2},
                                       {0, 1}}));
  const Example mixed{
      {2, 3, 4, 5, 6, 7, 8}, {{0, 1}, {1, 2, 3}, {0, 1}, {3}, {2, 4}, {1, 4, 5}, {}, {6}}, {5, 6}};
  EXPECT_EQ(path(mixed), (Path{{0, 2}, {2, 3}, {0, 1}, {3, 4}, {2, 3}, {0, 2}, {0, 1}}));
}

}  // namespace
}  // namespace ricci
