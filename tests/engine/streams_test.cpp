// Results that are written past the cache. The kernels for that need long runs, which the random
// cases seldom have, and take other ways for each alignment of the result.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "verify.hpp"

namespace ricci::test {
namespace {

/// With caches so small that the result overflows them, and the result anywhere in a cache line.
Case overflowing_case(const Problem& problem, DType dtype, Random& random) {
  Case call = plain_case(problem, dtype);
  const auto margin = random.pick<Index>({0, 0, 0, 16, 48, 8, 36, 1});
  call.output = allocate_output(call.output.layout, {random.chance(0.5), margin});
  // The last set is the fallback, which has no streaming stores.
  call.options.tuning =
      kernel_sets()[random.below(std::max<std::size_t>(1, kernel_sets().size() - 1))];
  call.options.tuning.cache_bytes = 4096;
  call.options.tuning.runner_up = static_cast<std::uint16_t>(random.below(8));
  call.options.context.threads = static_cast<int>(random.between(1, 2));
  return call;
}

/// A plan that takes another way would leave the kernel untested.
void expect_often(int streamed, int tried) {
  const Isa best = cpu_info().isas.front();
  if (tried >= 30 && (best == Isa::avx2 || best == Isa::avx512)) {
    EXPECT_GE(streamed, tried / 5);
  }
}

/// `computes`, which also counts the plans that stream.
testing::AssertionResult computes_and_counts(const Case& call, int& streamed) {
  std::string explanation;
  testing::AssertionResult result = computes(call, &explanation);
  if (explanation.find("streams D") != std::string::npos) ++streamed;
  return result;
}

TEST_IF(on_cpu(), Streams, TransposeFromTheRegisters) {
  int streamed = 0;
  const int tried = for_each_seed(60, [&](Random& random) {
    const auto dtype = random.pick({DType::float32, DType::float64, DType::complex128});
    const Index line = 64 / size_of(dtype);
    // Rows that differ in alignment stream only if they are longer.
    const Index lanes =
        random.chance(0.5) ? line * random.between(9, 14) : random.between(17 * line, 19 * line);
    const Index shared = random.pick<Index>({1, 1, 1, 2, 4, 12});
    const Index rows = random.between(2 * line, 5 * line);
    Case call = overflowing_case(
        problem_of({"aijs"}, "ajis", {{'a', 9}, {'i', lanes / shared}, {'j', rows}, {'s', shared}}),
        dtype, random);
    const Oracle oracle(call);
    const Contents before(call.output);
    // One of the two is this maker's own choice.
    for (const int runner_up : {0, 1}) {
      call.options.tuning.runner_up = static_cast<std::uint16_t>(runner_up);
      before.restore();
      std::string explanation;
      if (auto result = computes(call, oracle, &explanation); !result) return result;
      if (explanation.find("from registers") != std::string::npos) ++streamed;
    }
    return testing::AssertionSuccess();
  });
  expect_often(streamed, tried);
}

TEST_IF(on_cpu(), Streams, FillTheLinesThatAdjoiningRowsShare) {
  for_each_seed(30, [&](Random& random) {
    const auto dtype = random.pick({DType::float32, DType::float64});
    const Index line = 64 / size_of(dtype);
    const Problem problem = problem_of({"aibj"}, "baji",
                                       {{'a', 9},
                                        {'b', random.between(2, 3)},
                                        {'i', line * random.between(4, 7)},
                                        {'j', random.between(line - 1, 4 * line)}});
    Case call = overflowing_case(problem, dtype, random);
    const Index margin = size_of(dtype) * random.between(1, line - 1);
    call.output = allocate_output(call.output.layout, {.at_start = true, .margin = margin});
    // Of the two, one streams from the registers.
    call.options.tuning.runner_up = random.chance(0.5) ? 0 : 1;
    return computes(call);
  });
}

TEST_IF(on_cpu(), Streams, WriteSingleLinesOfAProduct) {
  int streamed = 0;
  const int tried = for_each_seed(60, [&](Random& random) {
    const auto dtype = random.pick({DType::float32, DType::float64, DType::complex64});
    const Index line = 64 / size_of(dtype);
    const Problem problem = problem_of({"akc", "kb"}, "cba",
                                       {{'a', line * random.between(1, 5)},
                                        {'b', random.between(5, 13)},
                                        {'c', random.between(200, 300)},
                                        {'k', random.between(2, 11)}});
    Case call = overflowing_case(problem, dtype, random);
    call.options.tuning.cache_bytes = 8192;
    return computes_and_counts(call, streamed);
  });
  expect_often(streamed, tried);
}

TEST_IF(on_cpu(), Streams, WriteWholeRunsOfAProductWithoutASum) {
  int streamed = 0;
  const int tried = for_each_seed(60, [&](Random& random) {
    const auto dtype = random.pick(
        {DType::float32, DType::float64, DType::complex64, DType::complex128, DType::int32});
    const auto left = random.pick<std::string_view>({"i", "j", "ij"});
    Case call = overflowing_case(
        problem_of({left, "ij"}, "ij",
                   {{'i', random.between(70, 90)}, {'j', random.between(1030, 1300)}}),
        dtype, random);
    call.options.tuning.cache_bytes = 16384;
    call.options.alpha = random.pick({1, -3});
    call.inputs[0].conjugate = random.chance(0.5);
    return computes_and_counts(call, streamed);
  });
  expect_often(streamed, tried);
}

}  // namespace
}  // namespace ricci::test
