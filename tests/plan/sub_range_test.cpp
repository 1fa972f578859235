#include "plan/sub_range.hpp"

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <random>

#include "core/memory.hpp"
#include "cpu/backend.hpp"

namespace ricci {
namespace {

std::byte* bytes_of(std::vector<double>& values) {
  return reinterpret_cast<std::byte*>(values.data());
}

TEST(SubRange, BoxesThatTileTheLabelsGiveTheWholeStep) {
  constexpr Index m = 5;
  constexpr Index n = 7;
  constexpr Index k = 11;
  std::mt19937 random(1);
  const auto whole_numbers = [&](Index count) {
    std::vector<double> values(count);
    for (double& value : values) value = static_cast<double>(random() % 19) - 9;
    return values;
  };
  std::vector<double> a = whole_numbers(m * k);
  std::vector<double> b = whole_numbers(k * n);
  std::vector<double> c = whole_numbers(n * m);
  std::vector<double> d(m * n, std::numeric_limits<double>::quiet_NaN());

  // D(i,j) = 2 A(i,p) B(p,j) + 3 C(j,i), with the rows of B running backwards.
  const auto access = [](Index i, Index j, Index p) {
    return Access{DType::float64, false, {8 * i, 8 * j, 8 * p}};
  };
  const Step whole{.kind = StepKind::contract,
                   .extents = {m, n, k},
                   .summed = {false, false, true},
                   .inputs = {access(k, 0, 1), access(0, 1, -n)},
                   .output = access(n, 1, 0),
                   .addend = access(1, m, 0)};
  const auto backend = cpu::make_backend({}, 1);
  const auto run = [&](const std::array<Range, 3>& box) {
    const SubStep part = sub_range(whole, box);
    EXPECT_EQ(part.accumulates, box[2].begin > 0);
    const auto prepared = backend->prepare(part.step, mebibyte);
    std::vector<std::byte> scratch(prepared->scratch_bytes() + Allocator::alignment);
    const std::array<const std::byte*, 2> inputs{
        bytes_of(a) + part.input_offsets[0],
        bytes_of(b) + (8 * n * (k - 1)) + part.input_offsets[1]};
    Progress progress(nullptr);
    prepared->run({.inputs = inputs,
                   .output = bytes_of(d) + part.output_offset,
                   .addend = part.accumulates ? nullptr : bytes_of(c) + part.addend_offset,
                   .alpha = 2,
                   .beta = part.accumulates ? 1 : 3,
                   .scratch = align_up(scratch.data(), Allocator::alignment)},
                  {}, progress);
  };
  for (const Range sum : {Range{0, 4}, Range{5, k}, Range{4, 5}}) {
    for (const Range rows : {Range{2, m}, Range{0, 2}}) {
      for (const Range columns : {Range{0, 6}, Range{6, n}}) run({rows, columns, sum});
    }
  }

  for (Index i = 0; i < m; ++i) {
    for (Index j = 0; j < n; ++j) {
      double expected = 3 * c[(j * m) + i];
      for (Index p = 0; p < k; ++p) expected += 2 * a[(i * k) + p] * b[((k - 1 - p) * n) + j];
      EXPECT_EQ(d[(i * n) + j], expected) << i << ", " << j;
    }
  }
}

}  // namespace
}  // namespace ricci
