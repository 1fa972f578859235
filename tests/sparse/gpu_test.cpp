// Sparse matrices on a GPU: the simulated one, or the real one if RICCI_TEST_DEVICE is cuda.

#include <cmath>
#include <thread>

#include "device/registry.hpp"
#include "device/resources.hpp"
#include "model.hpp"
#include "test_gpu.hpp"

namespace ricci::test {
namespace {

constexpr Device gpu = TestGpu::device;

class SparseGpu : public testing::Test {
  TestGpu gpu_;
};

DType floating(Dice& dice) {
  return dice.among({DType::float32, DType::float64, DType::complex64, DType::complex128});
}

struct Sample {
  SparseTensor tensor;
  Model model;
};

/// With no entries at times, and with hundreds at others.
Sample draw(Dice& dice, const Shape& extents, DType dtype, Device device = gpu) {
  const Triplets triplets = dice.triplets(extents, dice.among<Index>({0, 1, 20, 90, 400}), dtype);
  return {sparse::to_device(dice.tensor(triplets, dtype), device), triplets.sum};
}

void expect_on_gpu(const SparseTensor& tensor, const Model& expected) {
  EXPECT_EQ(tensor.device(), gpu);
  expect_holds(tensor, expected);
}

Model mapped(Model model, const std::function<Number(const Shape&, Number)>& change) {
  for (auto& [element, value] : model.entries) value = change(element, value);
  return model;
}

Model transpose_of(const Model& a) {
  Model turned{{a.extents[1], a.extents[0]}, {}};
  for (const auto& [element, value] : a.entries) turned.entries[{element[1], element[0]}] = value;
  return turned;
}

Number element_of(const Model& model, const Shape& element) {
  const auto found = model.entries.find(element);
  return found == model.entries.end() ? 0 : found->second;
}

std::vector<Number> numbers_of(const AnyTensor& tensor) {
  const std::shared_ptr<void> guard = tensor.guard(Intent::read);
  std::vector<Number> numbers(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) {
    numbers[i] = read_number(guard.get(), tensor.dtype(), i * size_of(tensor.dtype()));
  }
  return numbers;
}

/// A `Dense`, gaps and misalignment included, in the GPU's memory as PyTorch would hold it.
class Borrowed {
 public:
  explicit Borrowed(Dense& dense)
      : dense_(dense), memory_(driver_, dense.bytes.size(), nullptr, "the test") {
    driver_.copy(memory_.data(), host(), dense.bytes.size(), nullptr);
    driver_.synchronize_stream(nullptr);
  }

  Output output() const { return {memory_.data() + dense_.origin, dense_.layout, {gpu}}; }
  Operand operand() const { return {output().data, dense_.layout, false, nullptr, {gpu}}; }
  void fetch() const {
    driver_.copy(host(), memory_.data(), dense_.bytes.size(), nullptr);
    driver_.synchronize_stream(nullptr);
  }

 private:
  std::byte* host() const { return reinterpret_cast<std::byte*>(dense_.bytes.data()); }

  device::Driver& driver_ = device::driver_of(gpu);
  Dense& dense_;
  device::Memory memory_;
};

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

TEST_F(SparseGpu, GoesThereAndBack) {
  for_seeds(60, [](Dice& dice) {
    const DType dtype = floating(dice);
    const auto [host, model] = draw(dice, dice.extents(2, false), dtype, Device::cpu());
    const SparseTensor there = sparse::to_device(host, gpu);
    EXPECT_EQ(there.format(), host.format());
    EXPECT_EQ(there.entries(), host.entries());
    EXPECT_EQ(there.index_dtype(), DType::int32);
    expect_on_gpu(there, model);
    EXPECT_EQ(to_string(there), to_string(host));
    const SparseTensor back = sparse::to_device(there, Device::cpu());
    EXPECT_EQ(back.device(), Device::cpu());
    expect_holds(back, model);
    EXPECT_TRUE(sparse::same_pattern(there, host));
  });
}

TEST_F(SparseGpu, AssemblesTripletsFromAnywhere) {
  for_seeds(80, [](Dice& dice) {
    const DType dtype = floating(dice);
    const Shape extents = dice.extents(2, false);
    const Triplets given =
        dice.triplets(extents, dice.among<Index>({0, 1, 31, 32, 33, 1500}), dtype);
    const Index count = std::ssize(given.values);
    std::array<Dense, 3> lists;
    for (std::size_t i = 0; i < 3; ++i) {
      const DType type = i == 2 ? dtype : dice.among({DType::int32, DType::int64, DType::uint8});
      lists[i] = dice.dense({count}, type);
      for (Index t = 0; t < count; ++t) {
        write_number(lists[i].bytes.data(), type, lists[i].offset({t}),
                     i == 2 ? given.values[t] : static_cast<double>(given.lists[i][t]));
      }
    }
    const Borrowed rows(lists[0]);
    const AnyTensor columns(lists[1].operand(), dice.among({gpu, Device::cpu()}));
    const Options options = {.format = dice.format(extents)};
    const SparseTensor a =
        sparse::from_triplets(rows.operand(), columns, lists[2].operand(), extents, options);
    expect_on_gpu(a, given.sum);
    EXPECT_EQ(a.format(), options.format);

    const sparse::Assembly assembly(rows.operand(), columns, extents, options);
    EXPECT_EQ(assembly.entries(), a.entries());
    expect_on_gpu(assembly(Borrowed(lists[2]).operand()), given.sum);
    const sparse::Assembly on_host(rows.operand(), columns, extents, {.device = Device::cpu()});
    expect_on_gpu(on_host(Borrowed(lists[2]).operand()), given.sum);
    sparse::Builder builder(dtype, extents);
    builder.add(rows.operand(), columns, Borrowed(lists[2]).operand());
    expect_on_gpu(builder.build({.device = gpu}), given.sum);
  });
}

TEST_F(SparseGpu, SumsRepeatsToTheHostsBits) {
  Dice dice(1);
  for (const Index side : {3, 50, 3000}) {
    const Triplets given =
        dice.triplets({side, side + 1}, TestGpu::is_real() ? 400'000 : 40'000, DType::float32);
    std::vector<float> values(given.values.size());
    for (float& value : values) value = 1.0F / static_cast<float>(1 + dice.below(1000));
    const auto assembled = [&](Device device) {
      return model_of(
          sparse::from_triplets(given.coordinates(), values, {side, side + 1}, {.device = device}));
    };
    EXPECT_TRUE(assembled(gpu).entries == assembled(Device::cpu()).entries) << side;
  }
}

TEST_F(SparseGpu, ConvertsAndTransposes) {
  for_seeds(80, [](Dice& dice) {
    const DType dtype = floating(dice);
    const Shape extents = dice.extents(2, false);
    const Sample drawn = draw(dice, extents, dtype);
    const SparseTensor& a = drawn.tensor;
    const Model& model = drawn.model;
    const Format format = dice.format(extents);
    expect_on_gpu(sparse::with_format(a, format), model);
    EXPECT_EQ(sparse::transpose(a, {.format = format}).format(), format);
    expect_on_gpu(sparse::transpose(a, {.format = format}), transpose_of(model));
    expect_on_gpu(sparse::permute(a, {1, 0}), transpose_of(model));
    EXPECT_EQ(sparse::transpose(a).format(),
              sparse::transpose(a, {.device = Device::cpu()}).format());
    expect_on_gpu(sparse::clone(a), model);
    expect_on_gpu(sparse::with_dtype(a, DType::float32),
                  mapped(model, [](auto&, Number x) { return x.real(); }));
    expect_on_gpu(sparse::conjugate(a),
                  mapped(model, [](auto&, Number x) { return std::conj(x); }));
    expect_on_gpu(a * Number(2, -1),
                  mapped(model, [](auto&, Number x) { return x * Number(2, -1); }));
    expect_on_gpu(a / 4, mapped(model, [](auto&, Number x) { return x / 4.0; }));
    expect_on_gpu(a / Number(0, 2),
                  mapped(model, [](auto&, Number x) { return x / Number(0, 2); }));
    Model large = model;
    std::erase_if(large.entries, [](const auto& entry) { return std::abs(entry.second) <= 1; });
    expect_on_gpu(sparse::drop_zeros(a, 1), large);

    const Dense values = dice.dense({a.entries()}, DType::int16);
    expect_on_gpu(sparse::with_values(a, values.operand(), {.dtype = dtype}),
                  model_of(sparse::with_values(a, values.operand(), {.device = Device::cpu()})));
  });
}

TEST_F(SparseGpu, AddsAndMultipliesByElements) {
  for_seeds(100, [](Dice& dice) {
    const Shape extents = dice.extents(2, false);
    const Sample a = draw(dice, extents, floating(dice));
    const Sample b = draw(dice, extents, floating(dice), dice.among({gpu, Device::cpu()}));
    Model sum = a.model;
    Model difference = a.model;
    Model product{extents, {}};
    for (const auto& [element, value] : b.model.entries) {
      sum.entries[element] += value;
      difference.entries[element] -= value;
      if (a.model.entries.contains(element))
        product.entries[element] = value * element_of(a.model, element);
    }
    expect_on_gpu(b.tensor + a.tensor, sum);
    expect_on_gpu(a.tensor - b.tensor, difference);
    EXPECT_EQ((a.tensor - b.tensor).format(), a.tensor.format());
    expect_on_gpu(sparse::subtract(a.tensor, a.tensor),
                  mapped(a.model, [](auto&, Number) { return 0; }));
    expect_on_gpu(sparse::multiply(a.tensor, b.tensor), product);

    const bool is_row = dice.below(2) == 0;
    Dense dense = dice.dense(is_row ? Shape{extents[1]} : extents, floating(dice));
    expect_on_gpu(sparse::multiply(a.tensor, Borrowed(dense).operand()),
                  mapped(a.model, [&](const Shape& at, Number x) {
                    return x * dense.at(is_row ? Shape{at[1]} : at);
                  }));
  });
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

TEST_F(SparseGpu, GetsAndSetsElementsAndBecomesDense) {
  for_seeds(60, [](Dice& dice) {
    const DType dtype = floating(dice);
    const Shape extents = {1 + dice.below(9), 1 + dice.below(30)};
    const Sample original = draw(dice, extents, dtype);
    Sample a = original;
    for (int turn = 0; turn < 6; ++turn) {
      const Shape element = {dice.below(extents[0]), dice.below(extents[1])};
      EXPECT_EQ(a.tensor.get(element).value(), element_of(a.model, element));
      EXPECT_EQ(a.tensor.find(element), sparse::to_device(a.tensor, Device::cpu()).find(element));
      a.tensor.set(element, a.model.entries[element] = dice.number(dtype));
    }
    expect_on_gpu(a.tensor, a.model);
    expect_on_gpu(original.tensor, original.model);

    const AnyTensor dense = sparse::to_dense(a.tensor);
    EXPECT_EQ(dense.device(), gpu);
    const std::vector<Number> all = numbers_of(dense);
    const std::vector<Number> diagonal = numbers_of(sparse::diagonal(a.tensor));
    Dense strided = dice.dense(extents, DType::complex128);
    sparse::to_dense_into(strided.output(), a.tensor);
    for_each_element(extents, [&](const Shape& at) {
      ASSERT_EQ(all[(at[0] * extents[1]) + at[1]], element_of(a.model, at));
      ASSERT_EQ(strided.at(at), element_of(a.model, at));
      ASSERT_TRUE(at[0] != at[1] || diagonal[at[0]] == element_of(a.model, at));
    });
    expect_on_gpu(sparse::from_dense(dense), model_of(sparse::drop_zeros(a.tensor)));
  });
}

TEST_F(SparseGpu, TheHostComputesWithWhatIsThere) {
  Dice dice(2);
  Sample a = draw(dice, {7, 7}, DType::float64);
  a.tensor.set({2, 2}, a.model.entries[{2, 2}] = 5);
  const Options on_host = {.device = Device::cpu()};
  const SparseTensor square =
      sparse::matmul(sparse::with_format(a.tensor, Format::csc), a.tensor, on_host);
  EXPECT_EQ(square.device(), Device::cpu());
  expect_holds(square, product_of(a.model, a.model));
  const AnyTensor x(dice.dense({7}, DType::float64).operand(), gpu);
  EXPECT_EQ(numbers_of(sparse::matmul(a.tensor, x, on_host)), numbers_of(a.tensor * x));
  EXPECT_EQ(numbers_of(sparse::diagonal(a.tensor, on_host))[2], 5.0);
  EXPECT_EQ(sparse::from_diagonal(x).device(), gpu);
  EXPECT_THAT(refusal_of([&] { sparse::ArrayView(x).as<double>(); }), HasSubstr("guard"));

  const sparse::Compressed arrays = {square.format(), 7, 7, square.offsets(), square.indices(),
                                     square.values()};
  expect_on_gpu(sparse::wrap(arrays, nullptr, {.device = gpu}), model_of(square));

  SparseTensor written = a.tensor;
  std::ranges::fill(written.write_values<double>(), 8);
  EXPECT_EQ(written.device(), Device::cpu());
  expect_holds(written, mapped(a.model, [](auto&, Number) { return 8; }));
  expect_on_gpu(a.tensor, a.model);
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

TEST_F(SparseGpu, RefusesWhatAGpuCannotHold) {
  const Shape rows = {0, 1, 2, 1};
  const Shape columns = {0, 1, 1, (Index{1} << 32) + 1};
  const std::vector<double> values = {1, 2, 3, 4};
  const auto assembly = [&](const Shape& first, const Shape& second, const Shape& extents) {
    return refusal_of(
        [&] { sparse::from_triplets(first, second, values, extents, {.device = gpu}); });
  };
  EXPECT_THAT(assembly(rows, rows, {3, 2}),
              HasSubstr("index 2 at position 2 is out of range for axis 1"));
  EXPECT_THAT(assembly(rows, columns, {3, 3}), HasSubstr("index 4294967297 at position 3"));
  EXPECT_THAT(assembly({0, -1, 0, 0}, rows, {3, 3}), HasSubstr("index -1 at position 1"));
  EXPECT_THAT(assembly({0}, rows, {3, 3}), HasSubstr("4 triplets, but 1 indices"));
  EXPECT_THAT(assembly(rows, columns, {3, immense}), HasSubstr("at most 2147483646 rows"));
  EXPECT_THAT(assembly(rows, rows, {1 << 30, 3}), HasSubstr("an offset for each row"));
  EXPECT_THAT(refusal_of([] { sparse::to_device(SparseTensor(DType::float32, {2, 3, 4}), gpu); }),
              HasSubstr("must be a matrix, but the shape is (2, 3, 4)"));
  const SparseTensor whole = sparse::identity(3, DType::int64);
  EXPECT_THAT(refusal_of<DTypeError>([&] { sparse::to_device(whole, gpu); }),
              HasSubstr("not in int64"));
  SparseTensor a = sparse::to_device(whole, gpu, {.dtype = DType::float32});
  EXPECT_EQ((a + whole).get<double>({1, 1}), 2);
  EXPECT_THAT(refusal_of([&] { a.get({3, 0}); }), HasSubstr("has no element (3, 0)"));
  EXPECT_THAT(refusal_of<DTypeError>([&] { a.set({0, 0}, Number(0, 1)); }),
              HasSubstr("cannot hold"));
  EXPECT_THAT(refusal_of<DTypeError>([&] { sparse::with_index_dtype(a, DType::int64); }),
              HasSubstr("int32"));
  EXPECT_THAT(refusal_of([&] { sparse::to_device(a, Device::cuda(99)); }),
              HasSubstr("cuda:99 is not available"));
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

TEST(SparseSimulation, AMatrixIsReadAfterItsWritingAndFreedAfterItsReading) {
  const Simulation simulation(1 << 20, 2);
  SimulatedDevice& device = simulation[0];
  {
    const device::OwnStream slow(device);
    const device::OwnStream quick(device);
    SparseTensor a = sparse::identity(4, DType::float64, {.device = gpu});
    device.enqueue(slow.get(), [] { std::this_thread::sleep_for(std::chrono::milliseconds(30)); });
    const SparseTensor twice = sparse::scale(a, 2, {.context = {.stream = slow.get()}});
    a = {};
    const SparseTensor six = sparse::scale(twice, 3, {.context = {.stream = quick.get()}});
    EXPECT_EQ(six.get<double>({3, 3}), 6);
    const SparseTensor sum = sparse::add(six, twice, {.device = Device::cuda(1)});
    EXPECT_EQ(sum.device(), Device::cuda(1));
    EXPECT_EQ(sum.get<double>({0, 0}), 8);
  }
  EXPECT_EQ(device.used_bytes() + simulation[1].used_bytes(), 0);
}

TEST(SparseSimulation, AFullDeviceIsAnErrorAtAnyPointAndLeaksNothing) {
  Dice dice(6);
  const Triplets given = dice.triplets({9, 9}, 70, DType::float64);
  const Simulation simulation(1 << 14);
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    const std::string message = refusal_of([&] {
      const device::Memory ballast(simulation[0], (1 << 14) - (failures * 100), nullptr, "ballast");
      const SparseTensor a =
          sparse::from_triplets(given.coordinates(), given.values, {9, 9}, {.device = gpu});
      expect_holds(sparse::transpose(a + (a * 0)) * a,
                   product_of(transpose_of(given.sum), given.sum));
    });
    failed = message != not_refused;
    ASSERT_TRUE(!failed || message.find(" bytes") != std::string::npos) << message;
    ASSERT_EQ(simulation[0].used_bytes(), 0);
  }
  EXPECT_GT(failures, 15);
}

TEST(SparseSimulation, SpareCopiesMakeRoom) {
  const Simulation simulation(1 << 16);
  const AnyTensor spare(DType::uint8, {60'000});
  spare.place(gpu);
  spare.place(Device::cpu());
  EXPECT_EQ(sparse::identity(1000, DType::float64, {.device = gpu}).get<double>({7, 7}), 1);
  EXPECT_EQ(spare.copies(), std::vector{Device::cpu()});
}

}  // namespace
}  // namespace ricci::test
