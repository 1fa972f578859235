#pragma once

// Ricci's matrices and numbers as cuSPARSE takes them.

#include <cusparse.h>

#include <complex>
#include <memory>
#include <type_traits>

#include "cuda/check.hpp"
#include "cuda/data_type.hpp"
#include "device/sparse_library.hpp"

namespace ricci::cuda {

/// SpGEMM says "insufficient resources" when its buffers are too small, which chunks can mend.
inline void check(cusparseStatus_t status, const char* call) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  cudaGetLastError();
  fail(call, cusparseGetErrorString(status),
       status == CUSPARSE_STATUS_ALLOC_FAILED || status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES);
}

namespace sparse {

inline constexpr cusparseOperation_t as_it_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

/// A factor in the host's memory. A real number is the first part of a complex one.
class Factor {
 public:
  Factor(const Scalar& number, DType dtype)
      : wide_(number.value()),
        narrow_(number.value()),
        is_wide_(dtype == DType::float64 || dtype == DType::complex128) {}

  const void* get() const { return is_wide_ ? static_cast<const void*>(&wide_) : &narrow_; }

 private:
  alignas(cuDoubleComplex) std::complex<double> wide_;
  alignas(cuComplex) std::complex<float> narrow_;
  bool is_wide_;
};

/// Destroying a descriptor only frees host memory, and fails only for a null one.
template <auto Destroy>
struct Destroyer {
  void operator()(auto* descriptor) const { static_cast<void>(Destroy(descriptor)); }
};

template <class Pointer, auto Destroy>
using Descriptor = std::unique_ptr<std::remove_pointer_t<Pointer>, Destroyer<Destroy>>;

using SparseDescriptor = Descriptor<cusparseSpMatDescr_t, cusparseDestroySpMat>;
using MatrixDescriptor = Descriptor<cusparseDnMatDescr_t, cusparseDestroyDnMat>;
using VectorDescriptor = Descriptor<cusparseDnVecDescr_t, cusparseDestroyDnVec>;

inline SparseDescriptor describe(const device::Csr& a) {
  cusparseSpMatDescr_t made = nullptr;
  check(cusparseCreateCsr(&made, a.rows, a.columns, a.entries, a.offsets.get(), a.indices.get(),
                          a.values.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_BASE_ZERO, data_type(a.dtype)),
        "cusparseCreateCsr");
  return SparseDescriptor(made);
}

inline MatrixDescriptor describe(const device::DenseMatrix& x, DType dtype) {
  cusparseDnMatDescr_t made = nullptr;
  check(cusparseCreateDnMat(&made, x.rows, x.columns, x.leading, x.data, data_type(dtype),
                            x.by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL),
        "cusparseCreateDnMat");
  return MatrixDescriptor(made);
}

inline VectorDescriptor describe_column(const device::DenseMatrix& x, DType dtype) {
  cusparseDnVecDescr_t made = nullptr;
  check(cusparseCreateDnVec(&made, x.rows, x.data, data_type(dtype)), "cusparseCreateDnVec");
  return VectorDescriptor(made);
}

inline int* positions_of(const device::Block& block) { return reinterpret_cast<int*>(block.get()); }

inline device::Block new_positions(Index count, device::Workplace& place) {
  return place.allocate(static_cast<std::size_t>(count) * sizeof(device::Position));
}

inline device::Block new_values(const device::Csr& a, device::Workplace& place) {
  return place.allocate(static_cast<std::size_t>(a.entries * size_of(a.dtype)));
}

}  // namespace sparse
}  // namespace ricci::cuda
