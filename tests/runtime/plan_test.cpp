#include <gmock/gmock.h>

#include <algorithm>

#include <ricci/core/error.hpp>

#include "array.hpp"
#include "support/allocation_count.hpp"
#include "support/executors.hpp"
#include "support/impatient.hpp"
#include "support/labels.hpp"

namespace ricci::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Plan, ReportsItsCost) {
  const Plan real = plan_for("ij,jk->ik", {shape({2, 3}), shape({3, 5})});
  EXPECT_EQ(real.flops(), 2 * 30);
  EXPECT_EQ(real.bytes_moved(), 8 * (6 + 15 + 10));
  EXPECT_EQ(real.path(), (Path{{0, 1}}));
  EXPECT_THAT(real.result_layout().byte_strides, ElementsAre(40, 8));
  EXPECT_EQ(plan_for("ij,jk", {shape({2, 3}, DType::complex64), shape({3, 5})}).flops(), 8 * 30);
}

TEST(Plan, ExplainsEachStep) {
  const Plan plan = plan_for("ij,jk,k->i", {shape({10, 20}), shape({20, 30}), shape({30})},
                             {.context = {.threads = 3}});
  EXPECT_THAT(plan.explain(),
              AllOf(HasSubstr("#2, #3"), HasSubstr("jk,k->j"), HasSubstr("1.2 k"),
                    HasSubstr("#1, step 1"), HasSubstr("ij,j->i"), HasSubstr("threads: 3")));
}

TEST(Plan, OffersAViewOnlyIfNothingChanges) {
  const Plan diagonal = plan_for("iij->ji", {shape({3, 3, 5})});
  ASSERT_NE(diagonal.view_layout(), nullptr);
  EXPECT_THAT(diagonal.view_layout()->extents, ElementsAre(5, 3));
  EXPECT_THAT(diagonal.view_layout()->byte_strides, ElementsAre(8, 160));

  Operand conjugated = shape({3}, DType::complex64);
  conjugated.conjugate = true;
  for (const Plan& plan : {plan_for("ij->i", {shape({3, 1})}), plan_for("i->ii", {shape({3})}),
                           plan_for("i->i", {shape({3})}, {.alpha = 2}),
                           plan_for("i->i", {shape({3})}, {.dtype = DType::float32}),
                           plan_for("i->i", {conjugated})}) {
    EXPECT_EQ(plan.view_layout(), nullptr) << plan.explain();
  }
}

TEST(Plan, OrderSeesThroughBroadcasting) {
  const Operand weights = shape({32, 32, 32});
  EXPECT_LT(plan_for("ijk,bj,bk->bi", {weights, shape({10000, 32}), shape({1, 32})}).flops(),
            2.1e7);
  const Operand repeated{.layout = {DType::float64, {10000, 32}, {0, 8}}};
  EXPECT_LT(plan_for("ijk,bj,bk->bi", {weights, shape({10000, 32}), repeated}).flops(), 2.1e7);
}

TEST(Plan, OrdersManySmallOperandsExactly) {
  const Array vector({2});
  const Array matrix({2, 2});
  const std::vector inputs{vector, vector, vector, matrix, matrix,
                           matrix, matrix, matrix, matrix, vector};
  Array result({2, 2, 2});
  plan_for("a,c,d,db,ab,cb,ac,cd,ad,b->dbc", operands(inputs), {.optimize = Search::optimal})
      .run(result, operands(inputs));
  EXPECT_EQ(
      result.values,
      loop_nest({"a", "c", "d", "db", "ab", "cb", "ac", "cd", "ad", "b", "dbc"}, inputs, result));
}

TEST(Plan, OrdersAnEmptyNetwork) {
  const std::vector inputs{Array({1, 1, 0}), Array({1}), Array({1})};
  const Plan plan = plan_for("abc,a,b->c", operands(inputs));
  EXPECT_THAT(plan.result_layout().extents, ElementsAre(0));
  EXPECT_EQ(plan.flops(), 0);
  EXPECT_EQ(plan.path().size(), 2U);
  plan.run({nullptr, plan.result_layout()}, operands(inputs));
}

TEST(Plan, OrdersADisconnectedNetwork) {
  Array ones({2, 4, 8});
  std::ranges::fill(ones.values, 1);
  const std::vector<Operand> inputs(5, ones);
  for (const Search search : {Search::automatic, Search::none, Search::greedy, Search::optimal}) {
    Array result({});
    plan_for("ijk,ilm,njm,nlk,abc->", inputs, {.optimize = search}).run(result, inputs);
    EXPECT_THAT(result.values, ElementsAre(262144));
  }
}

TEST(Plan, DoesNotExpandAWindowView) {
  constexpr Index row = (2048 + 31) * 8;
  const Operand windows{
      .layout = {DType::float64, {2, 4, 16, 2048, 32}, {64 * row, 16 * row, row, 8, 8}}};
  const Plan plan = plan_for("bshk,bhksc->bhsc", {shape({2, 2048, 4, 16}), windows});
  const Index expanded = contiguous_bytes(DType::float64, windows.layout.extents);
  EXPECT_LT(plan.workspace_bytes(), static_cast<std::size_t>(expanded / 8));
}

TEST(Plan, FollowsAGivenPath) {
  const std::vector inputs{Array({2, 30}), Array({30, 4}), Array({4, 50})};
  const Path path{{2, 1}, {0, 1}};
  const Plan plan = plan_for("ij,jk,kl->il", operands(inputs), {.optimize = path});
  EXPECT_EQ(plan.path(), path);
  EXPECT_EQ(plan.flops(), 2 * ((30 * 4 * 50) + (2 * 30 * 50)));
  Array result({2, 50});
  plan.run(result, operands(inputs));
  EXPECT_EQ(result.values, loop_nest({"ij", "jk", "kl", "il"}, inputs, result));
}

TEST(Plan, WritesADiagonalOverScaledC) {
  const std::vector inputs{Array({3, 4}), Array({4, 5})};
  const Array c({3, 5, 3});
  for (const bool may_alias : {false, true}) {
    Array result({3, 5, 3});
    plan_for("ij,jk->iki", operands(inputs),
             {.alpha = 2, .beta = 3, .c = c, .may_alias = may_alias})
        .run(result, operands(inputs));
    EXPECT_EQ(result.values, loop_nest({"ij", "jk", "iki"}, inputs, c, 2, 3));
  }
}

TEST(Plan, ScalesEachElementAroundADiagonalOnce) {
  for (Index extent = 2; extent < 20; ++extent) {
    const std::vector inputs{Array({extent, 3})};
    for (const std::string_view output : {"ii", "ijji", "iiji"}) {
      const std::string pattern = "ij->" + std::string(output);
      const Plan plan = plan_for(pattern, operands(inputs), {.beta = 3});
      Array result(plan.result_layout().extents);
      const std::vector expected = loop_nest({"ij", output}, inputs, result, 1, 3);
      plan.run(result, operands(inputs));
      ASSERT_EQ(result.values, expected) << plan.explain();
    }
  }
}

TEST(Plan, ForAnOverlappingOutputReadsTheOldInputs) {
  std::vector inputs{Array({6, 6}), Array({6, 6})};
  const std::vector expected = loop_nest({"ij", "jk", "ki"}, inputs, inputs[0], 2, -1);
  plan_for_output("ij,jk->ki", operands(inputs), inputs[0], {.alpha = 2, .beta = -1})
      .run(inputs[0], operands(inputs));
  EXPECT_EQ(inputs[0].values, expected);
}

TEST(Plan, TakesNewFactorsAndCForOneRun) {
  const std::vector inputs{Array({3, 4}), Array({4})};
  const Array c({3});
  Array result({3});
  const Plan plan = plan_for("ij,j->i", operands(inputs), {.c = shape({3})});
  std::vector<std::byte> workspace(plan.workspace_bytes());
  plan.run(result, operands(inputs), workspace, {.alpha = 2, .beta = 5, .c = c.values.data()});
  EXPECT_EQ(result.values, loop_nest({"ij", "j", "i"}, inputs, c, 2, 5));
  plan.run(result, operands(inputs), workspace);
  EXPECT_EQ(result.values, loop_nest({"ij", "j", "i"}, inputs, c));
}

TEST(Plan, RunsALongChainInUnalignedWorkspaceWithoutAllocating) {
  constexpr int count = 1000;
  Array shear({2, 2});
  shear.values = {1, 1, 0, 1};
  const std::vector<Operand> inputs(count, shear);
  const Plan plan = plan_for(chain_pattern(count), inputs);
  EXPECT_LT(plan.workspace_bytes(), 4096U);
  std::vector<std::byte> workspace(plan.workspace_bytes() + 1);
  Array result({2, 2});
  const std::size_t before = allocation_count();
  plan.run(result, inputs, std::span(workspace).subspan(1));
  EXPECT_EQ(allocation_count(), before);
  EXPECT_THAT(result.values, ElementsAre(1, count, 0, 1));
}

TEST(Plan, ReportsProgressAcrossStepsUntilInterrupted) {
  const Array matrix({200, 200});
  const std::vector<Operand> inputs(6, matrix);
  const auto run = [&](Monitor& monitor) {
    SlowExecutor slow;
    Array result({200, 200});
    plan_for(chain_pattern(6), inputs,
             {.context = {.executor = &slow, .monitor = &monitor, .threads = 2}})
        .run(result, inputs);
  };
  Impatient patient(unlimited);
  run(patient);
  ASSERT_GE(patient.heard().size(), 3U);
  EXPECT_TRUE(std::ranges::is_sorted(patient.heard()));
  EXPECT_GT(patient.heard().back(), 0.5);

  Impatient impatient;
  EXPECT_THROW(run(impatient), Interrupted);
  EXPECT_EQ(impatient.heard().size(), 1U);
}

}  // namespace
}  // namespace ricci::test
