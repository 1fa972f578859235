// Very short runs and very long ones, whose kernels and orders of visit the random cases seldom
// reach.

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "verify.hpp"

namespace ricci::test {
namespace {

/// With any factors and conjugation, on any instruction set but the fallback if there is one.
Case varied_case(const Problem& problem, std::uint32_t cache_bytes, Random& random,
                 std::initializer_list<DType> dtypes = {DType::float32, DType::float64,
                                                        DType::complex64, DType::complex128}) {
  Case call = plain_case(problem, random.pick(dtypes));
  for (Array& input : call.inputs) input.conjugate = random.chance(0.5);
  call.options.alpha = random.pick({1, 1, -3});
  call.options.beta = random.pick({0, 0, 1, 2});
  const bool is_real = kind_of(call.compute_dtype()) == Kind::real;
  fill(call, is_real && random.chance(0.3) ? Numbers::non_finite : Numbers::whole, random);
  call.options.tuning =
      kernel_sets()[random.below(std::max<std::size_t>(1, kernel_sets().size() - 1))];
  call.options.tuning.cache_bytes = cache_bytes;
  call.options.tuning.runner_up = static_cast<std::uint16_t>(random.below(4));
  call.options.context.threads = static_cast<int>(random.between(1, 2));
  return call;
}

/// `computes`, which also counts the plans whose explanation has these words.
testing::AssertionResult computes_with(std::string_view words, const Case& call, int& count) {
  std::string explanation;
  testing::AssertionResult result = computes(call, &explanation);
  if (explanation.find(words) != std::string::npos) ++count;
  return result;
}

TEST_IF(on_cpu(), ShortRuns, SumFewTermsForAnyRowsAndColumns) {
  int short_sums = 0;
  const int tried = for_each_seed(150, [&](Random& random) {
    const auto left = random.pick<std::string_view>({"bik", "kib", "ik"});
    const auto right = random.pick<std::string_view>({"bkj", "bjk"});
    const Problem problem =
        problem_of({left, right}, random.pick<std::string_view>({"bij", "ibj"}),
                   {{'b', random.between(1, 9)},
                    {'i', random.between(2, 21)},
                    {'j', random.chance(0.3) ? 16 * random.between(1, 4) : random.between(2, 37)},
                    {'k', random.between(1, 8)}});
    Case call = varied_case(problem, random.pick<std::uint32_t>({0, 0, 4096}), random);
    call.options.tuning.strategy = Strategy::streamed;
    return computes_with("short sums", call, short_sums);
  });
  if (tried >= 30 && kernel_sets().size() > 1) {
    EXPECT_GE(short_sums, tried / 3);
  }
}

TEST_IF(on_cpu(), ShortRuns, MultiplyManySmallMatricesAcrossTheBatch) {
  for_each_seed(60, [&](Random& random) {
    const bool batch_last = random.chance(0.3);
    const Problem problem = problem_of({batch_last ? "ikb" : "bik", batch_last ? "kjb" : "bkj"},
                                       batch_last ? "ijb" : "bij",
                                       {{'b', random.between(60, 700)},
                                        {'i', random.between(1, 4)},
                                        {'j', random.between(1, 3)},
                                        {'k', random.between(1, 5)}});
    Case call = varied_case(problem, random.pick<std::uint32_t>({0, 16384, 65536}), random);
    call.options.tuning.strategy = Strategy::batched;
    return computes(call);
  });
}

TEST_IF(on_cpu(), ShortRuns, DealAdjacentRowsToSuccessiveTiles) {
  int dealt = 0;
  const int tried = for_each_seed(40, [&](Random& random) {
    const std::map<char, Index> extents = {
        {'i', random.between(600, 900)}, {'k', random.between(17, 60)}, {'j', 3}};
    const Problem problem =
        random.pick({problem_of({"ik", "k"}, "i", extents), problem_of({"ik"}, "i", extents),
                     problem_of({"ik", "jk"}, "ji", extents)});
    Case call = varied_case(problem, 32768, random);
    call.options.tuning.strategy = Strategy::dot;
    return computes_with("dealt", call, dealt);
  });
  if (tried >= 30) {
    EXPECT_GE(dealt, tried / 5);
  }
}

/// Runs that the next term continues, or that take several strips, under each kernel set.
void expect_axpys(const std::vector<std::string_view>& inputs, std::string_view output) {
  int by_axpys = 0;
  const int tried = for_each_seed(30, [&](Random& random) {
    using enum DType;
    const bool wide = random.chance(0.3);
    const Problem problem =
        problem_of(inputs, output,
                   {{'b', random.between(1, 2)},
                    {'i', random.between(1, 4)},
                    {'j', wide ? random.between(4200, 9000) : random.between(17, 140)},
                    {'k', wide ? random.between(9, 23) : random.between(300, 500)}});
    Case call = varied_case(problem, 65536, random,
                            {float32, float64, complex64, complex128, int32, int64});
    // The terms may run backwards, and the elements need not be aligned.
    Array& matrix = call.inputs.back();
    Layout layout = matrix.layout;
    if (random.chance(0.3)) layout.byte_strides[1] = -layout.byte_strides[1];
    const std::vector<Value> values = read(matrix);
    const bool conjugate = matrix.conjugate;
    matrix = allocate(layout, random_placement(layout.dtype, Oddity::unaligned, random));
    matrix.conjugate = conjugate;
    write(matrix, values);
    call.options.tuning.isa = kernel_sets()[random.below(kernel_sets().size())].isa;
    call.options.tuning.runner_up = 0;
    return computes_with("axpys", call, by_axpys);
  });
  if (tried >= 30) {
    EXPECT_GE(by_axpys, tried / 6);
  }
}

TEST_IF(on_cpu(), LongRuns, GoByAxpysForFewRows) { expect_axpys({"bki", "bkj"}, "bij"); }
TEST_IF(on_cpu(), LongRuns, GoByAxpysForPlainSums) { expect_axpys({"bkj"}, "bj"); }
TEST_IF(on_cpu(), LongRuns, GoByAxpysAcrossTheBatch) { expect_axpys({"bkj", "bkj"}, "bj"); }

TEST_IF(on_cpu(), LongRuns, AreSummedInSeveralStreams) {
  for_each_seed(40, [&](Random& random) {
    const std::map<char, Index> extents = {{'i', random.between(1, 2)},
                                           {'k', random.between(9000, 20000)}};
    const Problem problem =
        random.pick({problem_of({"ik"}, "i", extents), problem_of({"ik", "k"}, "i", extents)});
    Case call = varied_case(problem, 0, random);
    call.options.tuning.strategy = Strategy::dot;
    return computes(call);
  });
}

TEST_IF(on_cpu(), ShortRuns, TransposeIntoRowsThatShareCacheSets) {
  for_each_seed(30, [&](Random& random) {
    const Problem problem = problem_of(
        {"ij"}, "ji", {{'i', 256 * random.between(1, 2)}, {'j', random.between(32, 45)}});
    Case call = plain_case(problem, random.pick({DType::float32, DType::float64}));
    call.options.tuning = kernel_sets()[random.below(kernel_sets().size())];
    return computes(call);
  });
}

}  // namespace
}  // namespace ricci::test
