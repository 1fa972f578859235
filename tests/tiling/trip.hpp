#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/tiling/tiler.hpp"
#include "simulated_device.hpp"
#include "verify.hpp"

namespace ricci::test {

/// The GPUs of a test: simulated ones, or else the one that RICCI_TEST_DEVICE names.
class Gpus {
 public:
  explicit Gpus(int count = 1, std::size_t bytes_each = std::size_t{1} << 30U) {
    if (on_cpu()) simulation_.emplace(bytes_each, count);
    count_ = simulation_ ? count : 1;
  }

  int count() const { return count_; }
  /// Null for a GPU that is not the test's own.
  SimulatedDevice* simulated(int index = 0) const {
    return simulation_ ? &(*simulation_)[index] : nullptr;
  }

 private:
  std::optional<Simulation> simulation_;
  int count_;
};

/// How a case is taken through the tiler.
struct Trip {
  /// Says where the pages of each array are. Without it, on the host.
  std::function<Device(const Array&)> place = {};
  /// Run one after the other, the later ones adding to the output. Without any, all slices.
  std::vector<Range> slices = {};

  // What it found.

  std::vector<tiling::Effort> efforts = {};
  std::string explanation = {};

  Index tiles() const;
};

Formula formula_of(const Case& call, const std::string& pattern);
std::shared_ptr<const detail::SharedPlan> shared_plan_of(const Case& call);

/// Runs a case on `Options::device`, or else on the first GPU.
void run_in_tiles(const Case& call, Trip& trip);

/// The output must satisfy the oracle after `run`, and no byte around its elements may change.
testing::AssertionResult is_right_after(const Case& call, const std::function<void()>& run);
testing::AssertionResult tiles_right(const Case& call, Trip& trip);

/// Of its elements.
std::size_t bytes_in(const Array& array);
/// Of the inputs, C and the output.
std::size_t bytes_in(const Case& call);

/// A row-major `ij,jk->ik` with whole numbers.
Case product_case(Index rows, Index terms, Index columns, std::size_t limit,
                  DType dtype = DType::float32);

}  // namespace ricci::test
