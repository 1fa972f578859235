#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>

#include <ricci/runtime/hold.hpp>

#include "support/metered_allocator.hpp"
#include "support/seeds.hpp"
#include "values.hpp"
#include "world.hpp"

namespace ricci::test {
namespace {

/// Uneven blocks, of which many are empty.
mpi::BlockRange random_range(Dice& dice, Index extent, Index part, Index parts) {
  std::vector<Index> bounds = {0, extent};
  while (std::ssize(bounds) <= parts) bounds.push_back(dice.between(0, extent));
  std::ranges::sort(bounds);
  return {bounds[part], bounds[part + 1]};
}

/// Splits a tensor along none, one or two of its labels, which it adds to `text`.
Ranges random_block(Dice& dice, const Values& tensor, const std::vector<Index>& grid,
                    std::string& text) {
  std::string labels = tensor.labels;
  std::erase_if(labels, [&](char label) { return std::ranges::count(tensor.labels, label) > 1; });
  std::ranges::shuffle(labels, dice.engine);
  labels = labels.substr(0, dice.among(std::array{0, 1, 1, 1, 2, 2}));
  text += labels;
  Ranges ranges = tensor.whole();
  const std::array<Index, 2> place = {own_rank() / grid[1], own_rank() % grid[1]};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    mpi::BlockRange& range = ranges[tensor.labels.find(labels[i])];
    range = labels.size() == 1 ? random_range(dice, range.end, own_rank(), rank_count())
                               : random_range(dice, range.end, place[i], grid[i]);
  }
  return ranges;
}

std::vector<Values> random_tensors(Dice& dice, const std::vector<std::string>& terms, DType dtype) {
  std::map<char, Index> extents;
  std::vector<Values> tensors;
  for (const std::string& term : terms) {
    std::vector<Index> shape;
    for (const char label : term) {
      const bool may_broadcast =
          terms.size() == 3 && tensors.size() == 1 && extents.contains(label);
      extents.try_emplace(label, dice.one_in(30) ? 0 : dice.between(1, 7));
      shape.push_back(may_broadcast && dice.one_in(10) ? 1 : extents[label]);
    }
    tensors.push_back(Values::random(dice, term, shape, dtype));
  }
  return tensors;
}

void check_random_case(std::uint64_t seed) {
  static const std::vector<std::vector<std::string>> patterns = {
      {"ij", "jk", "ik"},   {"bij", "kbj", "ibk"}, {"aeb", "ced", "abcd"}, {"ijk", "kjl", "li"},
      {"ij", "ji", ""},     {"i", "j", "ji"},      {"ij", "j", "i"},       {"ij", "ij", "ji"},
      {"iij", "jkl", "ik"}, {"", "ij", "j"},       {"ijk", "kij"},         {"ijk", "j"}};
  Dice dice{std::mt19937_64(seed)};
  const std::vector<std::string> terms = dice.among(patterns);
  const auto dtype = static_cast<DType>(seed % dtype_count);
  const bool is_complex = kind_of(dtype) == Kind::complex;
  std::vector<Values> tensors = random_tensors(dice, terms, dtype);
  Index rows = dice.between(1, rank_count());
  while (rank_count() % rows != 0) --rows;
  const std::vector<Index> grid = {rows, rank_count() / rows};

  // Strides differ from rank to rank.
  Dice own_dice{std::mt19937_64((seed * 8) + own_rank())};
  std::string pattern;
  std::string split;
  std::vector<Stored> blocks;
  Ranges ranges;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const char* const joint = i == 0 ? "" : (i + 1 < terms.size() ? "," : "->");
    pattern += joint + terms[i];
    ranges = random_block(dice, tensors[i], grid, split += joint);
    blocks.emplace_back(tensors[i], ranges, dtype, &own_dice);
  }
  const Values old = tensors.back();
  tensors.pop_back();
  std::vector<Operand> inputs(tensors.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = blocks[i].operand();
    inputs[i].conjugate = is_complex && dice.one_in(2);
    for (Number& x : tensors[i].numbers) x = inputs[i].conjugate ? std::conj(x) : x;
  }

  const Index most = dtype == DType::boolean ? 1 : 3;
  const Number alpha(dice.between(1, most), is_complex ? 1 : 0);
  const Number beta(dice.between(0, most));
  if (beta == 0.0) blocks.back().spoil();
  Options options{.alpha = alpha, .beta = beta};
  if (!dice.one_in(3)) {
    const Index element = size_of(partial_dtype(dtype, Precision::full));
    options.memory_limit = element * ((2 * old.numbers.size()) + dice.between(40, 100));
  }
  SCOPED_TRACE("seed " + std::to_string(seed) + ": " + pattern + " split " + split);
  mpi::einsum_into(MPI_COMM_WORLD, pattern, {split, grid}, blocks.back().output(), inputs, options);
  expect_block(blocks.back().operand(), contracted(tensors, old, alpha, beta), ranges);
}

TEST(Blocks, AgreeWithLoopsForAnySplit) {
  for (const std::uint64_t seed : seeds(150)) check_random_case(seed);
}

/// `ij,jk->ik`, with each tensor in even blocks.
struct Product {
  Product(Index rows, Index depth, Index columns, DType type = DType::float64) : dtype(type) {
    tensors = {Values::random(dice, "ij", {rows, depth}, dtype),
               Values::random(dice, "jk", {depth, columns}, dtype),
               Values::random(dice, "ik", {rows, columns}, dtype)};
  }

  /// Checks the result, and returns the bytes that all ranks have sent.
  Index run(const std::array<std::string, 3>& labels, const Options& options = {},
            const std::vector<Index>& grid = {}) {
    std::vector<Stored> blocks;
    Ranges ranges;
    for (std::size_t i = 0; i < 3; ++i) {
      ranges = tensors[i].whole();
      for (Index axis = 0; axis < std::ssize(labels[i]); ++axis) {
        mpi::BlockRange& range = ranges[tensors[i].labels.find(labels[i][axis])];
        range = labels[i].size() == 1 ? mpi::block_range(MPI_COMM_WORLD, range.end)
                                      : mpi::block_range(MPI_COMM_WORLD, range.end, grid, axis);
      }
      blocks.emplace_back(tensors[i], ranges, dtype);
    }
    const std::string split = labels[0] + ',' + labels[1] + "->" + labels[2];
    SCOPED_TRACE(split);
    wire.bytes_sent = 0;
    mpi::einsum_into(MPI_COMM_WORLD, "ij,jk->ik", {split, grid}, blocks[2].output(),
                     {blocks[0].operand(), blocks[1].operand()}, options);
    expect_block(blocks[2].operand(), contracted({tensors[0], tensors[1]}, tensors[2], 1, 0),
                 ranges);
    return sum_over_ranks(wire.bytes_sent);
  }

  Dice dice;
  DType dtype;
  std::vector<Values> tensors;
};

TEST(Blocks, SendWhatTheFormulaSays) {
  const Index p = rank_count();
  const Index b = 36 * 12 * 8;
  const Index d = 24 * 12 * 8;
  Product product(24, 36, 12);
  for (const Options& options : {Options(), Options{.memory_limit = 4000}}) {
    EXPECT_EQ(product.run({"i", "", "i"}, options), 0);
    EXPECT_EQ(product.run({"i", "j", "i"}, options), (p - 1) * b);
    EXPECT_EQ(product.run({"i", "k", "i"}, options), (p - 1) * b);
    EXPECT_EQ(product.run({"j", "j", "k"}, options), (p - 1) * d);
    EXPECT_EQ(product.run({"i", "", "k"}, options), (p - 1) * d / p);
  }
  EXPECT_EQ(product.run({"j", "k", "i"}), ((p - 1) * b / p) + ((p - 1) * d));
  EXPECT_EQ(Product(24, 36, 12, DType::float16).run({"j", "j", "k"}), (p - 1) * d / 2);
  if (p != 4) return;
  // On a grid of 2 by 2, each operand goes to one more rank.
  Product square(24, 24, 24);
  EXPECT_EQ(square.run({"ij", "jk", "ik"}, {}, {2, 2}), 2 * 24 * 24 * 8);
  // In an outer product, the ranks lack 64 elements of one operand and 48 of the other. Tiles of 8
  // cut the first into 4 pieces on each rank, and the second travels for each.
  Product outer(64, 1, 32);
  EXPECT_EQ(outer.run({"i", "k", "ik"}, {}, {2, 2}), (64 + 48) * 8);
  EXPECT_EQ(outer.run({"i", "k", "ik"}, {.memory_limit = 768}, {2, 2}), (64 + (4 * 48)) * 8);
}

TEST(Blocks, SumHalvesInFloat32) {
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    Product product(3, 600, 4, dtype);
    for (Number& x : product.tensors[0].numbers) x = std::abs(x);
    for (Number& x : product.tensors[1].numbers) x = std::abs(x);
    product.run({"j", "j", "i"});
    product.run({"j", "j", ""});
    product.run({"i", "j", "i"}, {.memory_limit = 4000});
  }
}

TEST(Blocks, MayOverlapTheResult) {
  Product product(9, 9, 9);
  const Ranges rows = {mpi::block_range(MPI_COMM_WORLD, 9), {0, 9}};
  const Stored a(product.tensors[0], rows, DType::float64);
  Stored b(product.tensors[1], rows, DType::float64);
  mpi::einsum_into(MPI_COMM_WORLD, "ij,jk->ik", "i,j->i", b.output(), {a.operand(), b.operand()},
                   {.beta = 2, .memory_limit = 1400});
  Values old = product.tensors[1];
  old.labels = "ik";
  expect_block(b.operand(), contracted({product.tensors[0], product.tensors[1]}, old, 1, 2), rows);
}

TEST(Blocks, GiveANewResultTheRangesOfAnOperand) {
  Product product(11, 5, 7);
  const Ranges rows = {random_range(product.dice, 11, own_rank(), rank_count()), {0, 5}};
  const AnyTensor a(Stored(product.tensors[0], rows, DType::int8).operand());
  const Stored b(product.tensors[1], product.tensors[1].whole(), DType::float32);
  const Values d = contracted({product.tensors[0], product.tensors[1]}, product.tensors[2], 1, 0);
  const AnyTensor by_rows = mpi::einsum(MPI_COMM_WORLD, "ij,jk", "i,->i", {a, b.operand()});
  EXPECT_EQ(by_rows.dtype(), DType::float32);
  expect_block(OnHost(by_rows).operand(), d, {rows[0], {0, 7}});
  const AnyTensor by_columns = mpi::einsum(MPI_COMM_WORLD, "ij,jk", "i,->k", {a, b.operand()});
  expect_block(OnHost(by_columns).operand(), d, {{0, 11}, mpi::block_range(MPI_COMM_WORLD, 7)});
}

TEST(Blocks, LeaveNoRankWithAWholeTensor) {
  constexpr Index side = 1536;
  const Index own = mpi::block_range(MPI_COMM_WORLD, side).size();
  std::vector<float> from(own * side);
  std::vector<float> to(own * side);
  const Index first = mpi::block_range(MPI_COMM_WORLD, side).begin;
  for (Index at = 0; at < own * side; ++at) from[at] = static_cast<float>((first * side) + at);
  const Layout layout = contiguous_layout(DType::float32, std::array{own, side});
  for (const std::size_t limit : {unlimited, std::size_t{500'000}}) {
    MeteredAllocator meter;
    mpi::einsum_into(MPI_COMM_WORLD, "ij->ji", "i->j", {to.data(), layout}, {{from.data(), layout}},
                     {.memory_limit = limit, .context = {.allocator = &meter}});
    EXPECT_LT(meter.peak, std::min(limit, from.size() * sizeof(float)));
    EXPECT_EQ(to[(5 * side) + side - 3], static_cast<float>(((side - 3) * side) + first + 5));
  }
}

TEST(Huge, BlocksPassTwoToThe31) {
  // Rank 0 has `a[i, j] = x[i + j]`, and the last rank `b[i, j] = y[j]`: both take little memory.
  constexpr Index rows = 32'771;
  constexpr Index columns = 65'539;
  Dice dice;
  std::vector<std::int8_t> x(rows + columns);
  std::vector<std::int8_t> y(columns);
  for (std::int8_t& value : x) value = static_cast<std::int8_t>(dice.between(-9, 9));
  for (std::int8_t& value : y) value = static_cast<std::int8_t>(dice.between(-9, 9));
  std::vector<Index> before = {0};
  for (const std::int8_t value : x) before.push_back(before.back() + value);
  Index expected = 0;
  for (Index j = 0; j < columns; ++j) expected += y[j] * (before[j + rows] - before[j]);

  const bool is_last = own_rank() == rank_count() - 1;
  const Operand a{x.data(), {DType::int8, {own_rank() == 0 ? rows : 0, columns}, {1, 1}}};
  const Operand b{y.data(), {DType::int8, {is_last ? rows : 0, columns}, {0, 1}}};
  std::int32_t sum = 0;
  wire.bytes_sent = 0;
  mpi::einsum_into(MPI_COMM_WORLD, "ij,ij->", "i,i->", {&sum, {DType::int32, {}, {}}}, {a, b});
  EXPECT_EQ(sum, expected);
  EXPECT_GE(sum_over_ranks(wire.bytes_sent), rows * columns);
}

}  // namespace
}  // namespace ricci::test
