#include <ricci/core/operators.hpp>

#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/row_product.hpp"
#include "sparse/rows.hpp"
#include "sparse/sums.hpp"

namespace ricci::sparse {
namespace {

/// Up to this many columns, compressed columns are scattered rather than sorted into rows.
constexpr Index most_scattered_columns = 4;

/// Adds the entries from `begin` to `end` of compressed columns, times a strided `x`, to `sums`.
template <class I, class T>
void scatter_entries(const Rows<I> a, const T* values, Index begin, Index end, const void* x,
                     Index x_stride, T* __restrict sums, Index sum_stride) {
  for (Index column = begin < end ? a.row_of(begin) : 0; begin < end; ++column) {
    const T factor = cpu::read<T>(byte_at(x, column * x_stride));
    for (const Index stop = std::min<Index>(a.offsets[column + 1], end); begin < stop; ++begin) {
      sums[a.indices[begin] * sum_stride] += times(values[begin], factor);
    }
  }
}

/// Each part of the entries has sums of its own, and those are added in order.
void multiply_by_columns(const DenseProduct& product, const SparseTensor& a, Index rows, Job& job) {
  const SparsePattern& pattern = *a.pattern();
  const DType dtype = a.dtype();
  const Index bytes = size_of(dtype);
  const Index columns = product.columns;
  const Index size = rows * columns;
  const int useful = job.workers(2 * static_cast<double>(pattern.entries * columns));
  const Index parts = std::clamp<Index>(pattern.entries / rows, 1, useful);
  const Storage sums = job.allocate(size, parts * bytes);
  job.run(parts, useful, [&](Index part, int /*worker*/) {
    std::byte* own = byte_at(sums.get(), part * size * bytes);
    std::fill_n(own, size * bytes, std::byte{0});
    for (Index column = 0; column < columns; ++column) {
      visit_index(pattern.wide, [&]<class I>(std::type_identity<I>) {
        visit_value(dtype, [&]<class T>(std::type_identity<T>) {
          scatter_entries(
              Rows<I>(pattern), values_of<T>(a), Job::share(pattern.entries, part, parts),
              Job::share(pattern.entries, part + 1, parts), byte_at(product.x.data, column * bytes),
              product.x.row_stride, reinterpret_cast<T*>(own) + column, columns);
        });
      });
    }
  });
  job.for_ranges(rows, static_cast<double>(columns * (parts + 1)), [&](Index begin, Index end) {
    std::byte* first = byte_at(sums.get(), begin * columns * bytes);
    add_parts(first, dtype, (end - begin) * columns, parts, size);
    finish_sums(product, {begin, end - begin, 0, columns}, first);
  });
}

}  // namespace

void multiply_dense(const DenseProduct& product, Job& job) {
  const Index rows = product.a->extent(product.transpose_a ? 1 : 0);
  const Index summed = product.a->extent(product.transpose_a ? 0 : 1);
  if (rows == 0 || product.columns == 0) return;
  const DType dtype = product.y.dtype;
  const Index bytes = size_of(dtype);

  DenseProduct plain = product;
  Storage packed;
  if (!is_row_major(product.x, dtype, product.columns) || summed == 0 ||
      !is_aligned(product.x.data, dtype, product.x.row_stride) ||
      (product.conjugate_x && kind_of(product.x.dtype) == Kind::complex)) {
    packed = job.allocate(summed, product.columns * bytes);
    copy_matrix(product.x, {packed.get(), dtype, product.columns * bytes, bytes}, summed,
                product.columns, product.conjugate_x, job);
    plain.x = {packed.get(), dtype, product.columns * bytes, bytes};
  }

  const Format by_rows = product.transpose_a ? Format::csc : Format::csr;
  const bool few_columns = product.columns <= most_scattered_columns;
  const Format kept = product.a->format() == Format::coo ? Format::csr : product.a->format();
  const SparseTensor a = reformat(*product.a, few_columns ? kept : by_rows, job);
  if (a.format() != by_rows) {
    return multiply_by_columns(plain, convert(a, dtype, job, product.conjugate_a), rows, job);
  }
  const bool stays_real = kind_of(dtype) == Kind::complex && kind_of(a.dtype()) != Kind::complex;
  const SparseTensor values =
      convert(a, stays_real ? real_dtype(dtype) : dtype, job, product.conjugate_a);
  multiply_by_rows(plain, values, job);
}

}  // namespace ricci::sparse
