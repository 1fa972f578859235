#include <utility>

#include "cuda/current_device.hpp"
#include "cuda/handle_pool.hpp"
#include "cuda/libraries.hpp"
#include "cuda/sparse/descriptors.hpp"
#include "cuda/sparse/operations.hpp"

namespace ricci::cuda {
namespace {

/// It takes its factors from the host, which is the default.
cusparseHandle_t create_sparse_handle() {
  cusparseHandle_t handle = nullptr;
  check(cusparseCreate(&handle), "cusparseCreate");
  return handle;
}

/// The major and minor release of the library that is loaded, which may not be that of the headers.
std::pair<int, int> loaded_release() {
  std::pair<int, int> release;
  check(cusparseGetProperty(MAJOR_VERSION, &release.first), "cusparseGetProperty");
  check(cusparseGetProperty(MINOR_VERSION, &release.second), "cusparseGetProperty");
  return release;
}

class Cusparse final : public device::SparseLibrary {
  using Block = device::Block;
  using Csr = device::Csr;
  using DenseMatrix = device::DenseMatrix;
  using Workplace = device::Workplace;

  template <class Operation, class... Arguments>
  auto perform(Workplace& place, Operation operation, const Arguments&... arguments) {
    const CurrentDevice current(index_);
    const auto handle = handles_.lease();
    check(cusparseSetStream(handle, static_cast<cudaStream_t>(place.stream())),
          "cusparseSetStream");
    return operation({handle, place}, arguments...);
  }

 public:
  explicit Cusparse(int index) : index_(index) {}

  void run(const device::Pass& pass, Index count, Workplace& place) override {
    const CurrentDevice current(index_);
    sparse::launch(pass, count, static_cast<cudaStream_t>(place.stream()));
  }
  Block sort(const Pairs& pairs, Workplace& place) override {
    return perform(place, sparse::sort, pairs);
  }
  Csr transpose(const Csr& a, Workplace& place) override {
    return perform(place, sparse::transpose, a);
  }
  Csr add(const Csr& a, double factor, const Csr& b, Workplace& place) override {
    return perform(place, sparse::add, a, factor, b);
  }
  Csr multiply(const Csr& a, const Csr& b, Workplace& place) override {
    return perform(place, sparse::multiply, a, b);
  }
  /// Before cuSPARSE 12.7, of CUDA 13.1, SpMM's bits vary (CUSPARSE-2612 in the release notes), and
  /// it is unsafe at addresses that are not on 16 bytes (2380). SpMV was wrong for a single row.
  bool can_apply(const Csr& a, const DenseMatrix& x, const DenseMatrix& y) const override {
    return release_ >= std::pair(12, 7) ||
           (x.is_contiguous_column() && y.is_contiguous_column() && a.rows > 1 && a.columns > 1);
  }
  void apply(const Scalar& alpha, const Csr& a, const DenseMatrix& x, const Scalar& beta,
             const DenseMatrix& y, Workplace& place) override {
    perform(place, sparse::apply, alpha, a, x, beta, y);
  }
  Block sample(const DenseMatrix& left, const DenseMatrix& right, const Csr& a,
               Workplace& place) override {
    return perform(place, sparse::sample, left, right, a);
  }

 private:
  int index_;
  std::pair<int, int> release_ = loaded_release();
  HandlePool<cusparseHandle_t> handles_{create_sparse_handle};
};

}  // namespace

std::shared_ptr<device::SparseLibrary> make_sparse_library(int index) {
  return std::make_shared<Cusparse>(index);
}

}  // namespace ricci::cuda
