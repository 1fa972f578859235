// What the model makes of typical shapes, and sums that are long enough to show their rounding.

#include <ricci/core/error.hpp>

#include "trip.hpp"

namespace ricci::test {
namespace {

constexpr std::size_t kib = 1024;

TEST(TileShapes, ASmallOperandStaysWhileALargeOneStreamsBy) {
  const Gpus gpus;
  const Case call = product_case(6001, 24, 16, 96 * kib);
  Trip trip;
  ASSERT_TRUE(tiles_right(call, trip));
  EXPECT_GT(trip.tiles(), 8);
  EXPECT_EQ(trip.efforts[0].bytes_in, bytes_in(call.inputs[0]) + bytes_in(call.inputs[1]));
  EXPECT_EQ(trip.efforts[0].bytes_out, bytes_in(call.output));
  EXPECT_EQ(trip.efforts[0].flops, 2.0 * 6001 * 24 * 16);
  EXPECT_GT(trip.efforts[0].compute_seconds, 0);
  EXPECT_GT(trip.efforts[0].in_seconds, 0);
  EXPECT_GT(trip.efforts[0].out_seconds, 0);
}

TEST(TileShapes, TheOutputOfASquareProductLeavesOnce) {
  const Gpus gpus;
  const Case call = product_case(200, 210, 190, 120 * kib);
  Trip trip;
  ASSERT_TRUE(tiles_right(call, trip));
  EXPECT_EQ(trip.efforts[0].bytes_out, bytes_in(call.output));
  EXPECT_LE(trip.efforts[0].bytes_in, 8 * bytes_in(call.inputs[0])) << trip.explanation;
}

TEST(TileShapes, OnlyTheDiagonalTravels) {
  const Gpus gpus;
  Case call = plain_case(problem_of({"ii"}, "i", {{'i', 300}}), DType::float64);
  call.options.memory_limit = 64 * kib;
  Trip trip;
  ASSERT_TRUE(tiles_right(call, trip));
  EXPECT_EQ(trip.efforts[0].bytes_in, 300 * 8);
}

TEST(TileShapes, AnOperandThatIsGivenTwiceTravelsOnce) {
  const Gpus gpus;
  Case call = product_case(31, 31, 31, unlimited, DType::complex64);
  call.inputs[1] = call.inputs[0];
  call.inputs[1].layout = strided(DType::complex64, {31, 31}, {1, 31});
  call.inputs[1].conjugate = true;
  Trip trip;
  ASSERT_TRUE(tiles_right(call, trip));
  EXPECT_EQ(trip.efforts[0].bytes_in, bytes_in(call.inputs[0]));
}

TEST(TileShapes, AChainOfLargeMatricesIsTiledStepByStep) {
  const Gpus gpus;
  Case call = plain_case(problem_of({"ij", "jk", "k"}, "i", {{'i', 110}, {'j', 130}, {'k', 120}}),
                         DType::float64);
  call.options.memory_limit = 24 * kib;
  Trip trip;
  ASSERT_TRUE(tiles_right(call, trip));
  EXPECT_EQ(trip.efforts[0].flops, 2.0 * (110 + 120) * 130) << trip.explanation;
  EXPECT_LE(trip.efforts[0].bytes_in, bytes_in(call) / 10 * 11) << trip.explanation;
}

/// Of `count` equal terms.
double long_sum(DType dtype, double term, Index count, std::size_t limit, Index& tiles) {
  Case call = plain_case(problem_of({"i"}, "", {{'i', count}}), dtype);
  write(call.inputs[0], std::vector(count, value_of(term)));
  call.options.memory_limit = limit;
  Trip trip;
  run_in_tiles(call, trip);
  tiles = trip.tiles();
  return read(call.output)[0].number.real();
}

TEST(TileShapes, HalvesAddUpInSinglePrecision) {
  const Gpus gpus;
  Index tiles = 0;
  // In bfloat16 the sum would stall after 256 tiles.
  EXPECT_EQ(long_sum(DType::bfloat16, 1, 1 << 20, 8 * kib, tiles), 1 << 20);
  EXPECT_GT(tiles, 512);
}

TEST(TileShapes, ASumOfManyTilesDoesNotDrift) {
  const Gpus gpus;
  Index tiles = 0;
  const Index count = 1 << 20;
  const double exact = static_cast<double>(0.1F) * count;
  EXPECT_NEAR(long_sum(DType::float32, 0.1F, count, 4 * kib, tiles), exact, exact * 5e-6);
  EXPECT_GT(tiles, 2048);
}

TEST(TileShapes, TheSameCallAndLimitGiveTheSameBits) {
  std::vector<std::byte> first;
  for (const std::size_t memory : {300 * kib, 3000 * kib}) {
    const Gpus gpus(2, memory);
    Case call = plain_case(problem_of({"ij", "jk"}, "ik", {{'i', 70}, {'j', 900}, {'k', 80}}),
                           DType::float32, Numbers::fractions);
    call.options.memory_limit = 40 * kib;
    if (SimulatedDevice* const second = gpus.simulated(1)) {
      call.options.extra_devices = {Device::cuda(1)};
      second->delay(Act::step, std::chrono::microseconds(first.empty() ? 0 : 300));
    }
    Trip trip;
    ASSERT_TRUE(tiles_right(call, trip));
    if (first.empty()) first = read_bytes(call.output);
    EXPECT_EQ(read_bytes(call.output), first);
  }
}

TEST_IF(on_cpu(), TileShapes, GpusShareASumWhoseOutputIsOneNumber) {
  const Gpus gpus(2);
  Case call = plain_case(problem_of({"i", "i"}, "", {{'i', 100'003}}), DType::float64);
  call.options.memory_limit = 64 * kib;
  call.options.extra_devices = {Device::cuda(1)};
  call.options.alpha = 2;
  Trip trip;
  ASSERT_TRUE(tiles_right(call, trip));
  EXPECT_GT(gpus.simulated(1)->count(Act::step), 5) << trip.explanation;
}

TEST_IF(on_cpu(), TileShapes, WithoutALimitTheFreeMemoryDecides) {
  const Gpus gpus(1, 256 * kib);
  device::Driver& gpu = *gpus.simulated();
  const Case call = product_case(120, 130, 110, unlimited);
  Trip trip;
  ASSERT_TRUE(tiles_right(call, trip));
  EXPECT_EQ(trip.tiles(), 1);

  std::byte* const taken = gpu.allocate(200 * kib, nullptr);
  EXPECT_TRUE(tiles_right(call, trip));
  EXPECT_GT(trip.tiles(), 1);
  gpu.deallocate(taken, nullptr);
}

TEST(TileShapes, ALimitBelowAnyTileIsRefused) {
  const Gpus gpus;
  Case call = plain_case(problem_of({"ij"}, "ij", {{'i', 30}, {'j', 40}}), DType::float64);
  call.options.memory_limit = 600;
  const Contents before(call.output);
  Trip trip;
  EXPECT_THROW(run_in_tiles(call, trip), Error);
  EXPECT_TRUE(before.still_there());
}

}  // namespace
}  // namespace ricci::test
