#include <array>
#include <complex>
#include <string>
#include <vector>

#include "support/executors.hpp"
#include "verify.hpp"

namespace ricci::test {
namespace {

class Forced : public testing::TestWithParam<Tuning> {};

TEST_P(Forced, MatchesTheOracle) {
  const Tuning forced = GetParam();
  int used = 0;
  const std::string strategy = strategy_name(forced);
  const int tried = for_each_seed(strategy == "automatic" ? 1000 : 500, [&](Random& random) {
    Case call = random_case(random);
    force(call.options.tuning, forced);
    std::string explanation;
    testing::AssertionResult result = computes(call, &explanation);
    if (explanation.find(strategy) != std::string::npos) ++used;
    return result;
  });
  RecordProperty("cases", tried);
  RecordProperty("cases_with_the_strategy", used);
  // A step that cannot use a forced strategy takes another, and so could leave it untested.
  if (strategy != "automatic" && tried >= 100) {
    EXPECT_GE(used, tried / 10);
  }
}

INSTANTIATE_TEST_SUITE_P(Random, Forced, testing::ValuesIn(forced_tunings()), test_name);

// The sum of a split sum's parts is itself a sum that may be split.
TEST(SplitSum, PlansForManyThreadsAndSmallCaches) {
  Case call = plain_case(problem_of({"ij"}, "", {{'i', 2299}, {'j', 3}}), DType::int8);
  call.options.tuning = {.sum_parts = 5, .cache_bytes = 4096};
  call.options.context = {.executor = &forward_executor, .threads = 64};
  EXPECT_TRUE(computes_every_way(call));
}

TEST_IF(on_cpu(), KeptPacks, ServeSeveralColumnBlocks) {
  const Problem problem = problem_of(
      {"fbea", "ecfd"}, "dcba", {{'a', 13}, {'b', 17}, {'c', 11}, {'d', 21}, {'e', 9}, {'f', 7}});
  int kept = 0;
  for (const DType dtype : {DType::float64, DType::float16}) {
    Case call = plain_case(problem, dtype);
    const Oracle oracle(call);
    for (const std::uint32_t cache_bytes : {8192U, 32768U}) {
      for (std::uint16_t runner_up = 0; runner_up < 6; ++runner_up) {
        call.options.tuning = {
            .strategy = Strategy::blocked, .runner_up = runner_up, .cache_bytes = cache_bytes};
        call.options.context.threads = 1 + (runner_up % 3);
        std::string explanation;
        EXPECT_TRUE(computes(call, oracle, &explanation));
        if (explanation.find("packs AB for ") != std::string::npos) ++kept;
      }
    }
  }
  EXPECT_GT(kept, 0);
}

// The random cases leave out casts between kinds that are defined for small whole numbers only.
TEST(GivenDType, CastsBetweenKinds) {
  using enum DType;
  const Problem problem = problem_of({"ik", "kj"}, "ij", {{'i', 19}, {'j', 35}, {'k', 6}});
  for (const auto& [input, compute, output] :
       {std::array{float32, float32, int16}, std::array{float64, float64, boolean},
        std::array{float16, float16, complex64}, std::array{complex128, float64, float64},
        std::array{complex64, int32, complex128}}) {
    Case call = plain_case(problem, input);
    call.options.dtype = compute;
    call.output = allocate_output(row_major(output, {19, 35}));
    EXPECT_TRUE(computes_every_way(call));
  }
}

/// Large enough for the host's own caches and thresholds to cut them into blocks.
class Large : public testing::Test {
 protected:
  static void check(const Problem& problem, DType dtype, Scalar alpha = 1, Scalar beta = 0) {
    Case call = plain_case(problem, dtype);
    call.options.alpha = alpha;
    call.options.beta = beta;
    Random random(2);
    if (!beta.is_zero()) fill(call, Numbers::whole, random);
    const std::vector<Value> old = read(call.output);
    const Oracle oracle(call);
    for (const Tuning& set : kernel_sets()) {
      call.options.tuning = set;
      call.options.context.threads = set == kernel_sets().back() ? 1 : 3;
      write(call.output, old);
      EXPECT_TRUE(computes(call, oracle));
    }
  }
};

TEST_F(Large, MatrixProduct) {
  check(problem_of({"ik", "kj"}, "ij", {{'i', 300}, {'j', 400}, {'k', 500}}), DType::float64);
  check(problem_of({"ki", "jk"}, "ji", {{'i', 211}, {'j', 147}, {'k', 1301}}), DType::float32, 2,
        -1);
}

TEST_F(Large, ComplexProduct) {
  check(problem_of({"ik", "jk"}, "ij", {{'i', 131}, {'j', 277}, {'k', 421}}), DType::complex128,
        std::complex(1.0, -2.0), std::complex(0.0, 1.0));
}

TEST_F(Large, InterleavedLabels) {
  check(problem_of({"aebf", "dfce"}, "abcd",
                   {{'a', 13}, {'b', 17}, {'c', 11}, {'d', 24}, {'e', 19}, {'f', 23}}),
        DType::float32);
}

TEST_F(Large, SmallMatrixAlongOneAxis) {
  check(problem_of({"akc", "kb"}, "cba", {{'a', 190}, {'b', 21}, {'c', 203}, {'k', 13}}),
        DType::float64);
}

TEST_F(Large, Transpose) {
  check(problem_of({"ij"}, "ji", {{'i', 1031}, {'j', 1100}}), DType::float64);
}

}  // namespace
}  // namespace ricci::test
