// Small inputs on which other libraries have gone wrong. Each is checked against its known result,
// and with random values against the oracle under every forced tuning.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "verify.hpp"

namespace ricci::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using enum DType;

void set(const Array& array, const std::vector<double>& numbers) {
  std::vector<Value> values(numbers.size());
  std::ranges::transform(numbers, values.begin(), value_of);
  write(array, values);
}

void set_ones(const Array& array) {
  write(array, std::vector(static_cast<std::size_t>(count_of(array.layout.extents)), value_of(1)));
}

std::vector<double> result_of(const Case& call) {
  EXPECT_TRUE(computes_every_way(call));
  std::vector<double> numbers;
  for (const Value& value : read(call.output)) numbers.push_back(value.number.real());
  return numbers;
}

void check_random_values(const Case& call) {
  Random random(3);
  fill(call, Numbers::whole, random);
  EXPECT_TRUE(computes_every_way(call));
}

/// Checks random values first, since ones hide wrong indexing.
std::vector<double> result_of_ones(const Case& call) {
  check_random_values(call);
  for (const Array& input : call.inputs) set_ones(input);
  fill_elements(call.output, nan_byte);
  return result_of(call);
}

/// The layout that a plan chooses when it is given no output.
Layout new_result(const Case& call) {
  return Plan(call.problem.pattern(), call.operands(), nullptr, call.call_options())
      .result_layout();
}

Problem matrix_product(Index i, Index j, Index k) {
  return problem_of({"ij", "jk"}, "ik", {{'i', i}, {'j', j}, {'k', k}});
}

TEST(Pitfall, OutputOverlapsInput) {
  Case call = plain_case(problem_of({"j", "ijk"}, "ijk", {{'i', 5}, {'j', 7}, {'k', 19}}), float64);
  call.output = call.inputs[1];
  EXPECT_TRUE(computes_every_way(call));
}

TEST(Pitfall, CastIntoAStridedOutput) {
  Case call = plain_case(matrix_product(2, 2, 2), float32);
  call.output = allocate_output(strided(float64, {2, 2}, {4, 2}));
  EXPECT_THAT(result_of_ones(call), Each(2));
}

TEST(Pitfall, RankZeroOutput) {
  const Case call = plain_case(problem_of({"i", "i"}, "", {{'i', 2}}), float64);
  set(call.inputs[0], {1, 2});
  set(call.inputs[1], {3, 4});
  EXPECT_THAT(result_of(call), ElementsAre(11));
}

TEST(Pitfall, EmptySum) {
  Case call = plain_case(matrix_product(3, 0, 4), float64);
  EXPECT_THAT(result_of(call), Each(0));
  set_ones(call.output);
  call.options.beta = 10;
  EXPECT_THAT(result_of(call), Each(10));
}

TEST(Pitfall, SizeOneOnASummedLabel) {
  Problem problem = problem_of({"i", "i"}, "", {{'i', 2}});
  problem.inputs[1].broadcast = {0};
  const Case call = plain_case(problem, float64);
  set(call.inputs[0], {2, 3});
  set(call.inputs[1], {4});
  EXPECT_THAT(result_of(call), ElementsAre(20));
}

TEST(Pitfall, SizeOneAgainstZero) {
  Problem problem = problem_of({"ij", "ij"}, "", {{'i', 0}, {'j', 3}});
  problem.inputs[0].broadcast = {0};
  EXPECT_THAT(result_of(plain_case(problem, float64)), ElementsAre(0));
}

/// Writes `...` in place of the labels with these letters, which lead every term.
Problem with_ellipsis(Problem problem, std::string_view letters) {
  for (std::string& name : problem.names) {
    if (letters.find(name) != std::string_view::npos) name.clear();
  }
  for (Term& input : problem.inputs) input.ellipsis = 0;
  problem.output.ellipsis = 0;
  return problem;
}

TEST(Pitfall, EllipsesOfUnequalRank) {
  const Problem named = problem_of({"ij", "wxyzj"}, "wxyzi",
                                   {{'i', 2}, {'j', 5}, {'w', 11}, {'x', 3}, {'y', 2}, {'z', 7}});
  const Case call = plain_case(with_ellipsis(named, "wxyz"), float32);
  ASSERT_EQ(call.problem.pattern(), "...ij,...j->...i");
  EXPECT_THAT(new_result(call).extents, ElementsAre(11, 3, 2, 7, 2));
  EXPECT_TRUE(computes_every_way(call));
}

TEST(Pitfall, ZeroStrideOnABatchLabel) {
  Case call = plain_case(
      problem_of({"bij", "bjk"}, "bik", {{'b', 32}, {'i', 32}, {'j', 32}, {'k', 32}}), float32);
  call.inputs[0] = allocate(strided(float32, {32, 32, 32}, {0, 32, 1}));
  EXPECT_THAT(result_of_ones(call), Each(32));
}

TEST(Pitfall, SlidingWindow) {
  const Problem named = problem_of({"zab", "zbc"}, "zac", {{'z', 2}, {'a', 2}, {'b', 2}, {'c', 2}});
  Case call = plain_case(with_ellipsis(named, "z"), float64);
  Array window = allocate(row_major(float64, {6}));
  set(window, {1, 2, 3, 4, 5, 6});
  window.layout = strided(float64, {2, 2, 2}, {3, 1, 1});
  call.inputs = {window, window};
  EXPECT_THAT(result_of(call), ElementsAre(5, 8, 8, 13, 41, 50, 50, 61));
}

TEST(Pitfall, OddStridesOnALengthOneAxis) {
  Case call = plain_case(matrix_product(3, 1, 4), float64);
  call.inputs[0].layout = strided(float64, {3, 1}, {1, 1});
  call.inputs[1].layout = strided(float64, {1, 4}, {1, 1});
  EXPECT_TRUE(computes_every_way(call));
}

// `computes` makes every input read-only.
TEST(Pitfall, ReadOnlyAndUnalignedOperands) {
  for (const DType dtype : {int32, float16, float32, float64, complex64, complex128}) {
    Case call = plain_case(matrix_product(33, 18, 49), dtype);
    call.inputs[0] = allocate(call.inputs[0].layout, {.margin = 1});
    call.inputs[1] = allocate(call.inputs[1].layout, {.margin = 3});
    call.output = allocate_output(call.output.layout, {.margin = 5});
    check_random_values(call);
  }
}

TEST(Pitfall, StreamingStoresOffAlignment) {
  for (const DType dtype : {float32, float64}) {
    std::string order = "ijk";
    do {
      Case call = plain_case(problem_of({"ijk"}, order, {{'i', 50}, {'j', 50}, {'k', 50}}), dtype,
                             Numbers::fractions);
      call.options.tuning.cache_bytes = 8192;
      const Oracle oracle(call);
      for (const Tuning& set : kernel_sets()) {
        force(call.options.tuning, set);
        call.output =
            allocate_output(call.output.layout, {.at_start = true, .margin = size_of(dtype)});
        EXPECT_TRUE(computes(call, oracle));
      }
    } while (std::ranges::next_permutation(order).found);
  }
}

TEST(Pitfall, NothingLeftAfterMergingAxes) {
  const Case call = plain_case(problem_of({"ijk"}, "kij", {{'i', 1}, {'j', 1}, {'k', 1}}), float32);
  set(call.inputs[0], {7});
  EXPECT_THAT(result_of(call), ElementsAre(7));
}

TEST(Pitfall, LabelInOneOperandOnly) {
  const Problem problem = problem_of({"ij", "jk"}, "k", {{'i', 100}, {'j', 100}, {'k', 100}});
  EXPECT_THAT(result_of_ones(plain_case(problem, float32)), Each(10000));
}

TEST(Pitfall, TwoDiagonalsAndASum) {
  const Case call =
      plain_case(problem_of({"tiijj"}, "ij", {{'t', 2}, {'i', 3}, {'j', 4}}), float64);
  EXPECT_THAT(new_result(call).extents, ElementsAre(3, 4));
  EXPECT_THAT(result_of_ones(call), Each(2));
}

TEST(Pitfall, InterleavedOuterProduct) {
  check_random_values(
      plain_case(problem_of({"ac", "b"}, "abc", {{'a', 5}, {'b', 7}, {'c', 18}}), float64));
  Case call = plain_case(
      problem_of({"ia", "jb"}, "ijab", {{'i', 3}, {'j', 4}, {'a', 9}, {'b', 17}}), float64);
  call.options.beta = 1;
  check_random_values(call);
}

TEST(Pitfall, DTypeDoesNotDependOnThePath) {
  Problem problem = problem_of({"i", "i", "j"}, "j", {{'i', 3}, {'j', 2}});
  problem.implicit = true;
  Case call = plain_case(problem, int64);
  call.inputs[2] = allocate(row_major(int16, {2}));
  set(call.inputs[0], {0, 1, 2});
  set(call.inputs[1], {0, 1, 2});
  set(call.inputs[2], {0, 1});
  for (const Path& path :
       {Path{{0, 1}, {0, 1}}, Path{{0, 2}, {0, 1}}, Path{{1, 2}, {0, 1}}, Path{{0, 1, 2}}}) {
    call.options.optimize = path;
    fill_elements(call.output, nan_byte);
    EXPECT_EQ(new_result(call).dtype, int64);
    EXPECT_THAT(result_of(call), ElementsAre(0, 5));
  }
}

TEST(Pitfall, IntegersWrapUnlessWidened) {
  Case call = plain_case(problem_of({"ij", "ij"}, "j", {{'i', 1000}, {'j', 1}}), uint8);
  EXPECT_THAT(result_of_ones(call), ElementsAre(232));
  call.options.dtype = int64;
  call.output = allocate_output(new_result(call));
  EXPECT_THAT(result_of_ones(call), ElementsAre(1000));
}

TEST(Pitfall, BoolStaysBool) {
  const Case call = plain_case(problem_of({"ij"}, "i", {{'i', 3}, {'j', 3}}), boolean);
  EXPECT_EQ(new_result(call).dtype, boolean);
  EXPECT_THAT(result_of_ones(call), Each(1));
  // A count kept in a byte would wrap to false.
  const Problem wrapping = problem_of({"ij", "j"}, "i", {{'i', 3}, {'j', 1024}});
  EXPECT_THAT(result_of_ones(plain_case(wrapping, boolean)), Each(1));
}

TEST(Pitfall, HalfSumsDoNotStall) {
  const Case call = plain_case(problem_of({"ij"}, "j", {{'i', 3000}, {'j', 115}}), float16);
  EXPECT_THAT(result_of_ones(call), Each(3000));
}

// Skipping a zero factor, as some BLAS routines do, would lose the NaN.
TEST(Pitfall, ZeroTimesInfinity) {
  const Case call = plain_case(matrix_product(2, 2, 2), float32);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  set(call.inputs[0], {0, 1, 2, 3});
  set(call.inputs[1], {infinity, 4, 5, 6});
  EXPECT_THAT(result_of(call), ElementsAre(testing::IsNan(), 6, infinity, 26));
}

// With -0 the square root of a negative sum would lie on the other side of its cut.
TEST_IF(on_cpu(), Pitfall, ConjugatedSumsOfRealNumbersHaveAPositiveZero) {
  const std::map<char, Index> extents = {{'i', 19}, {'j', 67}};
  for (const Problem& problem :
       {problem_of({"ij"}, "i", extents), problem_of({"ij", "ij"}, "j", extents)}) {
    Case call = plain_case(problem, complex128);
    for (Array& input : call.inputs) {
      set_ones(input);
      input.conjugate = true;
    }
    for (const Tuning& tuning : forced_tunings()) {
      call.options.tuning = tuning;
      ASSERT_TRUE(computes(call));
      for (const Value& value : read(call.output)) ASSERT_FALSE(std::signbit(value.number.imag()));
    }
  }
}

}  // namespace
}  // namespace ricci::test
