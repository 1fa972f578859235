#include <omp.h>

#include <cstring>

#include <ricci/core/operators.hpp>
#include <ricci/tensor/conj.hpp>

#include "samples.hpp"
#include "support/child.hpp"

namespace ricci::samples {
namespace {

double tolerance(DType dtype) { return real_dtype(dtype) == DType::float32 ? 2e-4 : 1e-12; }

struct Case {
  std::string operand, left, right;
  /// The term of the singular values, which is that of the batch and then that of the bond.
  std::string batch, bond;
  Shape shape;
  Shape value_shape;
  Sizes sizes = {};

  std::string pattern() const { return operand + " -> " + left + ", " + right; }
  std::string joined() const { return left + ", " + right + " -> " + operand; }

  /// The products of a factor's vectors with each other.
  AnyTensor overlaps(const std::string& term, const AnyTensor& factor) const {
    std::string merged = bond;
    std::erase_if(merged, [](char c) { return c == '(' || c == ')'; });
    std::string text = term + " -> " + batch + " (" + merged + ") (";
    // Whatever is in neither the batch nor the bond is summed.
    std::string other = term;
    for (std::string* renamed : {&other, &merged}) {
      std::ranges::replace(*renamed, 'k', 'K');
      std::ranges::replace(*renamed, 'l', 'L');
    }
    Sizes known;
    for (const AxisSize& size : sizes) {
      if (term.find(size.name) != std::string::npos) known.push_back(size);
    }
    if (std::ranges::count(sizes, "k", &AxisSize::name) > 0)
      known.push_back({"K", sizes[0].extent});
    return product(other + ", " + text + merged + ")", {conjugated(factor), factor}, known);
  }
};

const std::vector<Case>& cases() {
  static const std::vector<Case> all = {
      {"a b c d", "a c k", "k b d", "", "k", {2, 3, 4, 5}, {8}},
      {"a b c d", "k d b", "c k a", "", "k", {2, 3, 4, 5}, {8}},
      {"a b", "a k", "k b", "", "k", {7, 7}, {7}},
      {"a b", "a k", "k b", "", "k", {40, 30}, {30}},
      {"a n b m", "m a k n", "b n m k", "n m", "k", {5, 2, 3, 4}, {2, 4, 3}},
      {"... a b", "... a k", "... k b", "...", "k", {2, 3, 4, 6}, {2, 3, 4}},
      {"a ... b", "... k", "b k a", "", "k", {2, 3, 1, 4, 5}, {10}},
      {"(a b) c", "a k", "k (c b)", "", "k", {12, 5}, {4}, {{"b", 3}}},
      {"a b", "a k l", "l b k", "", "k l", {6, 9}, {2, 3}, {{"k", 2}}},
      {"a b", "(k l) a", "b (l k)", "", "(k l)", {7, 6}, {6}, {{"k", 3}}},
      {"a 1 b", "a () k", "k b", "", "k", {3, 1, 2}, {2}},
      {"a", "a k", "k", "", "k", {5}, {1}},
      {"", "k", "k", "", "k", {}, {1}},
      {"a b", "a k", "k b", "", "k", {0, 3}, {0}},
      {"n a b", "n a k", "n k b", "n", "k", {0, 3, 2}, {0, 2}},
  };
  return all;
}

TEST(Svd, FactorsAreIsometriesWhoseProductIsTheOperand) {
  for (const Case& test : cases()) {
    for (const DType dtype : lapack_dtypes) {
      SCOPED_TRACE(test.pattern() + " in " + std::string(name_of(dtype)));
      const AnyTensor x = random_tensor(dtype, test.shape);
      const auto [u, s, vh, info] = erased::svd({}, test.pattern(), x, test.sizes);
      ASSERT_EQ(shape_of(s), test.value_shape);
      EXPECT_EQ(u.dtype(), dtype);
      EXPECT_EQ(s.dtype(), real_dtype(dtype));
      EXPECT_EQ(info.rank, info.full_rank);
      EXPECT_EQ(info.discarded_weight, 0);
      const std::string pattern = test.batch + " " + test.bond + ", " + test.joined();
      EXPECT_LT(distance(product(pattern, {s, u, vh}, test.sizes), x), tolerance(dtype));
      EXPECT_LT(distance_to_identity(test.overlaps(test.left, u)), tolerance(dtype));
      EXPECT_LT(distance_to_identity(test.overlaps(test.right, vh)), tolerance(dtype));
      const std::vector<Complex> values = values_of(s);
      for (Index i = 0; i < s.size(); ++i) {
        EXPECT_GE(values[i].real(), (i + 1) % info.rank == 0 ? 0 : values[i + 1].real());
      }
    }
  }
}

TEST(Qr, OneFactorIsAnIsometryAndTheProductIsTheOperand) {
  for (const Case& test : cases()) {
    for (const DType dtype : lapack_dtypes) {
      for (const Side side : {Side::left, Side::right}) {
        SCOPED_TRACE(test.pattern() + " in " + std::string(name_of(dtype)));
        const AnyTensor x = random_tensor(dtype, test.shape);
        const auto [left, right] = erased::qr({.isometry = side}, test.pattern(), x, test.sizes);
        EXPECT_LT(distance(product(test.joined(), {left, right}, test.sizes), x), tolerance(dtype));
        EXPECT_LT(distance_to_identity(side == Side::left ? test.overlaps(test.left, left)
                                                          : test.overlaps(test.right, right)),
                  tolerance(dtype));
      }
    }
  }
}

TEST(Qr, TheOtherFactorIsTriangularWithARealDiagonalOfAtLeastZero) {
  for (const DType dtype : lapack_dtypes) {
    const AnyTensor x = random_tensor(dtype, {2, 5, 3});
    const AnyTensor wide = qr("a b c -> b k, k (c a)", x).right;
    const AnyTensor tall = qr("a b c -> b a k, k c", x).right;
    const AnyTensor lower = qr({.isometry = Side::right}, "a b c -> k (b a), c k", x).left;
    for (const AnyTensor& r : {wide, tall, lower}) {
      const std::vector<Complex> values = values_of(r);
      const Index columns = r.extent(1);
      for (Index i = 0; i < r.extent(0); ++i) {
        for (Index j = 0; j < i; ++j) {
          EXPECT_EQ(values[(i * columns) + j], 0.0);
          EXPECT_FALSE(std::signbit(values[(i * columns) + j].real()));
        }
        EXPECT_GT(values[(i * columns) + i].real(), 0);
        EXPECT_EQ(values[(i * columns) + i].imag(), 0);
      }
    }
  }
}

// An isometry Q is the nearest to X exactly if Q^H X is Hermitian and positive semidefinite. Here X
// is made as such a product.
TEST(Orthogonalize, RecoversThePolarFactor) {
  for (const DType dtype : lapack_dtypes) {
    for (const Index columns : {3, 4}) {
      const AnyTensor noise = random_tensor(dtype, {2, 3, columns, 2});
      const AnyTensor q = qr("a n b c -> a n k c, n k b", noise).left;
      const AnyTensor root = random_tensor(dtype, {3, columns, 30});
      const AnyTensor x = product("a n k c, n k j, n b j -> a n b c", {q, root, conjugated(root)});
      EXPECT_LT(distance(orthogonalize("a n b c -> n a c, n b", placed(x)), q), tolerance(dtype));
    }
  }
}

TEST(Decompositions, ReadAnyStridesAndConjugates) {
  const AnyTensor whole = random_tensor(DType::complex128, {6, 10});
  std::vector<std::byte> shifted(1 + (60 * sizeof(Complex)));
  std::memcpy(&shifted[1], whole.read<Complex>().data(), shifted.size() - 1);
  const Device device = test::target_device();
  const Index element = sizeof(Complex);
  const std::vector<Operand> views = {
      {&shifted[1 + (59 * element)], {DType::complex128, {6, 5}, {-10 * element, -2 * element}}},
      {&shifted[1], {DType::complex128, {6, 5}, {element, element}}, true},
      {&shifted[1], {DType::complex128, {6, 5}, {0, element}}},
  };
  for (const Operand& view : views) {
    const AnyTensor copy = converted(view, DType::complex128);
    const char* pattern = "(a b:2) c -> a k, k b c";
    EXPECT_EQ(distance(svd({.device = device}, pattern, view).vh, svd(pattern, copy).vh), 0);
    EXPECT_EQ(distance(qr({.device = device}, pattern, view).right, qr(pattern, copy).right), 0);
    EXPECT_EQ(distance(orthogonalize({.device = device}, "a b -> a, b", view),
                       orthogonalize("a b -> a, b", copy)),
              0);
  }
  const auto z = Tensor<Complex, 1, 1>::of({{3, 4}});
  EXPECT_LT(std::abs(values_of(qr({.device = device}, "a b -> a k, k b", conj(z)).left)[0] -
                     Complex(0.6, -0.8)),
            1e-15);
}

TEST(Decompositions, PromoteIntegersAndHalves) {
  for (const DType dtype :
       {DType::boolean, DType::int8, DType::uint64, DType::float16, DType::bfloat16}) {
    const AnyTensor x = random_tensor(dtype, {4, 3});
    const DType wanted = kind_of(dtype) == Kind::real ? DType::float32 : DType::float64;
    const auto [left, right] = qr("a b -> a k, k b", x);
    EXPECT_EQ(left.dtype(), wanted);
    EXPECT_LT(distance(product("a k, k b -> a b", {left, right}), x), tolerance(wanted));
    EXPECT_EQ(svd("a b -> a k, k b", x).s.dtype(), wanted);
  }
}

TEST(Decompositions, MergeAnEllipsisIntoAGroup) {
  const AnyTensor x = random_tensor(DType::float64, {2, 3, 4});
  const AnyTensor merged = svd("... b -> (k ...), k b", x).u;
  EXPECT_EQ(shape_of(merged), Shape{24});
  EXPECT_EQ(values_of(merged), values_of(svd("... b -> k ..., k b", x).u));
}

TEST(Decompositions, TakeMoreLabelsThanATensorHasAxes) {
  std::string ones;
  for (int i = 0; i < 80; ++i) ones += " one" + std::to_string(i) + ":1";
  const AnyTensor x = random_tensor(DType::float64, {3, 4});
  EXPECT_EQ(distance(svd("(a" + ones + ") b -> (a" + ones + ") k, k b", x).u,
                     svd("a b -> a k, k b", x).u),
            0);
}

// The first shape is shared among Ricci's threads, and the second among LAPACK's.
TEST_IF(test::on_cpu(), Decompositions, GiveTheSameBitsInAParallelRegionAndAfterAFork) {
  for (const Shape& shape : {Shape{60, 9, 8}, Shape{1, 900, 200}}) {
    const AnyTensor x = random_tensor(DType::float64, shape);
    const auto run = [&] {
      return svd({.absorb = Absorb::left, .context = {.threads = 2}}, "n a b -> n a k, n k b", x);
    };
    const int threads_before = omp_get_max_threads();
    const Svd first = run();
    EXPECT_EQ(omp_get_max_threads(), threads_before);
    EXPECT_LT(distance(product("n a k, n k b -> n a b", {first.u, first.vh}), x), 1e-10);
    const auto repeats = [&] {
      return std::memcmp(run().u.read<double>().data(), first.u.read<double>().data(),
                         first.u.size() * sizeof(double)) == 0;
    };
#pragma omp parallel num_threads(2)
    EXPECT_TRUE(repeats());

    EXPECT_EQ(test::status_of_child([&] { return repeats() ? 0 : 1; }), 0);
    EXPECT_TRUE(repeats());
  }
}

}  // namespace
}  // namespace ricci::samples
