#pragma once

// Sparse matrices on a GPU: the simulated one, or the real one if RICCI_TEST_DEVICE is cuda.

#include <functional>
#include <memory>

#include "device/registry.hpp"
#include "device/resources.hpp"
#include "model.hpp"
#include "test_gpu.hpp"

namespace ricci::test {

inline constexpr Device gpu = TestGpu::device;

class SparseGpu : public testing::Test {
  TestGpu gpu_;
};

inline DType floating(Dice& dice) {
  return dice.among({DType::float32, DType::float64, DType::complex64, DType::complex128});
}

struct Sample {
  SparseTensor tensor;
  Model model;
};

/// With no entries at times, and with hundreds at others.
inline Sample draw(Dice& dice, const Shape& extents, DType dtype, Device device = gpu) {
  const Triplets triplets = dice.triplets(extents, dice.among<Index>({0, 1, 20, 90, 400}), dtype);
  return {sparse::to_device(dice.tensor(triplets, dtype), device), triplets.sum};
}

inline void expect_on_gpu(const SparseTensor& tensor, const Model& expected) {
  EXPECT_EQ(tensor.device(), gpu);
  expect_holds(tensor, expected);
}

inline Model mapped(Model model, const std::function<Number(const Shape&, Number)>& change) {
  for (auto& [element, value] : model.entries) value = change(element, value);
  return model;
}

inline Number element_of(const Model& model, const Shape& element) {
  const auto found = model.entries.find(element);
  return found == model.entries.end() ? 0 : found->second;
}

inline std::vector<Number> numbers_of(const AnyTensor& tensor) {
  const std::shared_ptr<void> guard = tensor.guard(Intent::read);
  std::vector<Number> numbers(tensor.size());
  for (Index i = 0; i < tensor.size(); ++i) {
    numbers[i] = read_number(guard.get(), tensor.dtype(), i * size_of(tensor.dtype()));
  }
  return numbers;
}

/// A `Dense`, gaps and misalignment included, in the GPU's memory as PyTorch would hold it.
class Borrowed {
 public:
  explicit Borrowed(Dense& dense)
      : dense_(dense), memory_(driver_, dense.bytes.size(), nullptr, "the test") {
    driver_.copy(memory_.data(), host(), dense.bytes.size(), nullptr);
    driver_.synchronize_stream(nullptr);
  }

  Output output() const { return {memory_.data() + dense_.origin, dense_.layout, {gpu}}; }
  Operand operand() const { return {output().data, dense_.layout, false, nullptr, {gpu}}; }
  void fetch() const {
    driver_.copy(host(), memory_.data(), dense_.bytes.size(), nullptr);
    driver_.synchronize_stream(nullptr);
  }

 private:
  std::byte* host() const { return reinterpret_cast<std::byte*>(dense_.bytes.data()); }

  device::Driver& driver_ = device::driver_of(gpu);
  Dense& dense_;
  device::Memory memory_;
};

}  // namespace ricci::test
