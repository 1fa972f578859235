#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "bind_shapes.hpp"
#include "support/labels.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

TEST(Binding, NumbersLabelsAndKeepsDiagonals) {
  const Binding binding = bind_shapes({"kkα,αa->aka", {{2, 2, 3}, {3, 4}}});
  EXPECT_THAT(binding.names, ElementsAre("k", "α", "a"));
  EXPECT_THAT(binding.extents, ElementsAre(2, 3, 4));
  EXPECT_EQ(binding.inputs, (std::vector<Binding::Term>{{{0}, {0}, {1}}, {{1}, {2}}}));
  EXPECT_EQ(binding.output, (Binding::Term{{2}, {0}, {2}}));
}

TEST(Binding, GivesABroadcastAxisNoLabel) {
  const Binding binding = bind_shapes({"ijk,ijk->i", {{1, 1, 1}, {3, 0, 1}}});
  EXPECT_THAT(binding.extents, ElementsAre(3, 0, 1));
  EXPECT_EQ(binding.inputs, (std::vector<Binding::Term>{{{}, {}, {2}}, {{0}, {1}, {2}}}));
}

TEST(Binding, AlignsEllipsesOnTheRight) {
  const Binding binding = bind_shapes({"...i,i...->i...", {{4, 5, 2}, {2, 5}}});
  EXPECT_THAT(binding.names, ElementsAre("i", "...0", "...1"));
  EXPECT_EQ(binding.inputs, (std::vector<Binding::Term>{{{1}, {2}, {0}}, {{0}, {2}}}));
  EXPECT_EQ(binding.output, (Binding::Term{{0}, {1}, {2}}));
}

TEST(Binding, TakesAnOutputAndCOfTheResultsShape) {
  const Binding binding = bind_shapes({"ij->ji", {{2, 3}}, AxisValues{3, 2}, AxisValues{3, 2}});
  EXPECT_THAT(result_shape(binding), ElementsAre(3, 2));
}

TEST(Binding, HasNoCapOnLabelsOrOperands) {
  Call call;
  const std::string pattern = chain_pattern(5000);
  call.pattern = pattern;
  for (Index i = 0; i < 5000; ++i) call.inputs.push_back({2 + i, 3 + i});
  const Binding binding = bind_shapes(call);
  EXPECT_EQ(binding.extents.size(), 5001U);
  EXPECT_EQ(binding.inputs[4321], (Binding::Term{{4321}, {4322}}));
  EXPECT_THAT(result_shape(binding), ElementsAre(2, 5002));
}

TEST(Binding, TakesRank64AndNoMore) {
  const AxisValues full(64, 1);
  const std::string term(64, 'i');
  EXPECT_EQ(bind_shapes({"...", {full}}).output.size(), 64U);
  EXPECT_EQ(bind_shapes({term + "...->" + term, {full}}).output.size(), 64U);
  EXPECT_THAT(message_of({"...", {AxisValues(65, 1)}}),
              StartsWith("einsum: operand 1 has rank 65, but the limit is 64\n"));
  EXPECT_THAT(message_of({"...,i", {full, {1}}}),
              StartsWith("einsum: the result has rank 65, but the limit is 64\n"));
  EXPECT_THAT(message_of({"...", {full}, AxisValues(65, 1)}),
              StartsWith("einsum: the output has rank 65, but the limit is 64\n"));
  EXPECT_THAT(
      message_of({"i->i" + term, {{1}}}),
      StartsWith("einsum: the term of the result names more axes than the rank limit of 64"));
}

}  // namespace
}  // namespace ricci::test
