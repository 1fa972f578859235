#pragma once

#include <gtest/gtest.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <ricci/ricci.hpp>

#include "simulated_device.hpp"
#include "support/impatient.hpp"
#include "support/refusal.hpp"

namespace ricci::test {

inline constexpr Device host = Device::cpu();
inline constexpr Device gpu = Device::cuda();
inline constexpr Device second_gpu = Device::cuda(1);

using Devices = std::vector<Device>;
using Values = std::vector<double>;

/// A row-major matrix in the caller's own memory, of small whole numbers whose sums are exact.
struct Matrix {
  /// Random, and another for each call.
  Matrix(Index row_count, Index column_count);

  operator Operand() const;
  operator Output() &;
  std::size_t bytes() const { return values.size() * sizeof(double); }

  Index rows;
  Index columns;
  Values values;
};

/// `alpha * a * b + beta * c` by a plain loop.
Matrix product(const Matrix& a, const Matrix& b, double alpha = 1, double beta = 0,
               const Matrix* c = nullptr);

Values values_of(const AnyTensor& tensor);

/// The plan of a matrix product into a row-major output.
Plan matmul(const Operand& a, const Operand& b, const Options& options = {});

/// Whether a function throws an `Error` that says this.
testing::AssertionResult refuses(const std::string& words, const std::function<void()>& function);

/// Holds threads back until it is opened, and says when they have come.
class Gate {
 public:
  void pass();
  void open();
  void await_arrivals(int count = 1);
  /// A task that passes it, and then does nothing to what it declares.
  Task task(const Work& work = {});

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int arrivals_ = 0;
  bool open_ = false;
};

/// Long enough for a task that could start to have done so, nearly always. No test fails because it
/// is too short.
inline constexpr double a_moment = 0.02;

/// Gives the host four threads for tasks, whatever its cores, and leaves no task or memory behind.
class Tasks : public testing::Test {
 public:
  Tasks();
  ~Tasks() override;

 protected:
  void simulate(std::size_t bytes_each, int count = 1);
  SimulatedDevice& simulated(int index = 0) const { return (*simulation_)[index]; }

 private:
  std::optional<Simulation> simulation_;
  int simulated_count_ = 0;
};

/// On the first real GPU if RICCI_TEST_DEVICE is `cuda`, and else on a simulated one with delays.
class AnyGpu : public Tasks {
 protected:
  void SetUp() override;
};

/// On simulated GPUs that each test makes.
using Simulated = Tasks;

}  // namespace ricci::test
