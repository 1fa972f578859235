// The products. Each names the one algorithm that cuSPARSE documents as deterministic, and those
// hold only for a sparse matrix that is not transposed.

#include <string>

#include "cuda/sparse/descriptors.hpp"
#include "cuda/sparse/operations.hpp"

namespace ricci::cuda::sparse {
namespace {

using device::DenseMatrix;

/// SpMM spreads the columns over an axis of its grid, which has at most so many blocks.
constexpr Index widest_panel = 65535;

/// The shares of its multiplications that SpGEMM takes at a time, in the order in which they are
/// tried. Its buffers are in proportion to the share, and 1 is the algorithm without chunks.
constexpr float chunk_shares[] = {1, 1.0F / 8, 1.0F / 64, 1.0F / 512};

device::Csr multiply_in_chunks(const Call& call, const device::Csr& a, const device::Csr& b,
                               float share) {
  const cusparseSpGEMMAlg_t algorithm = share == 1 ? CUSPARSE_SPGEMM_ALG1 : CUSPARSE_SPGEMM_ALG3;
  device::Csr c{a.rows, b.columns, 0, a.dtype, new_positions(a.rows + 1, call.place)};
  const SparseDescriptor left = describe(a);
  const SparseDescriptor right = describe(b);
  const SparseDescriptor result = describe(c);
  cusparseSpGEMMDescr_t state = nullptr;
  check(cusparseSpGEMM_createDescr(&state), "cusparseSpGEMM_createDescr");
  const Descriptor<cusparseSpGEMMDescr_t, cusparseSpGEMM_destroyDescr> owner(state);
  const Factor one(1, a.dtype);
  const Factor zero(0, a.dtype);
  const auto phase = [&](auto routine, const char* name, auto... rest) {
    check(routine(call.handle, as_it_is, as_it_is, one.get(), left.get(), right.get(), zero.get(),
                  result.get(), data_type(a.dtype), algorithm, state, rest...),
          name);
  };

  // Each phase is called without its buffer for the size, and then with it.
  std::size_t counting_bytes = 0;
  phase(cusparseSpGEMM_workEstimation, "cusparseSpGEMM_workEstimation", &counting_bytes, nullptr);
  const device::Block counts = call.place.allocate(counting_bytes);
  phase(cusparseSpGEMM_workEstimation, "cusparseSpGEMM_workEstimation", &counting_bytes,
        counts.get());
  std::size_t working_bytes = 0;
  if (share == 1) {
    phase(cusparseSpGEMM_compute, "cusparseSpGEMM_compute", &working_bytes, nullptr);
  } else {
    std::size_t bytes = 0;
    phase(cusparseSpGEMM_estimateMemory, "cusparseSpGEMM_estimateMemory", share, &bytes, nullptr,
          nullptr);
    phase(cusparseSpGEMM_estimateMemory, "cusparseSpGEMM_estimateMemory", share, &bytes,
          call.place.allocate(bytes).get(), &working_bytes);
  }
  const device::Block work = call.place.allocate(working_bytes);
  phase(cusparseSpGEMM_compute, "cusparseSpGEMM_compute", &working_bytes, work.get());

  check(cusparseSpMatGetSize(result.get(), &c.rows, &c.columns, &c.entries),
        "cusparseSpMatGetSize");
  if (c.entries < 0 || c.entries > device::most_positions) {
    throw Error("the product has too many entries for a GPU's 32-bit indices");
  }
  c.indices = new_positions(c.entries, call.place);
  c.values = new_values(c, call.place);
  if (c.entries == 0) {
    check(cudaMemsetAsync(c.offsets.get(), 0, static_cast<std::size_t>(c.rows + 1) * sizeof(int),
                          static_cast<cudaStream_t>(call.place.stream())),
          "cudaMemsetAsync");
    return c;
  }
  check(cusparseCsrSetPointers(result.get(), c.offsets.get(), c.indices.get(), c.values.get()),
        "cusparseCsrSetPointers");
  phase(cusparseSpGEMM_copy, "cusparseSpGEMM_copy");
  return c;
}

}  // namespace

device::Csr multiply(const Call& call, const device::Csr& a, const device::Csr& b) {
  for (const float* share = chunk_shares;; ++share) {
    try {
      return multiply_in_chunks(call, a, b, *share);
    } catch (const device::OutOfMemory&) {
      if (share + 1 == std::end(chunk_shares)) throw;
    }
  }
}

void apply(const Call& call, const Scalar& alpha, const device::Csr& a, const DenseMatrix& x,
           const Scalar& beta, const DenseMatrix& y) {
  const SparseDescriptor matrix = describe(a);
  const Factor first(alpha, a.dtype);
  const Factor second(beta, a.dtype);
  std::size_t bytes = 0;
  if (x.is_contiguous_column() && y.is_contiguous_column()) {
    const VectorDescriptor from = describe_column(x, a.dtype);
    const VectorDescriptor to = describe_column(y, a.dtype);
    const auto with_tensors = [&](auto routine, auto last) {
      return routine(call.handle, as_it_is, first.get(), matrix.get(), from.get(), second.get(),
                     to.get(), data_type(a.dtype), CUSPARSE_SPMV_CSR_ALG2, last);
    };
    check(with_tensors(cusparseSpMV_bufferSize, &bytes), "cusparseSpMV_bufferSize");
    return check(with_tensors(cusparseSpMV, call.place.allocate(bytes).get()), "cusparseSpMV");
  }

  // Both are described in the order of y, since not every release takes two orders.
  const bool turns = x.by_rows != y.by_rows;
  for (Index column = 0; column < y.columns; column += widest_panel) {
    const DenseMatrix panel = x.panel(column, widest_panel, a.dtype);
    const MatrixDescriptor from = describe(turns ? panel.transposed() : panel, a.dtype);
    const MatrixDescriptor to = describe(y.panel(column, widest_panel, a.dtype), a.dtype);
    const auto with_tensors = [&](auto routine, auto last) {
      return routine(call.handle, as_it_is, turns ? CUSPARSE_OPERATION_TRANSPOSE : as_it_is,
                     first.get(), matrix.get(), from.get(), second.get(), to.get(),
                     data_type(a.dtype), CUSPARSE_SPMM_CSR_ALG3, last);
    };
    check(with_tensors(cusparseSpMM_bufferSize, &bytes), "cusparseSpMM_bufferSize");
    check(with_tensors(cusparseSpMM, call.place.allocate(bytes).get()), "cusparseSpMM");
  }
}

device::Block sample(const Call& call, const DenseMatrix& left, const DenseMatrix& right,
                     const device::Csr& a) {
  device::Csr c = a;
  c.values = new_values(a, call.place);
  // The documentation does not promise that beta = 0 leaves them unread.
  check(cudaMemsetAsync(c.values.get(), 0, static_cast<std::size_t>(c.entries * size_of(c.dtype)),
                        static_cast<cudaStream_t>(call.place.stream())),
        "cudaMemsetAsync");
  const MatrixDescriptor first = describe(left, a.dtype);
  const MatrixDescriptor second = describe(right, a.dtype);
  const SparseDescriptor result = describe(c);
  const Factor one(1, a.dtype);
  const Factor zero(0, a.dtype);
  const auto with_tensors = [&](auto routine, auto last) {
    return routine(call.handle, as_it_is, as_it_is, one.get(), first.get(), second.get(),
                   zero.get(), result.get(), data_type(a.dtype), CUSPARSE_SDDMM_ALG_DEFAULT, last);
  };
  std::size_t bytes = 0;
  check(with_tensors(cusparseSDDMM_bufferSize, &bytes), "cusparseSDDMM_bufferSize");
  check(with_tensors(cusparseSDDMM, call.place.allocate(bytes).get()), "cusparseSDDMM");
  return c.values;
}

}  // namespace ricci::cuda::sparse
