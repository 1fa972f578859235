#include "model.hpp"
#include "support/impatient.hpp"
#include "support/metered_allocator.hpp"

namespace ricci::test {
namespace {

/// Each row has this many entries, `step` apart.
SparseTensor band(Index rows, Index length, Index step) {
  sparse::Builder builder(DType::float64, {rows, rows + (length * step)});
  for (Index row = 0; row < rows; ++row) {
    for (Index i = 0; i < length; ++i)
      builder.add(row, (row / 3 * 3) + (i * step), 1 + ((row + i) % 5));
  }
  return builder.build();
}

TEST(SparseProduct, MatchesAMapForAnyFormatsAndExtents) {
  for_seeds(100, [](Dice& dice) {
    const Shape sides = {dice.extents(1, true)[0], dice.extents(1, true)[0],
                         dice.extents(1, true)[0]};
    const SparseTensor a = dice.tensor({sides[0], sides[1]}, dice.among({0, 5, 60, 150}));
    const SparseTensor b = dice.tensor({sides[1], sides[2]}, dice.among({1, 60, 200}));
    const Model expected = product_of(model_of(a), model_of(b));
    Options options = dice.options();
    if (dice.below(2) == 0) options.format = dice.format(expected.extents);
    const SparseTensor c = sparse::matmul(a, b, options);
    expect_holds(c, expected);
    EXPECT_TRUE(options.format == Format::automatic || c.format() == options.format);
    const sparse::Product product(3 * a, b, options);
    expect_holds(product(a, b, dice.options()), expected);
    EXPECT_EQ(product(a, b).pattern(), product(-a, b).pattern());
  });
}

TEST(SparseProduct, OrdersLongRowsBothScatteredAndBanded) {
  for (const Isa isa : cpu_info().isas) {
    Dice dice(static_cast<int>(isa));
    const Options options = {.context = {.threads = 3},
                             .tuning = {.isa = isa, .cache_bytes = 4096}};
    const auto check = [&](const SparseTensor& a, const SparseTensor& b) {
      const Model expected = product_of(model_of(a), model_of(b));
      expect_holds(sparse::matmul(a, b, options), expected);
      expect_holds(sparse::matmul(a, sparse::with_index_dtype(b, DType::int64), options), expected);
    };
    check(dice.tensor({6, 30}, 25),
          sparse::with_format(dice.tensor({30, 900'000}, 900), Format::csr));
    check(band(24, 9, 1), band(33, 30, 5));
  }
}

TEST(SparseProduct, WidensIndicesForAResultThatNeedsIt) {
  // Caches this small also shrink the most entries that 32 bits may count.
  const Options options = {.tuning = {.cache_bytes = 1}};
  const SparseTensor row = band(1, 120, 1);
  const SparseTensor square = sparse::matmul(sparse::transpose(row), row, options);
  EXPECT_EQ(square.index_dtype(), DType::int64);
  expect_holds(square, product_of(model_of(sparse::transpose(row)), model_of(row)));
  EXPECT_EQ((sparse::transpose(row) * row).index_dtype(), DType::int32);
}

TEST(SparseProduct, RefusesOtherPatternsAndResultsBeyondMemory) {
  const SparseTensor a = band(4, 2, 1);
  SparseTensor b = sparse::identity(6);
  const sparse::Product product(a, b);
  b = sparse::from_triplets(Shape{0, 1, 2, 3, 4, 5}, Shape{0, 1, 2, 3, 4, 0}, b.values(), {6, 6});
  EXPECT_THAT(refusal_of([&] { product(a, b); }), HasSubstr("operand 2 has another pattern"));
  EXPECT_THAT(refusal_of([&] { a* a; }), HasSubstr("extent 6 in operand 1, shape (4, 6), but 4"));
  EXPECT_THAT(refusal_of([&] { sparse::matmul(a, b, {.memory_limit = 50}); }),
              HasSubstr("memory_limit is 50"));

  const double one = 1;
  const SparseTensor row =
      sparse::from_dense(Operand{&one, {DType::float64, {1, 1'000'000}, {0, 0}}});
  EXPECT_THAT(refusal_of([&] { sparse::transpose(row) * row; }), HasSubstr("12000000000000 bytes"));
}

TEST(SparseTimesDense, MatchesALoopForAnyLayoutsAndFactors) {
  for_seeds(150, [](Dice& dice) {
    Shape sides = dice.extents(2, false);
    const bool has_long_rows = dice.below(8) == 0;
    if (has_long_rows) sides = {3, 200};
    const SparseTensor stored =
        dice.tensor(sides, has_long_rows ? 400 : dice.among({0, 10, 50, 300}));
    const Index columns = dice.among({0, 0, 0, 1, 3, 8, 21, 32, 70});
    const bool dense_first = dice.below(4) == 0;
    const auto place = [&](Index along, Index column) {
      return columns == 0  ? Shape{along}
             : dense_first ? Shape{column, along}
                           : Shape{along, column};
    };
    const Dense x = dice.dense(place(sides[1], columns),
                               dice.among({stored.dtype(), stored.dtype(), dice.dtype()}));
    const DType dtype = promote(std::array{stored.dtype(), x.layout.dtype});
    Dense y = dice.dense(place(sides[0], columns), dtype);
    Options options = dice.options();
    if (dice.below(2) == 0) {
      options.alpha = dice.number(dtype);
      options.beta = dice.number(dtype);
    }
    Operand operand = x.operand();
    operand.conjugate = dice.below(5) == 0;

    Dense expected = y;
    const Model model = model_of(stored);
    for (Index column = 0; column < std::max<Index>(columns, 1); ++column) {
      std::vector<Number> sums(static_cast<std::size_t>(sides[0]));
      for (const auto& [element, value] : model.entries) {
        const Number factor = x.at(place(element[1], column));
        sums.data()[element[0]] += value * (operand.conjugate ? std::conj(factor) : factor);
      }
      for (Index row = 0; row < sides[0]; ++row) {
        const Shape element = place(row, column);
        write_number(
            expected.bytes.data(), dtype, y.offset(element),
            (options.alpha.value() * sums.data()[row]) + (options.beta.value() * y.at(element)));
        if (options.beta.is_zero())
          write_number(y.bytes.data(), dtype, y.offset(element), std::nan(""));
      }
    }
    if (dense_first) {
      sparse::matmul_into(y.output(), operand, sparse::transpose(stored), options);
    } else {
      sparse::matmul_into(y.output(), stored, operand, options);
    }
    for_each_element(place(sides[0], columns), [&](const Shape& element) {
      if (y.at(element) != expected.at(element)) FAIL() << "at " << testing::PrintToString(element);
      write_number(y.bytes.data(), dtype, y.offset(element), expected.at(element));
    });
    EXPECT_TRUE(y.bytes == expected.bytes) << "a gap was written";
  });
}

TEST(SparseTimesDense, CoversEveryRowOfAGridInStrips) {
  constexpr Index size = 250;
  sparse::Builder builder(DType::float64, {size, size});
  Tensor<double, size, 2> x;
  for (Index row = 0; row < size; ++row) {
    x(row, 1) = static_cast<double>(row * row);
    for (const Index column : {row - 41, row, row + 41}) {
      if (column >= 0 && column < size) builder.add(row, column, 1);
    }
  }
  Tensor<double, size, 2> y = x;
  sparse::matmul_into(y, builder.build(), x,
                      {.beta = -1, .context = {.threads = 3}, .tuning = {.cache_bytes = 1024}});
  for (Index row = 0; row < size; ++row) {
    EXPECT_EQ(y(row, 1), (row >= 41 ? x(row - 41, 1) : 0) + (row + 41 < size ? x(row + 41, 1) : 0));
  }
}

TEST(SparseTimesDense, SharesALongRowOfAResultBeyondTheCaches) {
  Dice dice(0);
  const Dense x = dice.dense({300, 64}, DType::float64);
  sparse::Builder builder(DType::float64, {20, 300});
  for (Index i = 0; i < 300; ++i) builder.add(7, i, 1);
  const auto y = sparse::matmul(builder.build(), x.operand(),
                                {.context = {.threads = 3}, .tuning = {.cache_bytes = 256}})
                     .read<double>();
  for (Index column = 0; column < 64; ++column) {
    Number sum = 0;
    for (Index i = 0; i < 300; ++i) sum += x.at({i, column});
    EXPECT_EQ(y(7, column), sum.real());
    EXPECT_EQ(y(8, column), 0);
  }
}

TEST(SparseTimesDense, MultipliesANonSquareMatrix) {
  Tensor<double, 4, 3> rows;
  Tensor<double, 3> x;
  for (int i = 0; i < 12; ++i) rows(i / 3, i % 3) = static_cast<Index>(i / 3);
  for (int i = 0; i < 3; ++i) x(i) = 2 * i;
  const AnyTensor y = sparse::from_dense(rows) * x;
  const auto elements = y.read<double>();
  EXPECT_THAT(std::vector(elements.begin(), elements.end()), testing::ElementsAre(0, 6, 12, 18));
}

TEST(SparseTimesDense, WritesOverItsOperandAndSkipsAbsentEntries) {
  const SparseTensor swap =
      sparse::from_triplets(Shape{0, 1}, Shape{1, 0}, std::vector{1.0, 2.0}, {3, 3});
  Tensor<double, 3> x;
  x(0) = 5;
  x(1) = 7;
  x(2) = std::nan("");
  sparse::matmul_into(x, swap, x);
  EXPECT_THAT(std::vector(x.data(), x.data() + 3), testing::ElementsAre(7, 10, 0));
}

TEST(SparseTimesDense, GivesTheSameBitsWhateverThreadsAndAddresses) {
  for_seeds(24, [](Dice& dice) {
    const SparseTensor a =
        sparse::with_dtype(dice.tensor({60, 200}, dice.among({100, 400, 1500})), DType::float64) /
        7;
    const Index columns = dice.among({1, 1, 32});
    Options options = dice.options();
    std::vector<double> first;
    for (const std::size_t shift : {0, 1, 3}) {
      std::vector<double> x(shift + static_cast<std::size_t>(200 * columns));
      for (std::size_t i = shift; i < x.size(); ++i)
        x[i] = 1.0 / static_cast<double>(1 + i - shift);
      options.context.executor = shift == 0   ? nullptr
                                 : shift == 1 ? &reverse_executor
                                              : &first_only_executor;
      const Operand operand = {x.data() + shift,
                               contiguous_layout(DType::float64, Shape{200, columns})};
      const auto y = sparse::matmul(a, operand, options).read<double>();
      if (shift == 0) first.assign(y.begin(), y.end());
      EXPECT_EQ(std::vector(y.begin(), y.end()), first);
    }
  });
}

TEST(SparseContext, SurvivesEachAllocationFailing) {
  const SparseTensor a = band(20, 9, 1);
  MeteredAllocator allocator;
  const Options options = {.context = {.allocator = &allocator}};
  const auto work = [&] {
    return sparse::add(sparse::matmul(a, sparse::transpose(a), options), sparse::identity(20),
                       options);
  };
  work();
  const int needed = allocator.calls;
  EXPECT_GT(needed, 10);
  for (allocator.failing_call = 1; allocator.failing_call <= needed; ++allocator.failing_call) {
    allocator.calls = 0;
    EXPECT_THROW(work(), std::bad_alloc);
    EXPECT_EQ(allocator.blocks, 0);
  }
}

TEST(SparseContext, StopsWhenTheMonitorSaysSo) {
  Impatient monitor;
  SlowExecutor executor;
  const Options options = {.context = {.executor = &executor, .monitor = &monitor, .threads = 2},
                           .tuning = {.cache_bytes = 256}};
  EXPECT_THROW(sparse::matmul(band(24, 9, 1), band(33, 30, 5), options), Interrupted);
}

}  // namespace
}  // namespace ricci::test
