// Time and memory follow the entries: fused steps, huge extents, limits and interruption.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "sparse_einsum/case.hpp"
#include "support/allocation_count.hpp"
#include "support/impatient.hpp"
#include "support/metered_allocator.hpp"

namespace ricci::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

using Matrix = Tensor<double, dyn, dyn>;
using Vector = Tensor<double, dyn>;

/// Ones at random places, summed where they coincide.
SparseTensor scattered(const std::vector<Index>& shape, Index entries, Random& random) {
  std::vector<std::vector<Index>> lists(shape.size(), std::vector<Index>(entries));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (Index& index : lists[axis]) index = random.between(0, shape[axis] - 1);
  }
  const std::vector<sparse::ArrayView> coordinates(lists.begin(), lists.end());
  return sparse::from_triplets(coordinates, std::vector<double>(entries, 1.0), shape);
}

SparseTensor listed(const std::vector<std::vector<Index>>& lists, const std::vector<double>& values,
                    const std::vector<Index>& shape) {
  const std::vector<sparse::ArrayView> coordinates(lists.begin(), lists.end());
  return sparse::from_triplets(coordinates, values, shape);
}

Matrix ones(Index rows, Index columns) {
  Matrix matrix(rows, columns);
  std::ranges::fill(matrix, 1.0);
  return matrix;
}

double number(const MixedTensor& result) { return result.dense().read<double>()(); }

TEST(SparseEinsumScale, FusedKindsAreOneStepInEveryOrder) {
  Random random(1);
  const SparseTensor a = scattered({2000, 2000}, 8000, random);
  const SparseTensor t = scattered({2000, 2000, 2000}, 8000, random);
  const SparseTensor thin = scattered({2000, 2000}, 2000, random);
  const Matrix x(2000, 16);
  const Vector v(2000);
  for (const Optimize& order : {Optimize(), Optimize(Path{{0, 1}, {0, 1}}),
                                Optimize(Path{{1, 2}, {0, 1}}), Optimize(Path{{0, 2}, {0, 1}})}) {
    const auto expect = [&](std::string_view kind, std::string_view pattern,
                            const auto&... operands) {
      const SparsePlan made = plan({.optimize = order}, pattern, operands...);
      EXPECT_THAT(made.explain(), AllOf(HasSubstr(kind), Not(HasSubstr("step 1"))));
      EXPECT_EQ(made.workspace_bytes(), 0U);
    };
    expect("sampled product", "ij,ik,jk->ij", a, x, x);
    expect("fused sweep", "ijk,jr,kr->ir", t, x, x);
    expect("fused sweep", "ijk,ir,kr->jr", t, x, x);
    expect("fused sweep", "ijk,ir,jr->kr", t, x, x);
    expect("fused sweep", "i,ij,j->", v, thin, v);
    expect("masked product", "ij,jk,ik->", a, a, a);
    expect("masked product", "ij,jk,ik->ik", a, a, a);
  }
  EXPECT_THAT(plan("i,ij,j->", v, a, v).explain(), HasSubstr("[ij],j->[i]"));
  EXPECT_THAT(plan("ij,jk->ik", a, a).explain(), HasSubstr("sparse product"));
  EXPECT_THAT(plan("ijk,kr->ijr", t, x).explain(), HasSubstr("[ijk],kr->[ij]r"));
  EXPECT_NEAR(plan("ij,ik,jk->ij", a, x, x).flops(), 4.0 * 16 * 8000, 4.0 * 16 * 500);
}

TEST(SparseEinsumScale, TheOrderFollowsTheEntries) {
  Random random(2);
  const Matrix wide(300, 300);
  const Matrix narrow(300, 40);
  const SparseTensor few = scattered({40, 300}, 3, random);
  const SparseTensor many = scattered({300, 300}, 60000, random);
  EXPECT_EQ(plan("ij,jk,kl->il", scattered({300, 300}, 3, random), wide, narrow).path()[0],
            (std::vector{0, 1}));
  EXPECT_EQ(plan("ij,jk,kl->il", many, wide, narrow).path()[0], (std::vector{1, 2}));
  EXPECT_EQ(plan("ij,jk,kl->il", few, many, many).path()[0], (std::vector{0, 1}));
  EXPECT_THAT(plan("ij,jk,kl->il", many, wide, narrow).explain(), HasSubstr("jk,kl->jl"));
}

TEST(SparseEinsumScale, FusedStepsTakeLittleMemoryBesideTheResult) {
  Random random(3);
  const SparseTensor a = scattered({20000, 20000}, 50000, random);
  const Matrix x = ones(20000, 24);
  MeteredAllocator meter;
  const SparseTensor sampled = einsum({.context = {.allocator = &meter}}, "ij,ik,jk->ij", a, x, x);
  EXPECT_EQ(sampled.pattern(), a.pattern());
  EXPECT_EQ(meter.peak, a.entries() * sizeof(double));
  EXPECT_EQ(number(einsum("ij->", sampled)), 24.0 * 50000);
}

TEST(SparseEinsumScale, TrianglesAroundAHubNeedNoFullProduct) {
  // A wheel: the square of its matrix has every one of 10^10 elements.
  constexpr Index spokes = 100'000;
  std::vector<Index> rim(spokes);
  std::iota(rim.begin(), rim.end(), 1);
  std::vector<Index> next = rim;
  std::ranges::rotate(next, next.begin() + 1);
  const auto edges = [](const std::vector<Index>& from, const std::vector<Index>& to) {
    return listed({from, to}, std::vector<double>(spokes, 1.0), {spokes + 1, spokes + 1});
  };
  const SparseTensor half = edges(rim, next) + edges(rim, std::vector<Index>(spokes, 0));
  const SparseTensor wheel = half + sparse::transpose(half);
  EXPECT_EQ(number(einsum({.memory_limit = 64 << 20}, "ij,jk,ik->", wheel, wheel, wheel)),
            6.0 * spokes);

  Vector weights(spokes + 1);
  std::ranges::fill(weights, 2.0);
  weights(0) = 5;
  EXPECT_EQ(number(einsum({.memory_limit = 64 << 20}, "ij,jk,ik,i,j,k->", wheel, wheel, wheel,
                          weights, weights, weights)),
            6.0 * spokes * (2 * 2 * 5));
}

TEST(SparseEinsumScale, TwoHopsThroughAHubNeedNoFullProduct) {
  // A star has two entries a row on average, so at random its square would be small.
  constexpr Index leaves = 50'000;
  std::vector<Index> tips(leaves);
  std::iota(tips.begin(), tips.end(), 1);
  const SparseTensor half = listed({tips, std::vector<Index>(leaves, 0)},
                                   std::vector<double>(leaves, 1.0), {leaves + 1, leaves + 1});
  const SparseTensor star = half + sparse::transpose(half);
  Matrix x(leaves + 1, 16);
  x(0, 3) = 2;
  x(7, 5) = 3;
  const Options small{.memory_limit = 64 << 20};
  const Matrix hops = cast<Matrix>(einsum(small, "ij,jk,kr->ir", star, star, x));
  EXPECT_EQ(hops(0, 3), 2.0 * leaves);
  EXPECT_EQ(hops(leaves, 5), 3);
  EXPECT_EQ(number(einsum(small, "ij,jk,ir,kr->", star, star, x, x)), (4.0 * leaves) + 9);
}

TEST(SparseEinsumScale, ASparseVectorReadsOnlyTheRowsThatItSelects) {
  Random random(7);
  const SparseTensor a = scattered({3000, 500}, 100'000, random);
  const SparseTensor few = listed({{4, 2999}}, {2, -3}, {3000});
  const Options small{.workspace_limit = 16 << 10};
  const Vector by_rows = cast<Vector>(einsum(small, "i,ij->j", few, a));
  EXPECT_EQ(cast<Vector>(einsum(small, "ji,i->j", sparse::transpose(a), few)), by_rows);
  for (Index j = 0; j < 500; ++j) {
    EXPECT_EQ(by_rows(j), (2 * a.get<double>({4, j})) - (3 * a.get<double>({2999, j})));
  }
}

TEST(SparseEinsumScale, ExtentsWhoseProductOverflowsWork) {
  constexpr Index huge = Index{1} << 50;
  constexpr Index far = huge - 1;
  const Options small{.memory_limit = 1 << 20};
  const SparseTensor a =
      listed({{0, far, far}, {7, 7, far}, {far, far, 1}}, {2, 3, 5}, {huge, huge, huge});
  const SparseTensor b = listed({{7, 7, far, 8}, {far, far, 1, 8}, {4, far, 4, 8}}, {7, 11, 13, 17},
                                {huge, huge, huge});

  const SparseTensor matrix = einsum(small, "ijk,jkl->il", a, b);
  EXPECT_EQ(matrix.format(), Format::coo);
  EXPECT_EQ(matrix.entries(), 4);
  EXPECT_EQ(matrix.get<double>({far, 4}), (3 * 7) + (5 * 13));
  EXPECT_EQ(matrix.get<double>({0, far}), 2 * 11);

  const SparseTensor wide = einsum(small, "ijk,jlm->mkil", a, b);
  EXPECT_EQ(wide.entries(), 5);
  EXPECT_EQ(wide.get<double>({far, far, far, far}), 3 * 11);
  EXPECT_EQ(einsum(small, "ijk,lmn->ijklmn", a, b).sparse().entries(), 12);
  EXPECT_EQ(einsum(small, "ijk->kj", a).sparse().get<double>({far, 7}), 5);
  EXPECT_EQ(einsum(small, "iik->kii", a).sparse().get<double>({1, far, far}), 5);
  EXPECT_EQ(einsum(small, "ijk,r->rik", a, Tensor<double, 2>::of({1, -1}))
                .sparse()
                .get<double>({1, far, 1}),
            -5);
  EXPECT_EQ(number(einsum(small, "ijk,ijk->", a, a)), 4 + 9 + 25);
  EXPECT_EQ(number(einsum(small, "ijk,jkl,il->", a, b, matrix)),
            (86 * 86) + (22 * 22) + (14 * 14) + (33 * 33));
  EXPECT_EQ(
      contract(small, "(p q:1024) j k -> q p", a).sparse().get<double>({1023, (huge / 1024) - 1}),
      8);
  EXPECT_EQ(einsum({.format = Format::sparse}, "ijk->j", a).sparse().get<double>({7}), 5);

  // A broadcast operand is not expanded either.
  const double two = 2;
  const View<const double, dyn> twos(&two, {huge}, {0});
  EXPECT_EQ(number(einsum(small, "ijk,k->", a, twos)), 20);
  const SparseTensor flat = listed({{0, 1}, {5, far}}, {3, 4}, {2, huge});
  EXPECT_EQ(einsum(small, "ij,j->i", flat, twos).dense().read<double>()(1), 8);

  EXPECT_THAT([&] { einsum({.format = Format::dense}, "ijk->ij", a); },
              ThrowsMessage<Error>(HasSubstr("overflow")));
  EXPECT_THAT([&] { contract("i j k -> (i j) k", a); },
              ThrowsMessage<Error>(HasSubstr("overflows 64 bits")));
  EXPECT_THAT([&] { einsum({.format = Format::csr}, "ijk->ij", a); },
              ThrowsMessage<Error>(HasSubstr("bytes")));
}

TEST(SparseEinsumScale, ADiagonalOfADenseVectorIsNeverDense) {
  const Matrix column = ones(200'000, 1);
  SparseTensor diagonal(DType::float64, {200'000, 200'000});
  einsum_into({.memory_limit = 16 << 20}, "ij->ii", diagonal, column);
  EXPECT_EQ(diagonal.entries(), 200'000);
  EXPECT_EQ(number(einsum("ii", diagonal)), 200'000);
}

TEST(SparseEinsumScale, HundredsOfOperands) {
  const SparseTensor shear = listed({{0, 0, 1}, {0, 1, 1}}, {1, 1, 1}, {3, 3});
  const auto dense = Tensor<double, 3, 3>::of({1, 1, 0, 0, 1, 0, 0, 0, 0});
  const auto factor = Tensor<double, 3>::of({1, 2, 1});
  std::vector<MixedTensor> operands;
  std::string pattern;
  for (int i = 0; i < 200; ++i) {
    operands.push_back(i % 5 < 3 ? MixedTensor(shear) : MixedTensor(AnyTensor(dense)));
    pattern += fmt::format("x{} x{}, ", i, i + 1);
  }
  for (int i = 0; i < 20; ++i) {
    operands.emplace_back(AnyTensor(factor));
    pattern += i < 19 ? "x200, " : "x200 -> x0 x200";
  }
  for (const Search search : {Search::automatic, Search::none}) {
    const AnyTensor result = contract({.optimize = search}, pattern, operands);
    EXPECT_EQ(result.read<double>()(0, 1), 200.0 * (1 << 20));
  }
}

TEST(SparseEinsumScale, LimitsAreKeptOrRefusedWithTheSize) {
  Random random(4);
  const SparseTensor a = scattered({500, 500}, 5000, random);
  const Matrix x = ones(500, 40);
  const Matrix expected = cast<Matrix>(einsum("ij,jk,kl->il", a, a, x));
  int refusals = 0;
  for (std::size_t limit = 1000; limit < 4'000'000; limit *= 2) {
    MeteredAllocator meter;
    Matrix out = ones(500, 40);
    try {
      einsum_into({.workspace_limit = limit, .context = {.allocator = &meter}}, "ij,jk,kl->il", out,
                  a, a, x);
      EXPECT_EQ(out, expected);
    } catch (const Error& error) {
      ++refusals;
      EXPECT_THAT(error.what(), AllOf(HasSubstr("bytes"),
                                      HasSubstr(fmt::format("workspace_limit is {}", limit))));
      EXPECT_EQ(out, ones(500, 40));
    }
    EXPECT_LE(meter.peak, limit);
    EXPECT_EQ(meter.held, 0U);
  }
  EXPECT_THAT(refusals, AllOf(testing::Gt(0), testing::Lt(11)));

  // A sparse result counts against the limit, and a dense one does not.
  EXPECT_THAT([&] { einsum({.memory_limit = 100'000}, "ij,jk->ik", a, a); },
              ThrowsMessage<Error>(HasSubstr("memory_limit is 100000")));
  EXPECT_NO_THROW(einsum({.memory_limit = 1000}, "ij,jk->ik", a, x));
  EXPECT_NO_THROW(einsum({.workspace_limit = 0}, "ij,ik,jk->ij", a, x, x));
}

TEST(SparseEinsumScale, ACachedProductWithAVectorAllocatesNothing) {
  Random random(5);
  const SparseTensor a = scattered({50, 60}, 300, random);
  const Vector x(60);
  Vector y(50);
  einsum_into("ij,j->i", y, a, x);
  const std::size_t before = allocation_count();
  einsum_into("ij,j->i", y, a, x);
  EXPECT_EQ(allocation_count(), before);
}

TEST(SparseEinsumScale, LongRunsCanBeInterrupted) {
  // Each would take a minute or more.
  constexpr Index n = 1000;
  constexpr Index length = 4'000'000;
  Random random(6);
  const SparseTensor a = scattered({n, n}, 200'000, random);
  const Vector line(n + length);
  const View<const double, dyn, dyn> windows(line.data(), {n, length}, {1, 1});
  for (const char* pattern : {"ij,ik,jk->ij", "ij,ik,jk->j", "ij,ik,jk->"}) {
    Impatient monitor;
    const Options options{.optimize = Path{{0, 1}, {0, 1}}, .context = {.monitor = &monitor}};
    EXPECT_THROW(einsum(options, pattern, a, windows, windows), Interrupted) << pattern;
    EXPECT_THAT(monitor.heard(), AllOf(Not(testing::IsEmpty()), testing::Each(testing::Lt(1))));
  }
}

}  // namespace
}  // namespace ricci::test
