// Sorting, transposing and adding, for which cuSPARSE has no generic API.

#include "cuda/sparse/descriptors.hpp"
#include "cuda/sparse/operations.hpp"

namespace ricci::cuda::sparse {
namespace {

using device::Block;
using device::Csr;

/// `measure` and `compute` are the csrgeam2 routines for `T`.
template <class T, class Measure, class Compute>
Csr add_as(const Call& call, const Csr& a, double factor, const Csr& b, Measure measure,
           Compute compute) {
  // A new descriptor says "general" and "from zero".
  cusparseMatDescr_t general = nullptr;
  check(cusparseCreateMatDescr(&general), "cusparseCreateMatDescr");
  const Descriptor<cusparseMatDescr_t, cusparseDestroyMatDescr> owner(general);
  const Factor alpha(1, a.dtype);
  const Factor beta(factor, a.dtype);
  const auto rows = static_cast<int>(a.rows);
  const auto columns = static_cast<int>(a.columns);
  const auto a_entries = static_cast<int>(a.entries);
  const auto b_entries = static_cast<int>(b.entries);
  Csr c{a.rows, a.columns, 0, a.dtype, new_positions(a.rows + 1, call.place)};
  const auto values = [](const Csr& x) { return reinterpret_cast<T*>(x.values.get()); };
  const auto with_matrices = [&](auto routine, auto last) {
    return routine(call.handle, rows, columns, static_cast<const T*>(alpha.get()), general,
                   a_entries, values(a), positions_of(a.offsets), positions_of(a.indices),
                   static_cast<const T*>(beta.get()), general, b_entries, values(b),
                   positions_of(b.offsets), positions_of(b.indices), general, values(c),
                   positions_of(c.offsets), positions_of(c.indices), last);
  };

  std::size_t bytes = 0;
  check(with_matrices(measure, &bytes), "cusparse<t>csrgeam2_bufferSizeExt");
  const Block buffer = call.place.allocate(bytes);
  int entries = 0;
  check(cusparseXcsrgeam2Nnz(call.handle, rows, columns, general, a_entries,
                             positions_of(a.offsets), positions_of(a.indices), general, b_entries,
                             positions_of(b.offsets), positions_of(b.indices), general,
                             positions_of(c.offsets), &entries, buffer.get()),
        "cusparseXcsrgeam2Nnz");
  c.entries = entries;
  c.indices = new_positions(c.entries, call.place);
  c.values = new_values(c, call.place);
  check(with_matrices(compute, buffer.get()), "cusparse<t>csrgeam2");
  return c;
}

}  // namespace

Block sort(const Call& call, const device::SparseLibrary::Pairs& pairs) {
  const auto rows = static_cast<int>(pairs.rows);
  const auto columns = static_cast<int>(pairs.columns);
  const auto count = static_cast<int>(pairs.count);
  std::size_t bytes = 0;
  check(cusparseXcoosort_bufferSizeExt(call.handle, rows, columns, count, pairs.row_indices,
                                       pairs.column_indices, &bytes),
        "cusparseXcoosort_bufferSizeExt");
  check(cusparseXcoosortByRow(call.handle, rows, columns, count, pairs.row_indices,
                              pairs.column_indices, pairs.order, call.place.allocate(bytes).get()),
        "cusparseXcoosortByRow");
  Block offsets = new_positions(pairs.rows + 1, call.place);
  check(cusparseXcoo2csr(call.handle, pairs.row_indices, count, rows, positions_of(offsets),
                         CUSPARSE_INDEX_BASE_ZERO),
        "cusparseXcoo2csr");
  return offsets;
}

Csr transpose(const Call& call, const Csr& a) {
  Csr t{a.columns,
        a.rows,
        a.entries,
        a.dtype,
        new_positions(a.columns + 1, call.place),
        new_positions(a.entries, call.place),
        new_values(a, call.place)};
  const auto with_matrices = [&](auto routine, auto last) {
    return routine(call.handle, static_cast<int>(a.rows), static_cast<int>(a.columns),
                   static_cast<int>(a.entries), a.values.get(), positions_of(a.offsets),
                   positions_of(a.indices), t.values.get(), positions_of(t.offsets),
                   positions_of(t.indices), data_type(a.dtype), CUSPARSE_ACTION_NUMERIC,
                   CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last);
  };
  std::size_t bytes = 0;
  check(with_matrices(cusparseCsr2cscEx2_bufferSize, &bytes), "cusparseCsr2cscEx2_bufferSize");
  check(with_matrices(cusparseCsr2cscEx2, call.place.allocate(bytes).get()), "cusparseCsr2cscEx2");
  return t;
}

Csr add(const Call& call, const Csr& a, double factor, const Csr& b) {
  switch (a.dtype) {
    case DType::float32:
      return add_as<float>(call, a, factor, b, cusparseScsrgeam2_bufferSizeExt, cusparseScsrgeam2);
    case DType::float64:
      return add_as<double>(call, a, factor, b, cusparseDcsrgeam2_bufferSizeExt, cusparseDcsrgeam2);
    case DType::complex64:
      return add_as<cuComplex>(call, a, factor, b, cusparseCcsrgeam2_bufferSizeExt,
                               cusparseCcsrgeam2);
    default:
      return add_as<cuDoubleComplex>(call, a, factor, b, cusparseZcsrgeam2_bufferSizeExt,
                                     cusparseZcsrgeam2);
  }
}

}  // namespace ricci::cuda::sparse
