// The dense back end's way to a real GPU: our kernels, and cuBLAS.

#include "cuda/dense/launcher.hpp"

#include "cuda/current_device.hpp"
#include "cuda/data_type.hpp"
#include "cuda/handle_pool.hpp"
#include "cuda/kernels/entries.hpp"
#include "cuda/libraries.hpp"

namespace ricci::cuda {
namespace {

cublasHandle_t create_blas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "cublasCreate");
  // Otherwise the parts of a split sum may be added in the dtype of a half result.
  check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "cublasSetMathMode");
  return handle;
}

cublasComputeType_t blas_arithmetic(const GemmCall& call) {
  if (call.lane == DType::float64 || call.lane == DType::complex128) return CUBLAS_COMPUTE_64F;
  if (call.input != call.lane) return CUBLAS_COMPUTE_32F;
  if (call.precision == Precision::tf32) return CUBLAS_COMPUTE_32F_FAST_TF32;
  return call.precision == Precision::bfloat16 ? CUBLAS_COMPUTE_32F_FAST_16BF : CUBLAS_COMPUTE_32F;
}

cublasOperation_t blas_operation(const GemmCall::Matrix& matrix) {
  if (matrix.operation == GemmCall::Operation::none) return CUBLAS_OP_N;
  return matrix.operation == GemmCall::Operation::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

class GpuLauncher final : public Launcher {
 public:
  explicit GpuLauncher(int index)
      : index_(index), most_shared_bytes_(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
    machine_.multiprocessors = properties.multiProcessorCount;
    // Clocks are in kilohertz, and the bus moves its bits twice in each cycle.
    machine_.cycles = 1e3 * attribute(cudaDevAttrClockRate);
    machine_.peak_bandwidth =
        2e3 * attribute(cudaDevAttrMemoryClockRate) * properties.memoryBusWidth / 8;
    machine_.memory_bytes = properties.totalGlobalMem;
    machine_.l2_bytes = properties.l2CacheSize;
    machine_.threads = properties.maxThreadsPerMultiProcessor;
    machine_.shared_bytes = static_cast<int>(properties.sharedMemPerMultiprocessor);

    const bool is_a100 = properties.major == 8 && properties.minor == 0;
    const bool is_hopper = properties.major == 9;
    machine_.float32_rate = is_a100 ? 64 : 128;
    machine_.float64_rate =
        machine_.float32_rate / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio);
    machine_.float64_tensor_rate = machine_.float64_rate * (is_a100 || is_hopper ? 2 : 1);
    machine_.half_tensor_rate = is_a100 ? 1024 : (is_hopper || properties.major == 10 ? 2048 : 256);
  }

  const Machine& machine() const override { return machine_; }

  void launch(const PermutePlan& plan, const Run& run, void* stream) override {
    const CurrentDevice current(index_);
    queue_permute(plan, run, queue(stream));
  }
  void launch(const DirectPlan& plan, const Run& run, void* stream) override {
    const CurrentDevice current(index_);
    (plan.is_product ? queue_product : queue_general)(plan, run, queue(stream));
  }
  void launch(const TiledPlan& plan, const Run& run, void* stream) override {
    const CurrentDevice current(index_);
    queue_tiled(plan, run, queue(stream));
  }

  void multiply(const GemmCall& call, const GemmData& data, void* stream) override {
    const CurrentDevice current(index_);
    const auto handle = handles_.lease();
    // In this order, since a new stream brings back the handle's own workspace. That one would be
    // shared among streams, and its results would not be reproducible.
    check(cublasSetStream(handle, static_cast<cudaStream_t>(stream)), "cublasSetStream");
    check(cublasSetWorkspace(handle, data.workspace, call.workspace_bytes), "cublasSetWorkspace");
    const cudaDataType input = data_type(call.input);
    if (call.batch == 1) {
      check(
          cublasGemmEx_64(handle, blas_operation(call.a), blas_operation(call.b), call.rows,
                          call.columns, call.depth, &data.alpha, data.a, input, call.a.leading,
                          data.b, input, call.b.leading, &data.beta, data.d, data_type(call.output),
                          call.d.leading, blas_arithmetic(call), CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
      return;
    }
    check(cublasGemmStridedBatchedEx_64(handle, blas_operation(call.a), blas_operation(call.b),
                                        call.rows, call.columns, call.depth, &data.alpha, data.a,
                                        input, call.a.leading, call.a.batch_stride, data.b, input,
                                        call.b.leading, call.b.batch_stride, &data.beta, data.d,
                                        data_type(call.output), call.d.leading, call.d.batch_stride,
                                        call.batch, blas_arithmetic(call), CUBLAS_GEMM_DEFAULT),
          "cublasGemmStridedBatchedEx");
  }

 private:
  int attribute(cudaDeviceAttr which) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, index_), "cudaDeviceGetAttribute");
    return value;
  }

  Queue queue(void* stream) const {
    return {index_, most_shared_bytes_, static_cast<cudaStream_t>(stream)};
  }

  int index_;
  int most_shared_bytes_;
  Machine machine_;
  HandlePool<cublasHandle_t> handles_{create_blas};
};

}  // namespace

std::shared_ptr<Launcher> make_launcher(int index) { return std::make_shared<GpuLauncher>(index); }

}  // namespace ricci::cuda
