#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include <ricci/core/error.hpp>

#include "array.hpp"
#include "runtime/plan_cache.hpp"
#include "support/impatient.hpp"

namespace ricci::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

Options with_cuts(std::vector<Cut> cuts, std::optional<Path> path = std::nullopt) {
  Options options{.context = {.threads = 1}};
  options.optimize.cuts = std::move(cuts);
  options.optimize.path = std::move(path);
  return options;
}

TEST(Slices, EachIsTheContractionOfItsBox) {
  const std::vector inputs{Array({5, 7}), Array({7, 4}), Array({4, 3})};
  const Array c({5, 3});
  Options options = with_cuts({{1, 0, 3}, {0, 0, 2}});
  options.alpha = 2;
  options.beta = 3;
  options.c = c;
  const Plan plan = plan_for("ij,jk,kl->il", operands(inputs), options);
  ASSERT_EQ(plan.slices(), 9);
  EXPECT_THAT(plan.cuts(), testing::ElementsAre(Cut{0, 0, 2}, Cut{0, 1, 3}));
  for (Index slice = 0; slice < 9; ++slice) {
    std::vector masked = inputs;
    for (Index at = 0; at < 35; ++at) {
      if (at / 7 / 2 != slice / 3 || at % 7 / 3 != slice % 3) masked[0].values[at] = 0;
    }
    Array result({5, 3});
    std::ranges::fill(result.values, std::numeric_limits<double>::quiet_NaN());
    plan.run_slices(result, operands(inputs), {slice, slice + 1});
    EXPECT_EQ(result.values, loop_nest({"ij", "jk", "kl", "il"}, masked, c, 2, 3)) << slice;
  }
  Array result({5, 3});
  for (const SliceRange range : {SliceRange{-1, 2}, {3, 3}, {4, 2}, {0, 10}}) {
    EXPECT_THAT([&] { plan.run_slices(result, operands(inputs), range); },
                ThrowsMessage<Error>(HasSubstr("one or more of the plan's 9")));
  }
}

TEST(Slices, OfAnAdaptedPlanAreTheSameOrRefused) {
  const std::vector inputs{Array({40, 50}), Array({50, 60}), Array({60, 30})};
  const Plan plan = plan_for("ij,jk,kl->il", operands(inputs), with_cuts({{0, 1, 25}}));
  Array wanted({40, 30});
  plan.run_slices(wanted, operands(inputs), {1, 2});

  Array result({40, 30});
  const Output output = result;
  plan.adapted(operands(inputs), &output, {}).run_slices(output, operands(inputs), {1, 2});
  EXPECT_EQ(result.values, wanted.values);
  const Plan frugal = plan.adapted(operands(inputs), &output, {.workspace_limit = 2000});
  EXPECT_THAT([&] { frugal.run_slices(output, operands(inputs), {1, 2}); },
              ThrowsMessage<Error>(HasSubstr("need more cuts")));
}

TEST(Slices, KeepIntermediatesInTheCachesUnlessThePlanIsAdapted) {
  const std::vector inputs(4, Array({12007, 8, 8}));
  const std::string_view pattern = "bij,bjk,bkl,bli->b";
  const Options small_caches{.context = {.threads = 1}, .tuning = {.cache_bytes = 1 << 16}};
  const Plan whole = plan_for(pattern, operands(inputs), {.tuning = {.cache_bytes = 1 << 26}});
  const Plan cut = plan_for(pattern, operands(inputs), small_caches);
  ASSERT_EQ(whole.slices(), 1);
  EXPECT_GT(cut.slices(), 1);
  EXPECT_EQ(cut.flops(), whole.flops());
  Array wanted({12007});
  Array result({12007});
  whole.run(wanted, operands(inputs));
  cut.run(result, operands(inputs));
  EXPECT_EQ(result.values, wanted.values);

  Array only_slice({12007});
  const Output output = only_slice;
  whole.adapted(operands(inputs), &output, small_caches)
      .run_slices(output, operands(inputs), {0, 1});
  EXPECT_EQ(only_slice.values, wanted.values);
}

TEST(Slices, WriteAnOutputThatIsAnInput) {
  std::vector inputs{Array({6, 6}), Array({6, 6}), Array({6, 6})};
  const std::vector expected = loop_nest({"ij", "jk", "kl", "li"}, inputs, inputs[1], 1, 2);
  Options options = with_cuts({{0, 0, 4}, {1, 1, 1}});
  options.beta = 2;
  plan_for_output("ij,jk,kl->li", operands(inputs), inputs[1], options)
      .run(inputs[1], operands(inputs));
  EXPECT_EQ(inputs[1].values, expected);
}

TEST(Slices, RerunAStepOnlyForTheCutsThatItDependsOn) {
  // ((AB)C)D, where AB has no cut label, and (AB)C has only l.
  const std::vector inputs{shape({10, 20}), shape({20, 30}), shape({30, 41}), shape({41, 50})};
  const Path path{{0, 1}, {0, 2}, {0, 1}};
  const double whole = plan_for("ij,jk,kl,lm->im", inputs, {.optimize = path}).flops();
  const Plan plan = plan_for("ij,jk,kl,lm->im", inputs, with_cuts({{2, 1, 8}}, path));
  EXPECT_EQ(plan.flops(), whole);
  EXPECT_EQ(plan.path(), path);
  EXPECT_THAT(plan.explain(), AllOf(HasSubstr("hoisted, once"), HasSubstr("l (6 x 8)"),
                                    HasSubstr("slices: 6"), HasSubstr("peak memory")));

  const Plan nested = plan_for("ij,jk,kl,lm->im", inputs, with_cuts({{0, 0, 5}, {3, 1, 7}}, path));
  EXPECT_EQ(nested.flops(), whole);
  EXPECT_DOUBLE_EQ(nested.slicing_overhead(), 1);

  // A cut of j repeats all that follows its sum.
  const Plan repeated = plan_for("ij,jk,kl,lm->im", inputs, with_cuts({{0, 1, 5}}, path));
  EXPECT_EQ(repeated.flops(), whole + (3 * 2 * ((10 * 30 * 41) + (10 * 41 * 50))));
  EXPECT_NEAR(repeated.slicing_overhead(), repeated.flops() / whole, 1e-9);
}

TEST(Slices, SumALabelOfOneOperandOnce) {
  const std::vector inputs{shape({40, 50, 60}), shape({50, 700})};
  EXPECT_EQ(plan_for("ijs,jk->ik", inputs, with_cuts({{1, 1, 100}})).flops(),
            40.0 * 50 * (60 + (2 * 700)));
}

TEST(Slices, CutABatchLabelNoFinerThanTheLimitNeeds) {
  const std::vector inputs(3, shape({10'000, 16, 16}));
  const Plan plan =
      plan_for("bij,bjk,bkl->bil", inputs, {.workspace_limit = 1 << 20, .context = {.threads = 2}});
  ASSERT_EQ(plan.cuts().size(), 1U);
  EXPECT_EQ(plan.cuts()[0].axis, 0);
  EXPECT_GT(plan.cuts()[0].length, 128);
  EXPECT_EQ(plan.flops(), plan_for("bij,bjk,bkl->bil", inputs).flops());
}

TEST(Slices, RepeatCheapBranchesThatThereIsNoRoomToKeep) {
  // Twenty outer products, each of which meets the batch.
  std::string pattern = "zab";
  std::vector inputs{shape({4096, 32, 32})};
  Path path;
  for (int i = 0; i < 20; ++i) {
    pattern += ",a,b";
    inputs.insert(inputs.end(), 2, shape({32}));
    path.push_back({i == 0 ? 1 : 0, i == 0 ? 2 : 1});
    path.push_back({i == 0 ? 0 : (2 * (19 - i)), (2 * (19 - i)) + 1});
  }
  const Plan plan =
      plan_for(pattern + "->z", inputs, {.optimize = path, .workspace_limit = 100'000});
  EXPECT_LE(plan.workspace_bytes(), 100'000U);
  EXPECT_LT(plan.slicing_overhead(), 1.5);
}

TEST(Slices, DoNotMakeThePlanGrow) {
  const auto footprint = [](Index extent) {
    clear_plan_cache();
    const std::vector inputs(3, shape({extent, extent, 3}, DType::int32));
    EXPECT_EQ(plan_for("abi,abj,abk->ijk", inputs, with_cuts({{0, 0, 1}, {0, 1, 1}})).slices(),
              extent * extent);
    return detail::plan_cache().size().bytes;
  };
  EXPECT_EQ(footprint(Index{1} << 20), footprint(4));
}

TEST(Slices, ComeInTheNumberAskedFor) {
  const std::vector inputs{shape({9, 7}), shape({7, 5})};
  Options options;
  for (const Index wanted : {2, 10, 100, 315, 1000}) {
    options.optimize.min_slices = wanted;
    const Index slices = plan_for("ij,jk->ik", inputs, options).slices();
    EXPECT_GE(slices, std::min<Index>(wanted, 315));
    EXPECT_LT(slices, 2 * wanted);
  }
  options.optimize.min_slices = 0;
  EXPECT_THAT([&] { plan_for("ij,jk->ik", inputs, options); },
              ThrowsMessage<Error>(HasSubstr("min_slices must be 1 to")));
}

TEST(Slices, BadCutsAreRefused) {
  const std::vector inputs{shape({9, 7}), shape({7, 5})};
  const std::vector<std::pair<std::vector<Cut>, std::string>> faults{
      {{{2, 0, 1}}, "names no operand"},
      {{{0, 2, 1}}, "names no axis"},
      {{{0, -1, 1}}, "names no axis"},
      {{{0, 0, 0}}, "length of at least 1"},
      {{{0, 1, 2}, {1, 0, 3}}, "axis 'j', which is already cut to length 2"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { plan_for("ij,jk->ik", inputs, with_cuts(fault.first)); },
                ThrowsMessage<Error>(HasSubstr(fault.second)));
  }
  const std::vector huge(2, shape({Index{1} << 40}));
  EXPECT_THAT([&] { plan_for("i,j->", huge, with_cuts({{0, 0, 1}, {1, 0, 1}})); },
              ThrowsMessage<Error>(HasSubstr("the cuts make 2^80.0 slices")));
}

TEST(Slices, NameALabelWithinAGroup) {
  const std::vector inputs{shape({3, 20}), shape({4, 5})};
  const Plan plan({"b (h d), h d -> b", Verb::contract}, inputs, nullptr, with_cuts({{1, 1, 2}}));
  EXPECT_THAT(plan.cuts(), testing::ElementsAre(Cut{0, 2, 2}));
  EXPECT_EQ(plan.slices(), 3);
}

TEST(Slices, ReportProgressAndStop) {
  const Array a({1 << 12});
  const std::vector<std::pair<std::string_view, int>> calls{
      {"i,j,k->", 1}, {"i,j,k->", 2}, {"i,j,k->i", 2}};
  for (const auto& call : calls) {
    Options options = with_cuts({{0, 0, 1}, {1, 0, 1}, {2, 0, 1}});
    options.context.threads = call.second;
    const Plan plan = plan_for(call.first, {a, a, a}, options);
    Array result(plan.result_layout().extents);
    Impatient stopper(2);
    EXPECT_THROW(plan.with_context({.monitor = &stopper}).run(result, {a, a, a}), Interrupted);
    ASSERT_EQ(stopper.heard().size(), 2U);
    EXPECT_GE(stopper.heard()[1], stopper.heard()[0]);
    EXPECT_GT(stopper.heard()[1], 0);
    EXPECT_LT(stopper.heard()[1], 0.5);
  }
}

}  // namespace
}  // namespace ricci::test
