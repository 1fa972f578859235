#include "core/layout.hpp"

#include <gmock/gmock.h>

#include <limits>

#include <ricci/core/error.hpp>

namespace ricci {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Layout, ContiguousIsRowMajor) {
  EXPECT_THAT(contiguous_layout(DType::float32, AxisValues{2, 3, 5}).byte_strides,
              ElementsAre(60, 20, 4));
  EXPECT_EQ(contiguous_bytes(DType::float32, AxisValues{2, 3, 5}), 120);
  EXPECT_EQ(contiguous_bytes(DType::complex128, {}), 16);
  EXPECT_EQ(contiguous_bytes(DType::int8, AxisValues{4, 0, 3}), 0);
}

TEST(Layout, RefusesNegativeExtentsAndOverflow) {
  constexpr Index huge = Index{1} << 40;
  EXPECT_THAT([] { contiguous_layout(DType::int8, AxisValues{0, -1}); },
              ThrowsMessage<Error>(HasSubstr("(0, -1) has a negative extent")));
  for (const AxisValues& extents : {AxisValues{huge, huge}, AxisValues{0, huge, huge},
                                    AxisValues{huge, huge, 0}, AxisValues{Index{1} << 60}}) {
    EXPECT_THAT([&] { contiguous_layout(DType::float64, extents); },
                ThrowsMessage<Error>(HasSubstr("overflows")));
  }
}

TEST(Layout, ByteRangeFollowsNegativeStrides) {
  const ByteRange range = byte_range({DType::float64, {3, 4}, {-64, 16}}).value();
  EXPECT_EQ(range.begin, -128);
  EXPECT_EQ(range.end, 56);
}

TEST(Layout, ByteRangeRefusesOnlyStridesThatAddressSomething) {
  constexpr Index lowest = std::numeric_limits<Index>::min();
  EXPECT_FALSE(byte_range({DType::int8, {2}, {lowest}}));
  EXPECT_FALSE(byte_range({DType::int8, {2, 2}, {max_span / 2, -max_span / 2}}));
  EXPECT_TRUE(byte_range({DType::int8, {1}, {lowest}}));
  EXPECT_TRUE(byte_range({DType::int8, {2, 0}, {lowest, 1}}).value().empty());
}

TEST(Layout, CompactKeepsTheOrderOfAxes) {
  EXPECT_THAT(compact_layout({DType::float32, {2, 3, 5}, {8, -1000, 100}}).byte_strides,
              ElementsAre(4, 40, 8));
}

}  // namespace
}  // namespace ricci
