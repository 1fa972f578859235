#include <atomic>
#include <chrono>
#include <limits>
#include <thread>

#include "linalg/lapack/routines.hpp"
#include "samples.hpp"
#include "support/impatient.hpp"

namespace ricci::samples {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

std::string svd_refusal(std::string_view pattern, const Operand& x, const SvdOptions& options = {},
                        const Sizes& sizes = {}) {
  return refusal_of([&] { erased::svd(options, pattern, x, sizes); });
}

TEST(DecompositionErrors, PointIntoThePattern) {
  const AnyTensor x(DType::float64, {6, 4});
  EXPECT_EQ(svd_refusal("a b -> a k, k c", x),
            "svd: axis 'b' of the operand is in neither factor\n"
            "  a b -> a k, k c\n"
            "    ^");
  EXPECT_EQ(svd_refusal("α b -> α k, k b b", x),
            "svd: axis 'b' stands twice in the term of the result\n"
            "  α b -> α k, k b b\n"
            "                  ^");
  EXPECT_EQ(svd_refusal("a b -> a k l, l k b", x),
            "svd: only one size of the bond can follow from the rank, but 'k' and 'l' both have "
            "none\n"
            "  a b -> a k l, l k b\n"
            "           ^ ^");
  const std::pair<std::string_view, std::string_view> refused[] = {
      {"", "has no '->'"},
      {"a b -> a b", "needs two factors"},
      {"a b -> a k, k l, l b", "more than two factors"},
      {"a, b -> a k, k b", "more than 1 input term"},
      {"ab->ak,kb", "put spaces between them"},
      {"a b c -> a k, k b c", "shape (6, 4), has rank 2, but its term names 3 axes"},
      {"a a -> a k, k a", "stands twice"},
      {"a b -> a, b", "need a bond"},
      {"a b -> a k, j b", "'k' is not in the operand"},
      {"a b -> a k, k j b", "'j' is not in the operand"},
      {"a b -> a 2, 2 b", "must be named in both factors"},
      {"a ... -> a k, k", "'...' of the operand is in neither factor"},
      {"a b -> a k, k b ...", "'...' of the result is in no operand"},
      {"a b -> a k, (k b", "has no partner"},
      {"a b -> (a k, k b)", "has no partner"},
      {"(a c:4) b -> a k, k b c", "not divisible by 4"},
      {"a b -> a k:2, k:3 b", "two sizes, 2 and 3"},
      {"a b -> a k, {k} b", "'k' needs a size"},
      {"a b -> a k:5, k b", "make 5, but there are 4 singular values"},
      {"a b -> a k:0, k b", "make 0, but must make at least 1"},
      {"a b -> a k l:3, k l b", "make 3, which does not divide the 4 singular values"},
      {"a b -> a k:4000000000 l:4000000000, k l b", "overflows 64 bits"},
  };
  for (const auto& [pattern, message] : refused) {
    EXPECT_THAT(svd_refusal(pattern, x), AllOf(StartsWith("svd: "), HasSubstr(message))) << pattern;
  }
  EXPECT_THAT(svd_refusal("a b -> a k, k b", x, {}, {{"z", 1}}), HasSubstr("no such axis"));
  EXPECT_THAT(refusal_of([&] { qr("a b -> a k:3, k b", x); }),
              StartsWith("qr: the sizes of the bond make 3, but must make 4"));
  EXPECT_THAT(refusal_of([&] { qr("a b -> a k:3 l, k l b", x); }), HasSubstr("must divide 4"));
  EXPECT_THAT(refusal_of([&] { orthogonalize("a b -> a k, k b", x); }), HasSubstr("makes no bond"));
  EXPECT_THAT(refusal_of([&] { orthogonalize("a b -> b, a", x); }),
              StartsWith("orthogonalize: the labels after the comma make 6 vectors"));
}

TEST(DecompositionErrors, NameABadOption) {
  const AnyTensor x(DType::float64, {6, 4});
  const char* pattern = "a b -> a k, k b";
  EXPECT_EQ(svd_refusal(pattern, x, {.max_rank = 0}), "svd: max_rank must be at least 1, but is 0");
  for (const double cutoff : {-1.0, not_a_number, HUGE_VAL}) {
    EXPECT_THAT(svd_refusal(pattern, x, {.cutoff = cutoff}), HasSubstr("cutoff must be finite"));
  }
  EXPECT_THAT(svd_refusal(pattern, x, {.context = {.threads = -1}}), HasSubstr("thread count"));
  EXPECT_THAT(svd_refusal(pattern, x, {.max_rank = 1}, {{"k", 2}}),
              HasSubstr("more than max_rank"));
  EXPECT_THAT(svd_refusal(pattern, x, {.cutoff = 0.1}, {{"k", 2}}), HasSubstr("no rank to choose"));
  EXPECT_THAT(svd_refusal(pattern, {nullptr, Operand(x).layout}), HasSubstr("null"));
}

TEST(DecompositionErrors, RefuseWhatIsNotFinite) {
  for (const DType dtype : lapack_dtypes) {
    for (const double bad : {not_a_number, -HUGE_VAL}) {
      const AnyTensor x = converted(tensor_of({2, 2}, {0, 0, bad, bad}), dtype);
      EXPECT_EQ(svd_refusal("a b -> a k, k b", x),
                "svd: the operand, shape (2, 2), holds NaN or infinity");
      EXPECT_THAT(refusal_of([&] { qr("n a -> n a k, n k", x); }),
                  HasSubstr("NaN or infinity in matrix 1 of the batch"));
      EXPECT_THAT(refusal_of([&] { orthogonalize("a b -> a, b", x); }), HasSubstr("NaN"));
    }
  }
  const AnyTensor huge = tensor_of({2, 2}, std::vector(4, 1.7e308));
  EXPECT_THAT(svd_refusal("a b -> a k, k b", huge), HasSubstr("overflow float64"));
  EXPECT_THAT(refusal_of([&] { qr("a b -> a k, k b", huge); }), HasSubstr("overflow float64"));
}

TEST(DecompositionErrors, RefuseSizesPastLapackOrMemoryAtOnce) {
  const float one = 1;
  const auto ones = [&](Index n, Index a, Index b) {
    return test::targeted(Operand{&one, {DType::float32, {n, a, b}, {0, 0, 0}}});
  };
  const char* pattern = "n a b -> n a k, n k b";
  EXPECT_THAT(svd_refusal(pattern, ones(1, 2, Index{1} << 30)),
              HasSubstr("2 x 1073741824 is past LAPACK's limit of 2147483647 elements"));
  EXPECT_THAT(refusal_of([&] { qr(pattern, ones(1, Index{1} << 32, 1)); }), HasSubstr("limit"));
  EXPECT_THAT(svd_refusal(pattern, ones(1, 20'001, 20'002)), HasSubstr("on the shorter side"));
  EXPECT_THAT(svd_refusal(pattern, ones(Index{1} << 50, 2, 2)), HasSubstr("memory are free"));
  EXPECT_THAT(refusal_of([&] { qr(pattern, ones(Index{1} << 58, 2, 2)); }), HasSubstr("2^63"));
  EXPECT_EQ(shape_of(svd(pattern, ones(1, 0, Index{1} << 40)).vh), (Shape{1, 0, Index{1} << 40}));
}

const detail::Lapack::Routines& true_routines() { return detail::system_lapack()[DType::float64]; }

/// Does the work, which destroys the matrix, and then disowns it if the matrix starts below 0.
template <int Info>
int failing_gesdd(const detail::LapackCall& call) {
  const bool fails = call.work_count > 0 && *static_cast<double*>(call.a) < 0;
  const int info = true_routines().gesdd(call);
  if (fails) *static_cast<double*>(call.u) = not_a_number;
  return fails ? Info : info;
}

std::atomic<int> counted_calls = 0;

int counted_gesvd(const detail::LapackCall& call) {
  if (call.work_count > 0) ++counted_calls;
  return true_routines().gesvd(call);
}

detail::Lapack lapack_with(detail::LapackRoutine gesdd, detail::LapackRoutine gesvd) {
  detail::Lapack lapack = detail::system_lapack();
  lapack.by_dtype[1].gesdd = gesdd;
  lapack.by_dtype[1].gesvd = gesvd;
  return lapack;
}

TEST_IF(test::on_cpu(), SvdRetry, QrIterationTakesOverFromAnIntactCopy) {
  AnyTensor x = random_tensor(DType::float64, {3, 7, 5});
  for (const int n : {0, 1, 2}) x.write<double>()(n, 0, 0) = n == 1 ? -1 : 1;
  const char* pattern = "n a b -> n a k, n k b";
  for (const auto gesdd : {failing_gesdd<1>, failing_gesdd<0>}) {
    counted_calls = 0;
    const auto [u, s, vh, info] =
        erased::svd({}, pattern, x, {}, lapack_with(gesdd, counted_gesvd));
    EXPECT_EQ(counted_calls, 1);
    EXPECT_LT(distance(product("n a k, n k, n k b -> n a b", {u, s, vh}), x), 1e-12);
  }
  const detail::Lapack hopeless = lapack_with(failing_gesdd<1>, failing_gesdd<1>);
  EXPECT_EQ(refusal_of([&] { erased::svd({}, pattern, x, {}, hopeless); }),
            "svd: neither divide and conquer nor QR iteration converged in matrix 1 of the batch");
}

TEST_IF(test::on_cpu(), SvdRetry, WorksInEveryDType) {
  detail::Lapack lapack = detail::system_lapack();
  for (auto& routines : lapack.by_dtype)
    routines.gesdd = [](const detail::LapackCall&) { return 1; };
  for (const DType dtype : lapack_dtypes) {
    const AnyTensor x = random_tensor(dtype, {5, 12});
    const Svd got = erased::svd({.absorb = Absorb::left}, "a b -> a k, k b", x, {}, lapack);
    EXPECT_LT(distance(product("a k, k b -> a b", {got.u, got.vh}), x), 1e-4);
  }
}

int slow_gesdd(const detail::LapackCall& call) {
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  ++counted_calls;
  return true_routines().gesdd(call);
}

TEST_IF(test::on_cpu(), Decompositions, StopBetweenMatricesWhenTheMonitorSaysSo) {
  test::Impatient stopper;
  const AnyTensor x(DType::float64, {100, 24, 24});
  counted_calls = 0;
  EXPECT_THROW(erased::svd({.context = {.monitor = &stopper, .threads = 1}},
                           "n a b -> n a k, n k b", x, {}, lapack_with(slow_gesdd, slow_gesdd)),
               Interrupted);
  EXPECT_LT(counted_calls, 100);
}

}  // namespace
}  // namespace ricci::samples
