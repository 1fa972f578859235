// SVD and QR through cuSOLVER.

#include "device/dense_library.hpp"

#include <cusolverDn.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <ricci/core/operators.hpp>

#include "cuda/current_device.hpp"
#include "cuda/data_type.hpp"
#include "cuda/handle_pool.hpp"
#include "cuda/libraries.hpp"

namespace ricci::cuda {
namespace cusolver {
namespace {

using cuda::check;
using device::DenseBatch;
using device::MatrixList;
using device::SvdMethod;

void check(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  // The library has no text for its codes.
  fail(call, std::string("cusolverStatus_t ").append(std::to_string(static_cast<int>(status))),
       status == CUSOLVER_STATUS_ALLOC_FAILED);
}

cusolverDnHandle_t create_handle() {
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle), "cusolverDnCreate");
  return handle;
}

/// An argument of the routines that have a name for each dtype.
struct Untyped {
  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(address);
  }

  std::byte* address;
};

/// Calls the one of four routines that is for this dtype.
template <auto S, auto D, auto C, auto Z, class... Arguments>
cusolverStatus_t for_dtype(DType dtype, Arguments... arguments) {
  switch (dtype) {
    case DType::float32: return S(arguments...);
    case DType::float64: return D(arguments...);
    case DType::complex64: return C(arguments...);
    default: return Z(arguments...);
  }
}

/// A structure of settings, with the library's defaults.
template <class Pointer>
auto default_settings(cusolverStatus_t (*create)(Pointer*), cusolverStatus_t (*destroy)(Pointer),
                      const char* call) {
  Pointer settings = nullptr;
  check(create(&settings), call);
  return std::unique_ptr<std::remove_pointer_t<Pointer>, decltype(destroy)>(settings, destroy);
}

/// One routine on one batch: its handle, its workspace, and an `info` for each matrix.
class Session {
 public:
  Session(device::Driver& driver, int index, HandlePool<cusolverDnHandle_t>& handles,
          const DenseBatch& batch, device::Stream stream)
      : driver_(driver),
        current_(index),
        handle_(handles.lease()),
        batch_(batch),
        stream_(stream),
        infos_(driver, batch.count * sizeof(int), stream, "cuSOLVER") {
    check(cusolverDnSetStream(handle_, static_cast<cudaStream_t>(stream)), "cusolverDnSetStream");
    driver.fill_with_zeros(infos_.data(), batch.count * sizeof(int), stream);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    // After a failure, earlier matrices may still be using the handle and the host's workspace.
    if (!finished_ && cudaStreamSynchronize(static_cast<cudaStream_t>(stream_)) != cudaSuccess) {
      cudaGetLastError();
    }
  }

  std::vector<double> jacobi(const MatrixList& u, const MatrixList& v) {
    const auto& [dtype, m, n, count, a, s] = batch_;
    // By default it sorts the values, and sweeps until the machine's precision is reached.
    const auto settings = default_settings(cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo,
                                           "cusolverDnCreateGesvdjInfo");
    int length = 0;
    check(for_dtype<cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize,
                    cusolverDnCgesvdjBatched_bufferSize, cusolverDnZgesvdjBatched_bufferSize>(
              dtype, handle(), CUSOLVER_EIG_MODE_VECTOR, m, n, Untyped{a[0]}, a.leading,
              Untyped{s[0]}, Untyped{u[0]}, u.leading, Untyped{v[0]}, v.leading, &length,
              settings.get(), count),
          "cusolverDnGesvdjBatched_bufferSize");
    reserve(length * size_of(dtype), 0);
    check(for_dtype<cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched, cusolverDnCgesvdjBatched,
                    cusolverDnZgesvdjBatched>(
              dtype, handle(), CUSOLVER_EIG_MODE_VECTOR, m, n, Untyped{a[0]}, a.leading,
              Untyped{s[0]}, Untyped{u[0]}, u.leading, Untyped{v[0]}, v.leading,
              Untyped{work_.data()}, length, info(0), settings.get(), count),
          "cusolverDnGesvdjBatched");
    return finish("cusolverDnGesvdjBatched");
  }

  std::vector<double> polar(const MatrixList& u, const MatrixList& v) {
    const auto& [dtype, m, n, count, a, s] = batch_;
    const cudaDataType type = data_type(dtype);
    const cudaDataType real = data_type(real_dtype(dtype));
    constexpr int thin = 1;
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    check(cusolverDnXgesvdp_bufferSize(handle(), params_.get(), CUSOLVER_EIG_MODE_VECTOR, thin, m,
                                       n, type, a[0], a.leading, real, s[0], type, u[0], u.leading,
                                       type, v[0], v.leading, type, &on_device, &on_host),
          "cusolverDnXgesvdp_bufferSize");
    reserve(on_device, on_host);
    for (int i = 0; i < count; ++i) {
      check(cusolverDnXgesvdp(handle(), params_.get(), CUSOLVER_EIG_MODE_VECTOR, thin, m, n, type,
                              a[i], a.leading, real, s[i], type, u[i], u.leading, type, v[i],
                              v.leading, type, work_.data(), on_device, host_work(), on_host,
                              info(i), &changes_[i]),
            "cusolverDnXgesvdp");
    }
    return finish("cusolverDnXgesvdp");
  }

  std::vector<double> qr_iteration(const MatrixList& u, const MatrixList& vh) {
    const auto& [dtype, m, n, count, a, s] = batch_;
    const cudaDataType type = data_type(dtype);
    const cudaDataType real = data_type(real_dtype(dtype));
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    check(cusolverDnXgesvd_bufferSize(handle(), params_.get(), 'S', 'S', m, n, type, a[0],
                                      a.leading, real, s[0], type, u[0], u.leading, type, vh[0],
                                      vh.leading, type, &on_device, &on_host),
          "cusolverDnXgesvd_bufferSize");
    reserve(on_device, on_host);
    for (int i = 0; i < count; ++i) {
      check(cusolverDnXgesvd(handle(), params_.get(), 'S', 'S', m, n, type, a[i], a.leading, real,
                             s[i], type, u[i], u.leading, type, vh[i], vh.leading, type,
                             work_.data(), on_device, host_work(), on_host, info(i)),
            "cusolverDnXgesvd");
    }
    return finish("cusolverDnXgesvd");
  }

  void geqrf() {
    const auto& [dtype, m, n, count, a, tau] = batch_;
    const cudaDataType type = data_type(dtype);
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    check(cusolverDnXgeqrf_bufferSize(handle(), params_.get(), m, n, type, a[0], a.leading, type,
                                      tau[0], type, &on_device, &on_host),
          "cusolverDnXgeqrf_bufferSize");
    reserve(on_device, on_host);
    for (int i = 0; i < count; ++i) {
      check(cusolverDnXgeqrf(handle(), params_.get(), m, n, type, a[i], a.leading, type, tau[i],
                             type, work_.data(), on_device, host_work(), on_host, info(i)),
            "cusolverDnXgeqrf");
    }
    finish_direct("cusolverDnXgeqrf");
  }

  void orgqr() {
    const auto& [dtype, m, n, count, a, tau] = batch_;
    int length = 0;
    check(for_dtype<cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                    cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize>(
              dtype, handle(), m, n, n, Untyped{a[0]}, a.leading, Untyped{tau[0]}, &length),
          "cusolverDnOrgqr_bufferSize");
    reserve(length * size_of(dtype), 0);
    for (int i = 0; i < count; ++i) {
      check(for_dtype<cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr>(
                dtype, handle(), m, n, n, Untyped{a[i]}, a.leading, Untyped{tau[i]},
                Untyped{work_.data()}, length, info(i)),
            "cusolverDnOrgqr");
    }
    finish_direct("cusolverDnOrgqr");
  }

 private:
  cusolverDnHandle_t handle() const { return handle_; }
  int* info(int matrix) const { return reinterpret_cast<int*>(infos_.data()) + matrix; }

  /// The host's workspace for the next matrix. The routines do not say when they are done with it,
  /// so the last one is waited for.
  void* host_work() {
    if (host_work_.empty()) return nullptr;
    driver_.synchronize_stream(stream_);
    return host_work_.data();
  }

  void reserve(std::size_t on_device, std::size_t on_host) {
    // Some routines refuse a null workspace, even if they need none.
    work_ = {driver_, std::max<std::size_t>(on_device, 1), stream_, "cuSOLVER's workspace"};
    host_work_.resize(on_host);
  }

  /// Waits, and reads each `info`: below 0 it names a bad argument, and above 0 an iteration
  /// failed.
  std::vector<double> finish(const char* call) {
    std::vector<int> infos(changes_.size());
    driver_.copy(reinterpret_cast<std::byte*>(infos.data()), infos_.data(),
                 infos.size() * sizeof(int), stream_);
    driver_.synchronize_stream(stream_);
    finished_ = true;
    for (std::size_t i = 0; i < infos.size(); ++i) {
      if (infos[i] > 0) changes_[i] = std::numeric_limits<double>::infinity();
      if (infos[i] >= 0) continue;
      fail(call, std::string("it refused argument ").append(std::to_string(-infos[i])), false);
    }
    return changes_;
  }

  void finish_direct(const char* call) {
    if (std::ranges::max(finish(call)) > 0) fail(call, "its info is not 0", false);
  }

  device::Driver& driver_;
  CurrentDevice current_;
  HandlePool<cusolverDnHandle_t>::Lease handle_;
  DenseBatch batch_;
  device::Stream stream_;
  std::unique_ptr<cusolverDnParams, decltype(&cusolverDnDestroyParams)> params_ =
      default_settings(cusolverDnCreateParams, cusolverDnDestroyParams, "cusolverDnCreateParams");
  device::Memory infos_;
  device::Memory work_;
  std::vector<std::byte> host_work_;
  std::vector<double> changes_ = std::vector<double>(batch_.count);
  bool finished_ = false;
};

class Library final : public device::DenseLibrary {
 public:
  Library(device::Driver& driver, int index) : driver_(driver), index_(index) {}

  std::vector<double> svd(SvdMethod method, const DenseBatch& batch, const MatrixList& u,
                          const MatrixList& v, device::Stream stream) override {
    Session session(driver_, index_, handles_, batch, stream);
    if (method == SvdMethod::jacobi) return session.jacobi(u, v);
    return method == SvdMethod::polar ? session.polar(u, v) : session.qr_iteration(u, v);
  }
  void geqrf(const DenseBatch& batch, device::Stream stream) override {
    Session(driver_, index_, handles_, batch, stream).geqrf();
  }
  void orgqr(const DenseBatch& batch, device::Stream stream) override {
    Session(driver_, index_, handles_, batch, stream).orgqr();
  }

 private:
  device::Driver& driver_;
  int index_;
  HandlePool<cusolverDnHandle_t> handles_{create_handle};
};

}  // namespace
}  // namespace cusolver

std::shared_ptr<device::DenseLibrary> make_dense_library(device::Driver& driver, int index) {
  return std::make_shared<cusolver::Library>(driver, index);
}

}  // namespace ricci::cuda
