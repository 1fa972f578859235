#include <numeric>

#include "model.hpp"

namespace ricci::test {
namespace {

TEST(SparseAlgebra, AddsSubtractsAndMultipliesElements) {
  for_seeds(120, [](Dice& dice) {
    Shape extents = dice.extents(dice.among({0, 1, 2, 2, 2, 3, 4}), true);
    const bool large = dice.below(20) == 0;
    if (large) extents = {300, 400};
    const auto count = [&] { return large ? 3000 : dice.among({0, 3, 60, 300}); };
    const SparseTensor a = dice.tensor(extents, count());
    const SparseTensor b = dice.below(6) == 0 ? sparse::with_format(2 * a, dice.format(extents))
                                              : dice.tensor(extents, count());
    const Model left = model_of(a);
    Model sum = left;
    Model difference = left;
    Model product{extents, {}};
    for (const auto& [element, value] : model_of(b).entries) {
      sum.entries[element] += value;
      difference.entries[element] -= value;
      if (left.entries.contains(element))
        product.entries[element] = left.entries.at(element) * value;
    }
    const SparseTensor added = sparse::add(a, b, dice.options());
    expect_holds(added, sum);
    EXPECT_EQ(added.format(), a.format());
    EXPECT_EQ(added.dtype(), promote(std::array{a.dtype(), b.dtype()}));
    expect_holds(sparse::subtract(a, b, dice.options()), difference);
    expect_holds(sparse::multiply(a, b, dice.options()), product);
  });
}

TEST(SparseAlgebra, PermutesScalesConjugatesAndFilters) {
  for_seeds(100, [](Dice& dice) {
    const Shape extents = dice.extents(dice.among({0, 1, 2, 2, 2, 3, 4}), true);
    const SparseTensor a = dice.tensor(extents, dice.among({0, 3, 60, 300}));
    Shape axes(extents.size());
    std::iota(axes.begin(), axes.end(), 0);
    for (Index i = 1; i < std::ssize(axes); ++i)
      std::swap(axes.data()[i], axes.data()[dice.below(i + 1)]);
    const auto moved = [&](const Shape& element) {
      Shape result = axes;
      for (Index& axis : result) axis = element.data()[axis];
      return result;
    };
    const Number factor = dice.among<Number>({-2, 0.5, {1, 2}});
    Model permuted{moved(extents), {}};
    Model transposed{{extents.rbegin(), extents.rend()}, {}};
    Model scaled{extents, {}};
    Model large{extents, {}};
    for (const auto& [element, value] : model_of(a).entries) {
      permuted.entries[moved(element)] = value;
      transposed.entries[{element.rbegin(), element.rend()}] = value;
      scaled.entries[element] = factor * std::conj(value) / 4.0;
      if (std::abs(value) > 1.2) large.entries[element] = value;
    }
    Options options = dice.options();
    expect_holds(sparse::transpose(a, options), transposed);
    expect_holds(sparse::scale(sparse::conjugate(a, options), factor, options) / 4, scaled);
    expect_holds(sparse::drop_zeros(a, 1.2, options), large);
    options.format = dice.format(permuted.extents);
    const SparseTensor result = sparse::permute(a, axes, options);
    EXPECT_EQ(result.format(), options.format);
    expect_holds(result, permuted);
  });
}

TEST(SparseAlgebra, MeetsDenseTensorsOfAnyLayout) {
  for_seeds(60, [](Dice& dice) {
    const Shape extents = dice.extents(dice.below(4), false);
    const Dense dense =
        dice.dense(extents, dice.among({dice.dtype(), DType::int8, DType::float16}));
    const SparseTensor a = dice.tensor(extents, 50);
    const Model model = model_of(a);
    Dense out = dice.dense(extents, DType::complex128);
    sparse::to_dense_into(out.output(), a, dice.options());
    Model nonzeros{extents, {}};
    Model product{extents, {}};
    for_each_element(extents, [&](const Shape& element) {
      const bool present = model.entries.contains(element);
      EXPECT_EQ(out.at(element), present ? model.entries.at(element) : 0);
      EXPECT_EQ(a.get(element).value(), out.at(element));
      if (dense.at(element) != 0.0) nonzeros.entries[element] = dense.at(element);
      if (present) product.entries[element] = out.at(element) * dense.at(element);
    });
    expect_holds(sparse::from_dense(dense.operand(), dice.options()), nonzeros);
    expect_holds(sparse::multiply(a, dense.operand(), dice.options()), product);
    expect_holds(sparse::from_dense(sparse::to_dense(a)), model_of(sparse::drop_zeros(a)));
  });
}

TEST(SparseAlgebra, HasDiagonalsBroadcastsAndOperators) {
  SparseTensor a =
      sparse::from_diagonal(std::vector{1.0F, 2.0F}) - sparse::identity(2, DType::float32);
  expect_holds(a, {{2, 2}, {{{0, 0}, 0}, {{1, 1}, 1}}});
  a.set({0, 1}, 5);
  a += a;
  a *= 1.5;
  EXPECT_EQ(a.dtype(), DType::float32);
  Tensor<double, 2, 1> column;
  column(0, 0) = 2;
  column(1, 0) = 3;
  expect_holds(sparse::multiply(-a, column), {{2, 2}, {{{0, 0}, 0}, {{0, 1}, -30}, {{1, 1}, -9}}});
  const AnyTensor diagonal = sparse::diagonal(a);
  EXPECT_EQ(diagonal.read<float>()(0), 0);
  EXPECT_EQ(diagonal.read<float>()(1), 3);

  const Index odd = (Index{1} << 60) + 1;
  EXPECT_EQ((sparse::identity(1, DType::int64) * odd).get<Index>({0, 0}), odd);
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ((sparse::from_diagonal(std::vector{Number(infinity, 1)}) * 2).get<Number>({0, 0}),
            Number(infinity, 2));
  EXPECT_EQ(sparse::drop_zeros(sparse::from_diagonal(std::vector{std::nan(""), 0.5}), 1).entries(),
            1);
}

TEST(SparseAlgebra, RefusesWhatItCannotDo) {
  const SparseTensor a(DType::float64, {2, 3});
  const SparseTensor vast(DType::float64, {immense, immense});
  Tensor<int, 2, 3> whole;
  EXPECT_EQ(refusal_of([&] { a + sparse::transpose(a); }),
            "add: the shapes (2, 3) and (3, 2) differ");
  EXPECT_THAT(refusal_of([&] { sparse::permute(a, {0, 0}); }),
              HasSubstr("(0, 0) is no permutation"));
  EXPECT_THAT(refusal_of([&] { sparse::multiply(a, Tensor<double, 2>()); }),
              HasSubstr("cannot be broadcast"));
  EXPECT_THAT(refusal_of([&] { sparse::add(a, a, {.alpha = 2}); }), HasSubstr("alpha"));
  EXPECT_THAT(refusal_of([&] { sparse::with_format(a, Format::dense); }),
              HasSubstr("csr, csc or coo"));
  EXPECT_THAT(refusal_of([&] { sparse::to_dense(vast); }), HasSubstr("needs at least"));
  EXPECT_THAT(refusal_of([&] { sparse::with_index_dtype(vast, DType::int32); }),
              HasSubstr("too large"));
  EXPECT_THAT(refusal_of<DTypeError>([&] { sparse::to_dense_into(whole, a); }),
              HasSubstr("int32 cannot hold"));
  EXPECT_THAT(refusal_of([&] { a + SparseTensor(); }), HasSubstr("null"));
}

}  // namespace
}  // namespace ricci::test
