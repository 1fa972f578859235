#include <ricci/order/find_path.hpp>
#include <ricci/ricci.hpp>
#include <ricci/runtime/plan_record.hpp>

#include "sweep.hpp"

namespace ricci::test {
namespace {

/// With its plan to be made, and with that in the cache.
void sweep_einsum(std::string_view pattern, const std::vector<Array>& arrays,
                  const Options& options = {}) {
  const Values expected = einsum_by_loops(pattern, arrays).values;
  const std::vector<Operand> inputs = operands(arrays);
  const auto call = [&] { return values_of(einsum(options, pattern, inputs)); };
  EXPECT_TRUE(survives_shortages(expected, call));
  EXPECT_TRUE(survives_shortages(expected, call, {.keeps_plans = true}));
}

TEST(DenseShortage, TwoOperands) { sweep_einsum("bij,jk->kbi", {Array({2, 5, 7}), Array({7, 6})}); }

TEST(DenseShortage, TwoOperandsOnThreads) {
  sweep_einsum("ij,kj->ik", {Array({23, 19}), Array({29, 19})}, on_threads);
}

TEST(DenseShortage, MoreAxesThanAListHoldsInPlace) {
  sweep_einsum("abcdefghijk,kal->jlhfdbcegi", {Array(AxisValues(11, 2)), Array({2, 2, 3})},
               on_threads);
  sweep_einsum("abcdefghijk->jahfdbkcegi", {Array(AxisValues(11, 2))}, on_threads);
}

TEST(DenseShortage, AResultFromThePool) { sweep_einsum("i,j->ij", {Array({131}), Array({127})}); }

TEST(DenseShortage, ManyOperands) {
  sweep_einsum("ab,bc,cd,dbe,e->a",
               {Array({3, 4}), Array({4, 2}), Array({2, 5}), Array({5, 4, 3}), Array({3})});
}

TEST(DenseShortage, SlicesOnThreads) {
  Options options = on_threads;
  options.optimize.min_slices = 6;
  sweep_einsum("ab,bc,cd->ad", {Array({5, 6}), Array({6, 7}), Array({7, 4})}, options);
}

TEST(DenseShortage, AnOutputThatIsAnInput) {
  const Array a({6, 6});
  const Array b({6, 6});
  EXPECT_TRUE(survives_shortages(loop_nest({"ij", "jk", "ki"}, {a, b}, a, 2, -1), [&] {
    Array out = a;
    einsum_into({.alpha = 2, .beta = -1}, "ij,jk->ki", Output(out), Operand(out), Operand(b));
    return out.values;
  }));
}

TEST(DenseShortage, ARefusal) {
  const Array a({2, 3});
  EXPECT_TRUE(survives_shortages({}, [&] {
    try {
      return values_of(einsum("ij,jk->ik", Operand(a), Operand(a)));
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with("einsum: axis 'j'")) return Values();
      throw;
    }
  }));
}

TEST(DenseShortage, APlanWithConstantsAndItsRecord) {
  const std::string_view pattern = "ij,jk,kl->il";
  const std::vector arrays{Array({3, 4}), Array({4, 5}), Array({5, 2})};
  const Array expected = einsum_by_loops(pattern, arrays);
  EXPECT_TRUE(survives_shortages(expected.values, [&] {
    const Plan made = plan_for(pattern, operands(arrays), {.constants = {0, 1}});
    if (made.explain().empty()) return Values();
    Array result(expected.layout.extents);
    plan_from_record({pattern}, record_of(made), {}).run(result, {arrays[2]});
    return result.values;
  }));
}

TEST(DenseShortage, TheOrderSearch) {
  // A ring with chords, too large to be solved at once. The same search must give the same order.
  constexpr int count = 14;
  std::vector<Term> inputs(count);
  for (int i = 0; i < count; ++i) inputs[i] = {i, (i + 1) % count, count + (i % (count / 2))};
  std::vector<Index> extents(count + (count / 2));
  for (std::size_t label = 0; label < extents.size(); ++label) extents[label] = 25 + (label % 4);
  const auto call = [&] {
    const FoundPath found =
        find_path(inputs, {}, extents, {.min_slices = 4, .context = {.threads = 2}});
    Values values{found.log2_multiply_adds, found.slices};
    for (const auto& pair : found.path) values.insert(values.end(), pair.begin(), pair.end());
    return values;
  };
  EXPECT_TRUE(survives_shortages(call(), call, {.slowness = 3}));
}

class VerbShortage : public testing::Test {
 protected:
  const Array a{{4, 6, 5}};
  const Operand x = a;
};

TEST_F(VerbShortage, Rearrange) {
  EXPECT_TRUE(survives_shortages(einsum_by_loops("ijk->kij", {a}).values, [&] {
    return values_of(rearrange(on_threads, "i j k -> k (i j)", x));
  }));
}

TEST_F(VerbShortage, Reduce) {
  EXPECT_TRUE(survives_shortages(einsum_by_loops("ijk->ki", {a}).values, [&] {
    return values_of(reduce("i (j p:2) k -> k i", x, Reducer::sum));
  }));
}

TEST_F(VerbShortage, EinopsWithTwoReducers) {
  Values expected(4 * 3);
  for (std::size_t row = 0; row < 4 * 6; ++row) {
    const double* first = &a.values[row * 5];
    for (std::size_t copy = 0; copy < 3; ++copy) {
      expected[(row / 6 * 3) + copy] += *std::max_element(first, first + 5);
    }
  }
  EXPECT_TRUE(survives_shortages(
      expected, [&] { return values_of(einops("i sum(j) max(k) -> i copy:3", x)); }));
}

TEST_F(VerbShortage, Map) {
  const Array b({6});
  EXPECT_TRUE(survives_shortages(einsum_by_loops("ijk,j->jki", {a, b}).values, [&] {
    return values_of(map(on_threads, "i j k, j -> j k i", x, Operand(b), Join::multiply));
  }));
}

TEST_F(VerbShortage, PadAndPack) {
  Values expected(6 * 5);
  for (int i = 0; i < 2; ++i) expected.insert(expected.end(), a.values.begin(), a.values.end());
  EXPECT_TRUE(survives_shortages(expected, [&] {
    return values_of(pack("* k", pad({{1, 0}, {0, 0}, {0, 0}}, x), x).tensor);
  }));
}

}  // namespace
}  // namespace ricci::test
