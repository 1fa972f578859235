// The host runs out of memory during work on a GPU.

#include <ricci/ricci.hpp>

#include "device/resources.hpp"
#include "spared_gpu.hpp"
#include "sweep.hpp"
#include "task_scope.hpp"

namespace ricci::test {
namespace {

class GpuShortage : public testing::Test {
 protected:
  static constexpr Device gpu = Device::cuda();

  /// Planning has tests of its own, and would take most of the failures.
  Plan spared_plan(Options options) const {
    const Respite respite;
    options.device = gpu;
    return plan_for("ij,jk->ik", {a, b}, options);
  }

  const Array a{{11, 9}};
  const Array b{{9, 13}};
  const Array product = einsum_by_loops("ij,jk->ik", {a, b});
};

TEST_F(GpuShortage, HandlesAndTasks) {
  EXPECT_TRUE(survives_shortages(product.values, [&] {
    const SparedGpu simulation(1 << 20);
    const Plan multiply = spared_plan({});
    const AnyTensor left =
        AnyTensor::wrap(const_cast<double*>(a.values.data()), DType::float64, a.layout.extents);
    AnyTensor sum(uninitialized, DType::float64, product.layout.extents);
    const TaskScope scope;
    submit_placement(left, gpu);
    submit(multiply, sum.with(Copies::temporary), {left, b}, {.alpha = 2});
    multiply.with_factors(-1, 1).run(sum, {left, b});
    const HostAccess<const double> guard = sum.read<double>();
    return Values(guard.begin(), guard.end());
  }));
}

TEST_F(GpuShortage, ConstantsInAStream) {
  EXPECT_TRUE(survives_shortages(product.values, [&] {
    const SparedGpu simulation(1 << 20);
    const device::OwnStream stream(device::driver_of(gpu));
    const Plan multiply = spared_plan({.constants = {0}, .context = {.stream = stream.get()}});
    AnyTensor right(uninitialized, DType::float64, b.layout.extents);
    std::ranges::copy(b.values, right.write<double>().begin());
    AnyTensor result(uninitialized, DType::float64, product.layout.extents, nullptr, gpu);
    multiply.run(result, {right});
    return values_of(result);
  }));
}

TEST_F(GpuShortage, TilesThatAddToTheirOutput) {
  // Such a call waits for memory and tries again, which it must not do once a tile has come back.
  const Array c(product.layout.extents);
  const auto call = [&] {
    const SparedGpu simulation(2600);
    Array out = c;
    spared_plan({.beta = 2}).run(out, {a, b});
    return out.values;
  };
  const Values expected = loop_nest({"ij", "jk", "ik"}, {a, b}, c, 1, 2);
  EXPECT_TRUE(survives_shortages(expected, call, {.slowness = 4}));
}

}  // namespace
}  // namespace ricci::test
