// Storage, assembly and work on single entries, on a GPU.

#include "gpu_samples.hpp"

namespace ricci::test {
namespace {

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

}  // namespace
}  // namespace ricci::test
