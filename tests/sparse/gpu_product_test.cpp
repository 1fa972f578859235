#include <cmath>
#include <thread>

#include "gpu_samples.hpp"

namespace ricci::test {
namespace {

/// A Laplacian's pattern on a ring, with values that no order of summation adds exactly.
SparseTensor ring(Index size, Index reach, Dice& dice) {
  Shape rows(size * reach);
  Shape columns(rows.size());
  std::vector<double> values(rows.size());
  for (Index t = 0; t < size * reach; ++t) {
    rows[t] = t % 7 == 0 ? 1 : t / reach;
    columns[t] = ((t / reach) + (t % reach * 3)) % size;
    values[t] = 1.0 / static_cast<double>(1 + dice.below(1000));
  }
  return sparse::from_triplets(rows, columns, values, {size, size});
}

TEST_F(SparseGpu, MultipliesSparseMatrices) {
  for_seeds(100, [](Dice& dice) {
    const Shape extents = dice.extents(3, false);
    const Index grow = dice.among({1, 9});
    const Sample a = draw(dice, {extents[0] * grow, extents[1] * grow}, floating(dice));
    const Sample b = draw(dice, {extents[1] * grow, extents[2] * grow}, floating(dice));
    const Model expected = product_of(a.model, b.model);
    expect_on_gpu(a.tensor * b.tensor, expected);
    const Format format = dice.format(expected.extents);
    const SparseTensor product =
        sparse::Product(a.tensor, b.tensor, {.format = format})(a.tensor * 1.0, b.tensor);
    expect_on_gpu(product, expected);
    EXPECT_EQ(product.format(), format);
  });
  const Shape first = {0};
  const Shape second = {1};
  const std::vector<double> one = {1};
  const SparseTensor corner = sparse::from_triplets(first, second, one, {2, 2}, {.device = gpu});
  expect_on_gpu(corner * corner, {{2, 2}, {}});
}

TEST_F(SparseGpu, MultipliesByDenseTensorsOfAnyLayout) {
  for_seeds(300, [](Dice& dice) {
    const DType dtype = floating(dice);
    const Shape extents = dice.extents(2, false);
    const Sample a = draw(dice, extents, dtype, dice.among({gpu, gpu, Device::cpu()}));
    const bool dense_first = dice.below(2) == 0;
    const auto columns = dice.among<Index>({-1, -1, 0, 1, 2, 7, 33});
    const auto shape = [&](Index along, Index column) {
      if (columns < 0) return Shape{along};
      return dense_first ? Shape{column, along} : Shape{along, column};
    };
    const Model matrix = dense_first ? transpose_of(a.model) : a.model;
    Dense x =
        dice.dense(shape(matrix.extents[1], columns), dice.among({dtype, dtype, DType::float32}));
    Dense y = dice.dense(shape(matrix.extents[0], columns), dtype);
    const Options options = {.alpha = dice.among({1, -2}), .beta = dice.among({0, 0, 1, 3})};
    Dense expected = y;
    for_each_element(shape(matrix.extents[0], columns), [&](const Shape& at) {
      const Index row = dense_first ? at.back() : at[0];
      const Index column = dense_first ? at[0] : at.back();
      Number sum = 0;
      for (Index j = 0; j < matrix.extents[1]; ++j)
        sum += element_of(matrix, {row, j}) * x.at(shape(j, column));
      write_number(expected.bytes.data(), dtype, y.offset(at),
                   (options.alpha.value() * sum) + (options.beta.value() * y.at(at)));
      if (options.beta.is_zero()) write_number(y.bytes.data(), dtype, y.offset(at), NAN);
    });

    const Borrowed from(x);
    const Borrowed to(y);
    const bool writes_host = dice.below(4) == 0;
    const Output out = writes_host ? y.output() : to.output();
    if (dense_first) {
      sparse::matmul_into(out, from.operand(), a.tensor, options);
    } else {
      sparse::matmul_into(out, a.tensor, from.operand(), options);
    }
    if (!writes_host) to.fetch();
    for_each_element(shape(matrix.extents[0], columns), [&](const Shape& at) {
      ASSERT_EQ(y.at(at), expected.at(at));
      write_number(y.bytes.data(), dtype, y.offset(at), expected.at(at));
    });
    EXPECT_TRUE(y.bytes == expected.bytes);
  });
}

// Rows that end before, on and after the multiples of 256 entries at which a sum may be cut.
TEST_F(SparseGpu, MultipliesLongRowsByDenseMatrices) {
  const Shape lengths = {256, 0, 255, 1, 700, 0, 0, 68, 513, 3, 900, 0};
  constexpr Index depth = 900;
  Shape rows;
  Shape columns;
  for (Index i = 0; i < std::ssize(lengths); ++i) {
    rows.insert(rows.end(), lengths[i], i);
    for (Index k = 0; k < lengths[i]; ++k) columns.push_back((i + (7 * k)) % depth);
  }
  for_seeds(12, [&](Dice& dice) {
    const DType dtype = floating(dice);
    const auto width = dice.among<Index>({1, 3, 67});
    Dense values = dice.dense({std::ssize(rows)}, dtype);
    Dense x = dice.dense({depth, width}, dtype);
    Dense y = dice.dense({std::ssize(lengths), width}, dtype);
    std::vector<Number> expected(lengths.size() * width);
    for_each_element({std::ssize(lengths), width},
                     [&](const Shape& at) { expected[(at[0] * width) + at[1]] = 3.0 * y.at(at); });
    for_each_element({std::ssize(rows), width}, [&](const Shape& at) {
      expected[(rows[at[0]] * width) + at[1]] -= values.at({at[0]}) * x.at({columns[at[0]], at[1]});
    });

    const SparseTensor a = sparse::from_triplets(rows, columns, values.operand(),
                                                 {std::ssize(lengths), depth}, {.device = gpu});
    const Borrowed from(x);
    const Borrowed to(y);
    sparse::matmul_into(to.output(), a, from.operand(), {.alpha = -1, .beta = 3});
    to.fetch();
    for_each_element({std::ssize(lengths), width}, [&](const Shape& at) {
      ASSERT_EQ(y.at(at), expected[(at[0] * width) + at[1]]);
    });
  });
}

TEST_F(SparseGpu, MultipliesByVeryWideMatricesAndInPlace) {
  const Shape rows = {0, 0, 1};
  const Shape columns = {0, 1, 0};
  const std::vector<float> values = {2, -1, 3};
  const SparseTensor a = sparse::from_triplets(rows, columns, values, {2, 2}, {.device = gpu});
  const Index width = TestGpu::is_real() ? 3'000'001 : 50;
  AnyTensor x(DType::float32, {2, width});
  std::vector<Number> expected(2 * width);
  {
    const auto elements = x.write<float>();
    for (Index j = 0; j < width; ++j) {
      elements[j] = static_cast<float>(j % 101);
      elements[width + j] = static_cast<float>(j % 13);
      expected[j] = (2 * elements[j]) - elements[width + j];
      expected[width + j] = 3 * elements[j];
    }
  }
  sparse::matmul_into(x, a, x);
  EXPECT_TRUE(numbers_of(x) == expected);
}

TEST_F(SparseGpu, AChainStaysThereAndGivesTheSameBits) {
  Dice dice(3);
  const Index size = TestGpu::is_real() ? 20'000 : 150;
  const SparseTensor a = sparse::to_device(ring(size, 9, dice), gpu);
  const AnyTensor x(dice.dense({size}, DType::float64).operand(), gpu);
  const AnyTensor wide(dice.dense({size, 5}, DType::float64).operand(), gpu);
  const auto chain = [&](const SparseTensor& from, const Options& options) {
    const SparseTensor b =
        sparse::add(sparse::matmul(from, from, options), sparse::transpose(from, options), options);
    return std::array{sparse::matmul(sparse::matmul(b, x, options), b, options),
                      sparse::matmul(b, wide, options)};
  };
  const DeviceStatistics before = statistics(gpu);
  const auto first = chain(a, {});
  EXPECT_EQ(statistics(gpu).bytes_in + statistics(gpu).bytes_out,
            before.bytes_in + before.bytes_out);
  const auto second = chain(a, {});
  const auto on_host = chain(a, {.device = Device::cpu()});
  for (std::size_t i = 0; i < first.size(); ++i) {
    const std::vector<Number> found = numbers_of(first[i]);
    const std::vector<Number> expected = numbers_of(on_host[i]);
    EXPECT_TRUE(found == numbers_of(second[i])) << i;
    double gap = 0;
    for (std::size_t k = 0; k < found.size(); ++k) {
      gap += std::abs(found[k] - expected[k]) / (1 + std::abs(expected[k]));
    }
    EXPECT_LT(gap, 1e-8);
  }
}

TEST_F(SparseGpu, KeepsWithinAMemoryLimit) {
  Dice dice(4);
  const SparseTensor host = ring(TestGpu::is_real() ? 20'000 : 200, 24, dice);
  const SparseTensor a = sparse::to_device(host, gpu);
  const SparseTensor expected = host * host;
  const auto bytes = static_cast<std::size_t>(expected.entries()) * 12;
  EXPECT_THAT(refusal_of([&] { sparse::matmul(a, a, {.memory_limit = bytes / 2}); }),
              HasSubstr("bytes on the GPU, but the limit is"));
  // On a real GPU this is too little for all multiplications at once.
  const SparseTensor product = sparse::matmul(a, a, {.memory_limit = 8 * bytes});
  ASSERT_TRUE(sparse::same_pattern(product, expected));
  EXPECT_EQ(sparse::drop_zeros(product - expected, 1e-10).entries(), 0);
}

TEST_F(SparseGpu, ManyThreadsAndStreamsReadOneMatrix) {
  Dice dice(5);
  const Triplets given = dice.triplets({30, 20}, 200, DType::float64);
  const SparseTensor a = sparse::to_device(dice.tensor(given, DType::float64), gpu);
  std::array<SparseTensor, 4> results;
  std::array<std::thread, 4> threads;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::thread([&, i] {
      const device::OwnStream stream(device::driver_of(gpu));
      const Options options = {.context = {.stream = stream.get()}};
      for (int turn = 0; turn < 20; ++turn)
        results[i] = sparse::matmul(sparse::transpose(a, options), a, options);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const SparseTensor& result : results)
    expect_on_gpu(result, product_of(transpose_of(given.sum), given.sum));
}

}  // namespace
}  // namespace ricci::test
