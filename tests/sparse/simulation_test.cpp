// What only a simulated device can show: the order of streams, and a lack of memory.

#include <chrono>
#include <thread>

#include "gpu_samples.hpp"

namespace ricci::test {
namespace {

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
