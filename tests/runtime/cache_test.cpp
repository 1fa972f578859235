#include <gmock/gmock.h>

#include <atomic>
#include <set>
#include <thread>

#include "array.hpp"
#include "runtime/plan_cache.hpp"
#include "support/allocation_count.hpp"
#include "support/labels.hpp"

namespace ricci::test {
namespace {

using detail::PlanCache;

auto get(PlanCache& cache, Index extent) {
  return cache.get({{.pattern = "i->"}, std::vector{shape({extent})}, nullptr, {}, false, 1});
}

/// Plans share their path only if they share all that the cache holds.
const void* identity(const Plan& plan) { return &plan.path(); }

TEST(PlanCache, EvictsThePlanUsedLongestAgo) {
  PlanCache cache({.plans = 3, .bytes = unlimited});
  const auto two = get(cache, 2);
  const auto three = get(cache, 3);
  get(cache, 4);
  EXPECT_EQ(get(cache, 2), two);
  get(cache, 5);
  EXPECT_EQ(cache.size().plans, 3U);
  EXPECT_EQ(get(cache, 2), two);
  EXPECT_NE(get(cache, 3), three);
}

TEST(PlanCache, KeepsToItsBytes) {
  PlanCache cache({.plans = unlimited, .bytes = 20'000});
  for (Index extent = 2; extent < 50; ++extent) {
    get(cache, extent);
    ASSERT_LE(cache.size().bytes, 20'000U);
  }
  const std::size_t plans = cache.size().plans;
  EXPECT_GT(plans, 1U);
  EXPECT_LT(plans, 48U);

  // A plan too large for the whole cache is served, and evicts nothing.
  const std::vector chain(500, shape({2, 2}));
  EXPECT_NE(cache.get({{.pattern = chain_pattern(500)}, chain, nullptr, {}, false, 1}), nullptr);
  EXPECT_EQ(cache.size().plans, plans);
  cache.clear();
  EXPECT_EQ(cache.size().bytes, 0U);
}

TEST(PlanCache, TellsApartAllThatShapesAPlan) {
  const Operand a = shape({3, 3}, DType::complex64);
  const Operand transposed{.layout = {DType::complex64, {3, 3}, {8, 24}}};
  const Operand conjugated{.layout = a.layout, .conjugate = true};
  const std::vector<Options> options{{},
                                     {.c = a},
                                     {.c = transposed},
                                     {.c = conjugated},
                                     {.precision = Precision::float64},
                                     {.optimize = Search::none},
                                     {.optimize = Path{{0, 1}}},
                                     {.optimize = Path{{1, 0}}},
                                     {.memory_limit = 1'000'000},
                                     {.workspace_limit = 1'000'000},
                                     {.may_alias = true},
                                     {.dtype = DType::complex128},
                                     {.context = {.threads = num_threads() + 1}},
                                     {.tuning = {.isa = Isa::fallback}}};
  const auto all_plans = [&] {
    std::vector<Plan> plans{plan_for("ij,kj", {a, a}),
                            Plan("ij,jk", std::vector{a, a}, &a.layout, {}),
                            Plan("ij,jk", std::vector{a, a}, &transposed.layout, {})};
    for (const Operand& b : {transposed, conjugated, shape({3, 3}), shape({3, 1})}) {
      plans.push_back(plan_for("ij,jk", {a, b}));
    }
    for (const Options& each : options) plans.push_back(plan_for("ij,jk", {a, a}, each));
    return plans;
  };
  const std::vector<Plan> first = all_plans();
  const std::vector<Plan> second = all_plans();
  std::set<const void*> distinct;
  for (std::size_t i = 0; i < first.size(); ++i) {
    EXPECT_EQ(identity(first[i]), identity(second[i])) << i;
    EXPECT_TRUE(distinct.insert(identity(first[i])).second) << i;
  }
}

TEST(PlanCache, AHitTakesItsOwnFactorsAndAllocatesNothing) {
  const std::vector arrays{Array({2, 3}), Array({3, 4}), Array({4, 2})};
  const std::vector<Operand> inputs = operands(arrays);
  const Array first_c({2, 2});
  const Array c({2, 2});
  Array result({2, 2});
  const std::size_t at_start = allocation_count();
  const Plan first = plan_for_output("ij,jk,kl", inputs, result, {.c = first_c});
  const std::size_t before = allocation_count();
  EXPECT_GT(before, at_start);
  const Plan second = plan_for_output("ij,jk,kl", inputs, result, {.alpha = 2, .beta = 3, .c = c});
  second.run(result, inputs);
  EXPECT_EQ(allocation_count(), before);
  EXPECT_EQ(identity(first), identity(second));
  EXPECT_EQ(result.values, loop_nest({"ij", "jk", "kl", "il"}, arrays, c, 2, 3));
}

TEST(PlanCache, ServesManyThreadsWhileItIsCleared) {
  std::atomic<int> wrong = 0;
  const auto work = [&](int thread) {
    for (int round = 0; round < 300; ++round) {
      const Index extent = 2 + ((round + thread) % 5);
      const std::vector inputs{Array({extent}), Array({extent})};
      Array result({});
      plan_for("i,i", operands(inputs)).run(result, operands(inputs));
      if (result.values != loop_nest({"i", "i", ""}, inputs, result)) ++wrong;
      if (round % 50 == thread) clear_plan_cache();
    }
  };
  {
    std::vector<std::jthread> threads(4);
    for (int i = 0; i < 4; ++i) threads[i] = std::jthread(work, i);
  }
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace ricci::test
