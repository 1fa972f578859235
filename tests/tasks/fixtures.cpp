#include "fixtures.hpp"

#include <random>

#include "test_gpu.hpp"

namespace ricci::test {

Matrix::Matrix(Index row_count, Index column_count)
    : rows(row_count), columns(column_count), values(row_count * column_count) {
  static thread_local std::minstd_rand random(1);
  for (double& value : values) value = static_cast<double>(random() % 9) - 4;
}

Matrix::operator Operand() const {
  return {values.data(), contiguous_layout(DType::float64, AxisValues{rows, columns})};
}

Matrix::operator Output() & {
  return {values.data(), contiguous_layout(DType::float64, AxisValues{rows, columns})};
}

Matrix product(const Matrix& a, const Matrix& b, double alpha, double beta, const Matrix* c) {
  Matrix result(a.rows, b.columns);
  const double* const left = a.values.data();
  const double* const right = b.values.data();
  for (Index i = 0; i < a.rows; ++i) {
    for (Index k = 0; k < b.columns; ++k) {
      double sum = 0;
      for (Index j = 0; j < a.columns; ++j) {
        sum += left[(i * a.columns) + j] * right[(j * b.columns) + k];
      }
      const Index at = (i * b.columns) + k;
      result.values[at] = (alpha * sum) + (c != nullptr ? beta * c->values[at] : 0);
    }
  }
  return result;
}

Values values_of(const AnyTensor& tensor) {
  const auto elements = tensor.read<double>();
  return {elements.begin(), elements.end()};
}

Plan matmul(const Operand& a, const Operand& b, const Options& options) {
  const std::array inputs = {a, b};
  return {"ij,jk->ik", inputs, nullptr, options};
}

testing::AssertionResult refuses(const std::string& words, const std::function<void()>& function) {
  const std::string message = refusal_of(function);
  if (message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the message is: " << message;
}

void Gate::pass() {
  std::unique_lock lock(mutex_);
  ++arrivals_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return open_; });
}

void Gate::open() {
  const std::scoped_lock lock(mutex_);
  open_ = true;
  changed_.notify_all();
}

void Gate::await_arrivals(int count) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return arrivals_ >= count; });
}

Task Gate::task(const Work& work) {
  return submit(work, [this](const Context& /*context*/) { pass(); });
}

Tasks::Tasks() {
  set_num_threads(4);
  reset_statistics();
}

Tasks::~Tasks() {
  refusal_of([] { wait_all(); });
  for (int i = 0; i < simulated_count_; ++i) {
    release_pooled_memory(Device::cuda(i));
    EXPECT_EQ(simulated(i).used_bytes(), 0U) << "left on GPU " << i;
  }
  set_num_threads(0);
}

void Tasks::simulate(std::size_t bytes_each, int count) {
  simulation_.emplace(bytes_each, count);
  simulated_count_ = count;
}

void AnyGpu::SetUp() {
  if (TestGpu::is_real()) {
    ASSERT_EQ(refusal_of([] { device_info(gpu); }), not_refused);
    return;
  }
  simulate(std::size_t{64} << 20U);
  for (const Act act : {Act::copy_in, Act::copy_out, Act::step}) {
    simulated().delay(act, std::chrono::microseconds(300));
  }
}

}  // namespace ricci::test
