#include <cstring>

#include <ricci/io/npy.hpp>
#include <ricci/io/npy_call.hpp>

#include "device/resources.hpp"
#include "support/folder.hpp"
#include "support/impatient.hpp"
#include "support/refusal.hpp"
#include "trip.hpp"

namespace ricci::test {
namespace {

/// Its files take 1.9 MB.
class NpyCall : public testing::Test {
 protected:
  NpyCall() {
    call.c = allocate(call.output.layout);
    call.options.alpha = 2;
    call.options.beta = -1;
    Random random(1);
    fill(call, Numbers::whole, random);
    save_npy(files.inputs[0], call.inputs[0].operand());
    save_npy(files.inputs[1], call.inputs[1].operand());
    save_npy(*files.c, call.c->operand());
  }

  testing::AssertionResult is_computed() const {
    compute_npy("ij,jk->ik", files, call.options);
    const NpyReader result(files.output);
    std::memcpy(call.output.data, result.operand().data, count_of(call.output.layout.extents) * 8);
    return Oracle(call).accepts(call.output);
  }

  Folder folder;
  Case call = product_case(9001, 11, 8, 200'000, DType::float64);
  NpyFiles files{{folder / "a.npy", folder / "b.npy"}, folder / "d.npy", folder / "c.npy"};
};

TEST_F(NpyCall, InTilesAndWhole) {
  EXPECT_TRUE(is_computed());
  call.options.memory_limit = unlimited;
  files.output = *files.c;
  EXPECT_TRUE(is_computed());
}

TEST_F(NpyCall, OnAGpu) {
  const Gpus gpus;
  call.options.device = Device::cuda();
  EXPECT_TRUE(is_computed());
  if (gpus.simulated() == nullptr) return;
  EXPECT_GT(gpus.simulated()->count(Act::step), 5);
  EXPECT_LE(gpus.simulated()->peak_bytes(), call.options.memory_limit);
}

TEST_F(NpyCall, ARefusalNamesTheGpuThatIsFull) {
  const Simulation simulation(100'000, 2);
  const device::Memory taken(simulation[1], 99'900, nullptr, "the test");
  call.options.device = Device::cuda();
  call.options.extra_devices = {Device::cuda(1)};
  EXPECT_THAT(refusal_of([&] { compute_npy("ij,jk->ik", files, call.options); }),
              testing::EndsWith("free on cuda:1"));
}

TEST_F(NpyCall, AFailureLeavesTheOldFile) {
  Impatient stopper;
  folder.write("d.npy", "old");
  Options options = call.options;
  options.context.monitor = &stopper;
  EXPECT_THROW(compute_npy("ij,jk->ik", files, options), Interrupted);
  EXPECT_THROW(compute_npy("ij,jk->ik", files, {.memory_limit = 100}), Error);
  EXPECT_THROW(compute_npy("ij,jk->ik", {files.inputs, files.output}, {.beta = 1}), Error);
  EXPECT_EQ(folder.read("d.npy"), "old");
  EXPECT_EQ(folder.names().size(), 4);
}

}  // namespace
}  // namespace ricci::test
