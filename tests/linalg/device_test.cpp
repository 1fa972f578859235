// What only a GPU does: where calls run and results live, streams, groups, and the second method.

#include <array>
#include <cmath>
#include <future>
#include <limits>

#include <ricci/runtime/devices.hpp>

#include "device/registry.hpp"
#include "device/resources.hpp"
#include "samples.hpp"
#include "simulated_dense_library.hpp"
#include "support/impatient.hpp"

namespace ricci::samples {
namespace {

using device::SvdMethod;
using test::on_cpu;

constexpr std::string_view each_in_two = "n a b -> n a k, n k b";
constexpr std::string_view each_joined = "n a k, n k b -> n a b";
constexpr Device gpu = Device::cuda();

bool is_emulated() { return test::target() == test::Target::emulated; }

test::SimulatedDevice& simulated_device() {
  return dynamic_cast<test::SimulatedDevice&>(device::driver_of(gpu));
}

test::SimulatedDenseLibrary& simulated_library() {
  static test::SimulatedDenseLibrary library(simulated_device());
  return library;
}

/// Gives the emulated target a library that no earlier test has tampered with.
class LibraryInstaller final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    if (is_emulated()) simulated_library().verdict = nullptr;
  }
};

[[maybe_unused]] const bool is_installed = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new LibraryInstaller);
  return true;
}();

const detail::Lapack& no_lapack() { throw Error("LAPACK was asked for"); }

TEST_IF(on_cpu(), Devices, AGpuThatIsAbsentIsRefused) {
  const AnyTensor x = random_tensor(DType::float64, {2, 3, 3});
  EXPECT_THAT(refusal_of([&] { svd({.device = Device::cuda(99)}, each_in_two, x); }),
              testing::StartsWith("svd: device cuda:99 is not available"));
}

TEST_IF(!on_cpu(), Devices, FactorsStayWhereTheOperandLives) {
  const AnyTensor x = random_tensor(DType::float64, {2, 9, 6});
  const AnyTensor near(x, Device::cpu());
  const auto results = [](const Operand& operand, std::optional<Device> device,
                          const detail::LapackSource& lapack) {
    const Svd by_values = erased::svd({.device = device}, each_in_two, operand, {}, lapack);
    const auto [q, r] = erased::qr({.device = device}, each_in_two, operand, {}, lapack);
    const AnyTensor nearest =
        erased::orthogonalize({.device = device}, "n a b -> n a, n b", operand, {}, lapack);
    // The singular vectors have no fixed signs, so they come last.
    return std::vector{by_values.s, q, r, nearest, by_values.u, by_values.vh};
  };
  const std::vector<AnyTensor> wanted = results(near, {}, detail::system_lapack);
  const auto check = [&](const std::vector<AnyTensor>& got, Device home) {
    for (const AnyTensor& factor : got) {
      EXPECT_EQ(factor.device(), home);
      EXPECT_EQ(factor.copies(), std::vector{home});
    }
    for (std::size_t i = 0; i < 4; ++i) EXPECT_LT(distance(got[i], wanted[i]), 1e-13) << i;
  };
  check(results(x, {}, no_lapack), gpu);
  check(results(near.with(Copies::temporary), gpu, no_lapack), Device::cpu());
  const auto elements = near.read<double>();
  check(results({elements.data(), Operand(x).layout}, gpu, no_lapack), Device::cpu());
  check(results(x, Device::cpu(), detail::system_lapack), Device::cpu());
}

// The operand arrives in the caller's stream, which the default stream does not wait for.
TEST_IF(!on_cpu(), Devices, ManyThreadsUseBorrowedMemoryInTheirOwnStreams) {
  device::Driver& driver = device::driver_of(gpu);
  if (is_emulated()) simulated_device().delay(test::Act::copy_in, std::chrono::milliseconds(3));
  const auto call = [&](Index side) {
    const AnyTensor x = random_tensor(DType::float64, {2, side, side + 1});
    const device::OwnStream stream(driver);
    const auto elements = x.read<double>();
    const std::size_t bytes = x.size() * sizeof(double);
    const device::Memory memory(driver, bytes, stream.get(), "the test");
    driver.copy(memory.data(), reinterpret_cast<const std::byte*>(elements.data()), bytes,
                stream.get());
    const Operand borrowed = test::targeted(Operand{memory.data(), Operand(x).layout});
    const Context context{.stream = stream.get()};
    const Svd got =
        erased::svd({.absorb = Absorb::both, .context = context}, each_in_two, borrowed);
    EXPECT_LT(distance(product(each_joined, {got.u, got.vh}), x), 1e-11);
    const auto [q, r] = erased::qr({.context = context}, each_in_two, borrowed);
    EXPECT_EQ(q.device(), gpu);
    EXPECT_LT(distance(product(each_joined, {q, r}), x), 1e-11);
  };
  std::vector<std::future<void>> calls(6);
  for (Index i = 0; i < std::ssize(calls); ++i) {
    calls[i] = std::async(std::launch::async, call, 4 + (13 * i));
  }
  for (std::future<void>& done : calls) done.get();
  if (is_emulated()) simulated_device().delay(test::Act::copy_in, {});
}

TEST_IF(!on_cpu(), Devices, BatchesOfSeveralGroupsRepeatTheirBitsAndHearTheMonitor) {
  test::Impatient stopper;
  const Context watched{.monitor = &stopper};
  for (const Shape& shape : {Shape{33'000, 2, 1}, Shape{50, 33, 3}, Shape{8, 64, 64}}) {
    const AnyTensor x = random_tensor(DType::float64, shape);
    const Svd got = svd({.absorb = Absorb::left}, each_in_two, x);
    EXPECT_LT(distance(product(each_joined, {got.u, got.vh}), x), 1e-10);
    EXPECT_EQ(distance(svd({.absorb = Absorb::left}, each_in_two, x).u, got.u), 0);
    EXPECT_THROW(svd({.context = watched}, each_in_two, x), Interrupted);
  }
  const AnyTensor x = random_tensor(DType::complex128, {110, 3, 4});
  const auto [q, r] = qr(each_in_two, x);
  EXPECT_LT(distance(product(each_joined, {q, r}), x), 1e-12);
  EXPECT_EQ(distance(qr(each_in_two, x).left, q), 0);
  EXPECT_THROW(qr({.context = watched}, each_in_two, x), Interrupted);
}

TEST_IF(is_emulated(), Devices, QrIterationTakesOverFromAnIntactCopy) {
  constexpr double unconverged = std::numeric_limits<double>::infinity();
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  struct Mishap {
    double reported;
    /// U, the values or V gets this error, in its first or last vector or value.
    int factor = 0;
    double error = 0;
    bool last = false;
  };
  for (const Shape& shape : {Shape{3, 7, 5}, Shape{3, 64, 66}}) {
    const Index columns = std::min(shape[1], shape[2]);
    const Index rows = std::max(shape[1], shape[2]);
    // The last singular value is 0, so the product hides errors in its vectors.
    const AnyTensor x =
        placed(product(each_joined, {random_tensor(DType::float64, {3, shape[1], columns - 1}),
                                     random_tensor(DType::float64, {3, columns - 1, shape[2]})}));
    for (const Mishap& mishap : {Mishap{unconverged}, Mishap{1e-12}, Mishap{0, 0, 1e-5, true},
                                 Mishap{0, 1, 1e-8}, Mishap{0, 2, 1e-5, true}, Mishap{0, 0, nan},
                                 Mishap{0, 1, nan, true}, Mishap{0, 2, nan}}) {
      std::vector<SvdMethod> methods;
      simulated_library().verdict = [&](SvdMethod method, const auto& factors) {
        methods.push_back(method);
        if (methods.size() != 2) return 0.0;
        const Index length = std::array<Index, 3>{rows, 1, columns}[mishap.factor];
        reinterpret_cast<double*>(
            factors[mishap.factor])[mishap.last ? (columns - 1) * length : 0] += mishap.error;
        return mishap.reported;
      };
      const Svd got = svd({.absorb = Absorb::left}, each_in_two, x);
      EXPECT_LT(distance(product(each_joined, {got.u, got.vh}), x), 1e-9);
      const SvdMethod fast =
          rows <= device::most_jacobi_rows ? SvdMethod::jacobi : SvdMethod::polar;
      std::vector wanted(3, fast);
      // Jacobi's values are computed anew.
      if (fast == SvdMethod::polar || mishap.factor != 1) wanted.push_back(SvdMethod::qr_iteration);
      EXPECT_EQ(methods, wanted);
    }
    int calls = 0;
    simulated_library().verdict = [&](SvdMethod /*method*/, const auto& /*factors*/) {
      return ++calls > 2 ? unconverged : 0;
    };
    EXPECT_THAT(refusal_of([&] { svd(each_in_two, x); }),
                testing::EndsWith("QR iteration did not converge in matrix 2 of the batch"));
  }
}

TEST_IF(is_emulated(), Devices, SmallErrorsInEveryElementAreNoticed) {
  constexpr Index rows = 70;
  constexpr Index columns = 64;
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  const AnyTensor x = random_tensor(DType::complex128, {1, rows, columns});
  simulated_library().verdict = [](SvdMethod method, const auto& factors) {
    if (method != SvdMethod::polar) return 0.0;
    // Each vector gains a little of all, so each overlap is off by 60 roundings.
    auto* const u = reinterpret_cast<Complex*>(factors[0]);
    for (Index r = 0; r < rows; ++r) {
      Complex sum = 0;
      for (Index c = 0; c < columns; ++c) sum += u[(c * rows) + r];
      for (Index c = 0; c < columns; ++c) u[(c * rows) + r] += 30 * epsilon * sum;
    }
    return 0.0;
  };
  const AnyTensor u = svd(each_in_two, x).u;
  EXPECT_LT(distance_to_identity(product("n a j, n a k -> n j k", {conjugated(u), u})),
            16 * std::sqrt(columns * (rows + 8.0)) * epsilon);
}

TEST_IF(is_emulated(), Devices, JacobisVectorsArePolished) {
  const AnyTensor x = random_tensor(DType::complex128, {2, 6, 4});
  simulated_library().verdict = [](SvdMethod method, const auto& factors) {
    EXPECT_EQ(method, SvdMethod::jacobi);
    // Vectors that have grown, as they do under many rotations.
    for (Complex& element : std::span(reinterpret_cast<Complex*>(factors[0]), 6))
      element *= 1 + 1e-10;
    for (Complex& element : std::span(reinterpret_cast<Complex*>(factors[2]), 8))
      element *= 1 + 1e-10;
    return 0.0;
  };
  const auto [u, s, vh, info] = svd(each_in_two, x);
  EXPECT_LT(distance(product("n a k, n k, n k b -> n a b", {u, s, vh}), x), 1e-13);
  EXPECT_LT(distance_to_identity(product("n a j, n a k -> n j k", {conjugated(u), u})), 1e-14);
}

TEST_IF(is_emulated(), Devices, EachFailureInTurnIsReportedAndLeaksNothing) {
  const AnyTensor x = random_tensor(DType::float32, {2, 5, 3});
  const AnyTensor near(x, Device::cpu());
  test::SimulatedDevice& device = simulated_device();
  const auto both = [&] {
    const Svd got = svd({.absorb = Absorb::both}, each_in_two, x);
    EXPECT_LT(distance(product(each_joined, {got.u, got.vh}), near), 1e-4);
    const auto [q, r] = qr(each_in_two, x);
    EXPECT_LT(distance(product(each_joined, {q, r}), near), 1e-4);
  };
  both();
  const std::size_t used = device.used_bytes();
  for (const test::Act act : {test::Act::allocation, test::Act::copy_in, test::Act::copy_out}) {
    const std::int64_t before = device.count(act);
    both();
    const auto acts = static_cast<int>(device.count(act) - before);
    ASSERT_GT(acts, 2);
    for (int after = 0; after < acts; ++after) {
      device.fail(act, after);
      const bool refused = refusal_of(both) != test::not_refused;
      // Some allocations are tried again.
      EXPECT_TRUE(refused || act == test::Act::allocation)
          << static_cast<int>(act) << ", " << after;
      device.drain();
      EXPECT_EQ(device.used_bytes(), used);
    }
  }
}

}  // namespace
}  // namespace ricci::samples
