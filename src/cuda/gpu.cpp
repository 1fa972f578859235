// The driver of one GPU, and the plug-in's entry.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "cuda/current_device.hpp"
#include "cuda/dense/backend.hpp"
#include "cuda/libraries.hpp"

namespace ricci::cuda {
namespace {

using device::Event;
using device::Stream;

/// The kernels copy to shared memory asynchronously, and use float64 tensor cores.
constexpr int least_capability = 8;
/// The pool keeps one part in this many of the GPU's memory for reuse.
constexpr std::size_t pool_share = 8;

cudaStream_t native_stream(Stream stream) { return static_cast<cudaStream_t>(stream); }
cudaEvent_t native_event(Event event) { return static_cast<cudaEvent_t>(event); }

/// Nothing for the host's memory and for managed memory.
std::optional<int> gpu_of(const void* address) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, address), "cudaPointerGetAttributes");
  if (attributes.type != cudaMemoryTypeDevice) return std::nullopt;
  return attributes.device;
}

/// A value that is made on first use. If that throws, the next use tries again.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(Make make) {
    if (!made_.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(mutex_);
      if (!made_) value_ = make();
      made_ = true;
    }
    return value_;
  }
  bool is_made() const { return made_; }

 private:
  std::mutex mutex_;
  std::atomic<bool> made_ = false;
  T value_{};
};

class Gpu final : public device::Driver {
 public:
  Gpu(int index, bool has_peers) : index_(index), has_peers_(has_peers) {
    check(cudaGetDeviceProperties(&properties_, index), "cudaGetDeviceProperties");
  }

  std::string model() const override { return properties_.name; }
  std::size_t total_bytes() const override { return properties_.totalGlobalMem; }

  std::size_t free_bytes() const override {
    const CurrentDevice current(index_);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    if (!pool_.is_made()) return free;
    const std::uint64_t used = pool_bytes(cudaMemPoolAttrUsedMemCurrent);
    return free + (std::max(used, pool_bytes(cudaMemPoolAttrReservedMemCurrent)) - used);
  }

  std::byte* allocate(std::size_t bytes, Stream stream) override {
    if (bytes > total_bytes()) return nullptr;
    const CurrentDevice current(index_);
    void* block = nullptr;
    return block_or_null(cudaMallocFromPoolAsync(&block, bytes, pool(), native_stream(stream)),
                         &block, "cudaMallocFromPoolAsync");
  }
  void deallocate(std::byte* block, Stream stream) noexcept override {
    release([&] { return cudaFreeAsync(block, native_stream(stream)); });
  }
  void release_pooled_memory() override {
    if (!pool_.is_made()) return;
    const CurrentDevice current(index_);
    // The pool counts a block as free only once the host has seen its stream pass the release.
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    check(cudaMemPoolTrimTo(pool(), 0), "cudaMemPoolTrimTo");
  }

  std::byte* allocate_pinned(std::size_t bytes) override {
    const CurrentDevice current(index_);
    void* block = nullptr;
    return block_or_null(cudaHostAlloc(&block, bytes, cudaHostAllocPortable), &block,
                         "cudaHostAlloc");
  }
  void deallocate_pinned(std::byte* block) noexcept override {
    release([&] { return cudaFreeHost(block); });
  }

  Stream create_stream() override {
    const CurrentDevice current(index_);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    return stream;
  }
  void destroy_stream(Stream stream) noexcept override {
    release([&] { return cudaStreamDestroy(native_stream(stream)); });
  }
  void synchronize_stream(Stream stream) override {
    const CurrentDevice current(index_);
    check(cudaStreamSynchronize(native_stream(stream)), "cudaStreamSynchronize");
    report_releases();
  }
  void synchronize_all() override {
    const CurrentDevice current(index_);
    check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  }

  Event record(Stream stream, bool timed) override {
    const CurrentDevice current(index_);
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
          "cudaEventCreateWithFlags");
    const cudaError_t status = cudaEventRecord(event, native_stream(stream));
    if (status != cudaSuccess) destroy_event(event);
    check(status, "cudaEventRecord");
    return event;
  }
  void destroy_event(Event event) noexcept override {
    release([&] { return cudaEventDestroy(native_event(event)); });
  }
  void wait(Stream stream, Event event) override {
    const CurrentDevice current(index_);
    check(cudaStreamWaitEvent(native_stream(stream), native_event(event), cudaEventWaitDefault),
          "cudaStreamWaitEvent");
  }
  bool is_done(Event event) override {
    const CurrentDevice current(index_);
    const cudaError_t status = cudaEventQuery(native_event(event));
    if (status == cudaErrorNotReady) return false;
    check(status, "cudaEventQuery");
    return true;
  }
  void synchronize_event(Event event) override {
    const CurrentDevice current(index_);
    check(cudaEventSynchronize(native_event(event)), "cudaEventSynchronize");
    report_releases();
  }
  double seconds_between(Event first, Event second) override {
    const CurrentDevice current(index_);
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, native_event(first), native_event(second)),
          "cudaEventElapsedTime");
    return milliseconds / 1e3;
  }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes, Stream stream) override {
    if (bytes == 0) return;
    const CurrentDevice current(index_);
    const std::optional<int> target = has_peers_ ? gpu_of(to) : std::nullopt;
    const std::optional<int> source = target ? gpu_of(from) : std::nullopt;
    if (target && source && *target != *source) {
      // A pool's memory is mapped on its own GPU alone, which only this call allows for.
      return check(cudaMemcpyPeerAsync(to, *target, from, *source, bytes, native_stream(stream)),
                   "cudaMemcpyPeerAsync");
    }
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, native_stream(stream)),
          "cudaMemcpyAsync");
  }
  void fill_with_zeros(std::byte* block, std::size_t bytes, Stream stream) override {
    if (bytes == 0) return;
    const CurrentDevice current(index_);
    check(cudaMemsetAsync(block, 0, bytes, native_stream(stream)), "cudaMemsetAsync");
  }

  std::unique_ptr<const Backend> backend(const Tuning& tuning) override {
    if (properties_.major < least_capability) {
      throw Error(model() + " has compute capability " + std::to_string(properties_.major) + '.' +
                  std::to_string(properties_.minor) + ", but Ricci needs 8.0 or more");
    }
    return make_backend(*launcher_.get([&] { return make_launcher(index_); }), tuning);
  }
  device::SparseLibrary& sparse_library() override {
    return *sparse_.get([&] { return make_sparse_library(index_); });
  }
  device::DenseLibrary& dense_library() override {
    return *dense_.get([&] { return make_dense_library(*this, index_); });
  }

 private:
  /// Our own, so that the settings of the default pool stay the caller's.
  cudaMemPool_t pool() const {
    return pool_.get([&] {
      cudaMemPoolProps wanted{};
      wanted.allocType = cudaMemAllocationTypePinned;
      wanted.location.type = cudaMemLocationTypeDevice;
      wanted.location.id = index_;
      cudaMemPool_t made = nullptr;
      check(cudaMemPoolCreate(&made, &wanted), "cudaMemPoolCreate");
      std::uint64_t kept = total_bytes() / pool_share;
      check(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept),
            "cudaMemPoolSetAttribute");
      return made;
    });
  }

  std::uint64_t pool_bytes(cudaMemPoolAttr attribute) const {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool(), attribute, &bytes), "cudaMemPoolGetAttribute");
    return bytes;
  }

  static std::byte* block_or_null(cudaError_t status, void* const* block, const char* call) {
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, call);
    return static_cast<std::byte*>(*block);
  }

  /// Destructors cannot throw, so a failure is kept for the next wait.
  template <class Call>
  void release(Call call) noexcept {
    cudaError_t status = cudaSuccess;
    try {
      const CurrentDevice current(index_);
      status = call();
    } catch (const std::exception&) {
      status = cudaErrorDevicesUnavailable;
    }
    if (status == cudaSuccess) return;
    cudaGetLastError();
    failed_release_ = status;
  }
  void report_releases() { check(failed_release_.exchange(cudaSuccess), "an earlier release"); }

  int index_;
  bool has_peers_;
  cudaDeviceProp properties_{};
  std::atomic<cudaError_t> failed_release_ = cudaSuccess;
  mutable Lazy<cudaMemPool_t> pool_;
  Lazy<std::shared_ptr<Launcher>> launcher_;
  Lazy<std::shared_ptr<device::SparseLibrary>> sparse_;
  Lazy<std::shared_ptr<device::DenseLibrary>> dense_;
};

device::Drivers find_gpus() {
  device::Drivers found;
  try {
    int version = 0;
    check(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
    if (version == 0) return {{}, "no CUDA driver is installed"};
    int count = 0;
    check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    for (int index = 0; index < count; ++index) found.list.push_back(new Gpu(index, count > 1));
    found.absence = "the CUDA driver finds no GPU";
  } catch (const Error& error) {
    found.absence = error.what();
  }
  return found;
}

}  // namespace
}  // namespace ricci::cuda

const ricci::device::Drivers* ricci_device_drivers() {
  static const auto* const drivers = new ricci::device::Drivers(ricci::cuda::find_gpus());
  return drivers;
}
