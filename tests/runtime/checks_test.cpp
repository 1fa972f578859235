#include <gmock/gmock.h>

#include <complex>

#include <ricci/core/error.hpp>

#include "array.hpp"
#include "support/refusal.hpp"

namespace ricci::test {
namespace {

TEST(Planning, RefusesLayoutsThatDescribeNoTensor) {
  const auto planning = [](const Layout& layout) {
    return [=] { plan_for("i,jk->", {shape({2}), {.layout = layout}}); };
  };
  constexpr Index huge = Index{1} << 40;
  EXPECT_THAT(planning({DType::int8, {2, -3}, {1, 1}}), refuses("operand 2 has a negative extent"));
  EXPECT_THAT(planning({DType::int8, {2, 3}, {1}}), refuses("one stride for each axis"));
  EXPECT_THAT(planning({DType::int8, {huge, huge}, {0, 0}}), refuses("size that overflows"));
  EXPECT_THAT(planning({DType::int8, {huge, 2}, {huge, 1}}), refuses("offsets overflow"));
  EXPECT_THAT([] { plan_for("i,j->ij", {shape({huge}), shape({huge})}); }, refuses("overflows"));
}

TEST(Planning, RefusesAnOutputThatOverlapsItself) {
  const Layout output{DType::float64, {3, 3}, {16, 8}};
  EXPECT_THAT([&] { Plan("ij->ij", std::vector{shape({3, 3})}, &output, {}); },
              refuses("overlaps itself"));
}

TEST(Planning, RefusesOtherDevicesAndNegativeThreadCounts) {
  EXPECT_THAT([] { plan_for("i", {shape({2})}, {.device = Device::cuda(99)}); },
              refuses("cuda:99"));
  EXPECT_THAT([] { plan_for("i", {shape({2})}, {.context = {.threads = -2}}); }, refuses("-2"));
}

TEST(Planning, RefusesAnOutputOfALowerKindUnlessAsked) {
  const auto into = [](DType from, DType to, const Options& options = {}) {
    const Layout output = shape({2}, to).layout;
    return Plan("i->i", std::vector{shape({2}, from)}, &output, options).result_layout().dtype;
  };
  EXPECT_THROW(into(DType::complex64, DType::float64), DTypeError);
  EXPECT_THROW(into(DType::float16, DType::int64), DTypeError);
  EXPECT_THROW(into(DType::uint8, DType::boolean), DTypeError);
  EXPECT_EQ(into(DType::int8, DType::uint8), DType::uint8);
  EXPECT_EQ(into(DType::float64, DType::float16), DType::float16);
  EXPECT_EQ(into(DType::float64, DType::int8, {.dtype = DType::float64}), DType::int8);
}

TEST(Planning, RefusesFactorsThatDoNotFitEvenFromTheCache) {
  const Operand integers = shape({2}, DType::int32);
  plan_for("i", {integers}, {.alpha = 2.0});
  EXPECT_THAT([&] { plan_for("i", {integers}, {.alpha = 0.5}); },
              refuses<DTypeError>("alpha = 0.5 does not fit the compute dtype, int32"));
  EXPECT_THAT([] { plan_for("i", {shape({2})}, {.beta = std::complex(1.0, 2.0)}); },
              refuses<DTypeError>("beta = 1+2i"));
}

TEST(Planning, KeepsBetaFromReadingANewResult) {
  EXPECT_THAT([] { plan_for("i", {shape({2})}, {.beta = 1}).check_new_result(); },
              refuses("neither an output nor a C"));
  EXPECT_NO_THROW(plan_for("i", {shape({2})}, {.beta = 1, .c = shape({2})}).check_new_result());
}

class Running : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(result.values, before); }

  auto running(const std::vector<Operand>& inputs, const RunOptions& options = {}) {
    return [=, this] { plan.run(result, inputs, workspace, options); };
  }

  const Array a{{4, 4}};
  Array result{{4, 4}};
  const std::vector<double> before = result.values;
  Plan plan = plan_for("ij,jk,kl->il", {a, a, a});
  std::vector<std::byte> workspace = std::vector<std::byte>(plan.workspace_bytes());
};

TEST_F(Running, RefusesOperandsOtherThanThosePlanned) {
  EXPECT_THAT(running({a, a}), refuses("made for 3 operands, but was given 2"));
  EXPECT_THAT(running({a, Array({4, 5}), a}), refuses("operand 2 is float64, shape (4, 5)"));
  EXPECT_THAT(running({a, a, {a.values.data(), {DType::float64, {4, 4}, {8, 32}}}}),
              refuses("byte strides (8, 32), but the plan was made for"));
  EXPECT_THAT(running({a, a, {a.values.data(), {DType::int64, {4, 4}, {32, 8}}}}),
              refuses<DTypeError>("operand 3 is int64"));
  EXPECT_THAT(running({{a.values.data(), a.layout, true}, a, a}), refuses("conjugated"));
  EXPECT_THAT([&] { plan.run({result.values.data(), shape({16}).layout}, {a, a, a}); },
              refuses("the output is float64, shape (16)"));
}

TEST_F(Running, RefusesNullData) {
  EXPECT_THAT(running({a, shape({4, 4}), a}), refuses("operand 2 has elements"));
  EXPECT_THAT([&] { plan.run({nullptr, result.layout}, {a, a, a}); }, refuses("the output has"));
  plan = plan_for("ij,jk,kl->il", {a, a, a}, {.beta = 1, .c = shape({4, 4})});
  EXPECT_THAT(running({a, a, a}), refuses("C has elements"));
}

TEST_F(Running, RefusesOptionsThatThePlanCannotTake) {
  EXPECT_THAT(running({a, a, a}, {.alpha = std::complex(0.0, 1.0)}), refuses<DTypeError>("alpha"));
  EXPECT_THAT(running({a, a, a}, {.c = a.values.data()}), refuses("made without one"));
}

TEST_F(Running, RefusesAWorkspaceThatIsShortOrInUse) {
  const Operand inside{workspace.data(), a.layout};
  EXPECT_THAT(running({a, inside, a}), refuses("the workspace overlaps operand 2"));
  workspace.pop_back();
  EXPECT_THAT(running({a, a, a}), refuses("bytes of workspace, but was given"));
}

TEST_F(Running, RefusesAnOverlapThatWasNotPlanned) {
  EXPECT_THAT(running({a, a, result}), refuses("the output overlaps operand 3"));
  const Operand transposed{result.values.data(), {DType::float64, {4, 4}, {8, 32}}};
  plan = plan_for("ij,jk,kl->il", {a, a, a}, {.beta = 1, .c = transposed});
  EXPECT_THAT(running({a, a, a}), refuses("the output overlaps C"));
}

TEST(Overlap, IsNeitherInterleavingNorCBeingTheOutput) {
  std::vector<double> values{1, 10, 2, 20, 3, 30};
  const Layout alternate{DType::float64, {3}, {16}};
  const std::vector<Operand> even{{values.data(), alternate}};
  const Output odd{&values[1], alternate};
  Plan("i->i", even, &alternate, {.beta = 2, .c = Operand{odd.data, alternate}}).run(odd, even);
  EXPECT_THAT(values, testing::ElementsAre(1, 21, 2, 42, 3, 63));
}

TEST(Strides, ThatAddressNothingNeedNotMatch) {
  const Array row({1, 3});
  Array result({3});
  const Operand odd{row.values.data(), {DType::float64, {1, 3}, {-5, 8}}};
  plan_for("ij->j", {row}).run(result, {odd});
  EXPECT_EQ(result.values, row.values);
  plan_for("ij->j", {shape({0, 3})}).run(result, {{nullptr, {DType::float64, {0, 3}, {7, 7}}}});
  EXPECT_THAT(result.values, testing::Each(0));
}

}  // namespace
}  // namespace ricci::test
