// Operations between sparse and dense tensors on a GPU.

#include <algorithm>
#include <array>

#include "sparse/gpu/operations.hpp"

namespace ricci::sparse {
namespace {

using device::DenseMatrix;

bool is_in_whole_elements(const void* data, const Layout& layout) {
  auto bits = reinterpret_cast<std::intptr_t>(data);
  for (const Index stride : layout.byte_strides) bits |= stride;
  return bits % size_of(layout.dtype) == 0;
}

/// `to = from + beta * to`.
void copy_dense(const Output& to, Operand from, GpuJob& job, const Scalar& beta = 0) {
  job.run_dense({"...->..."}, to, {&from, 1}, {.beta = beta, .dtype = from.layout.dtype});
}

template <class Pointer>
Layout layout_of(const Strided<Pointer>& matrix, Index rows, Index columns) {
  return {matrix.dtype, {rows, columns}, {matrix.row_stride, matrix.column_stride}};
}

std::optional<DenseMatrix> library_form(const void* data, const Layout& layout) {
  if (!is_in_whole_elements(data, layout)) return std::nullopt;
  const Index bytes = size_of(layout.dtype);
  return DenseMatrix::of(data, layout.extents[0], layout.extents[1], layout.byte_strides[0] / bytes,
                         layout.byte_strides[1] / bytes);
}

/// A matrix that has elements, as the library takes it.
struct LibraryMatrix {
  LibraryMatrix(const Operand& x, DType dtype, GpuJob& job)
      : fitted(x, dtype, job, !library_form(x.data, x.layout)),
        matrix(DenseMatrix::of(fitted.data, x.layout.extents[0], x.layout.extents[1],
                               fitted.strides[0], fitted.strides[1])
                   .value()) {}

  Fitted fitted;
  DenseMatrix matrix;
};

/// Calls `write(first)` with room for a row-major tensor of `dtype`, which then is in `out`.
template <class Write>
void write_through(const Output& out, DType dtype, GpuJob& job, const Write& write) {
  const Layout plain = contiguous_layout(dtype, out.layout.extents);
  const Index bytes = contiguous_bytes(dtype, plain.extents);
  if (bytes == 0) return;
  if (out.layout.dtype == dtype && out.layout.byte_strides == plain.byte_strides &&
      is_in_whole_elements(out.data, plain)) {
    return write(out.data);
  }
  const Block between = job.allocate(bytes, 1);
  write(between.get());
  copy_dense(out, {between.get(), plain}, job);
}

device::pass::Overlay overlay(const SparseTensor& a, const Csr& arrays, device::Elements dense,
                              Index row_stride, Index column_stride) {
  if (a.format() == Format::csc) std::swap(row_stride, column_stride);
  return {arrays.pattern(), dense, row_stride, column_stride};
}

/// `y = alpha * a * x + beta * y`, by the library if it can.
void apply_matrix(const Scalar& alpha, const Csr& a, const DenseMatrix& x, const Scalar& beta,
                  const DenseMatrix& y, GpuJob& job) {
  if (job.library().can_apply(a, x, y)) return job.library().apply(alpha, a, x, beta, y, job);
  const auto view = [&](const DenseMatrix& matrix) {
    return device::pass::DenseView{elements_at(matrix.data, a.dtype),
                                   matrix.by_rows ? matrix.leading : 1,
                                   matrix.by_rows ? 1 : matrix.leading};
  };
  // The spans' sums then take no more memory than the matrix's indices.
  constexpr Index shortest_span = 256;
  const Index span =
      std::max(shortest_span, y.columns * Index{sizeof(device::Number) / sizeof(Position)});
  const Index count = a.entries / span * y.columns;
  const Block sums = job.allocate(count, sizeof(device::Number));
  const device::pass::SpannedTerms terms = {
      a.pattern(), values_in(a), view(x),
      y.columns,   span,         reinterpret_cast<device::Number*>(sums.get())};
  job.run(device::pass::SumSpans{terms}, count);
  job.run(device::pass::SumRows{terms, view(y), number_of(alpha.value()), number_of(beta.value())},
          y.rows * y.columns);
}

}  // namespace

Fitted::Fitted(const Operand& operand, DType dtype, GpuJob& job, bool always_copy)
    : data(operand.data) {
  Layout layout = operand.layout;
  const bool conjugates = operand.conjugate && kind_of(layout.dtype) == Kind::complex;
  if (always_copy || conjugates || layout.dtype != dtype || !is_in_whole_elements(data, layout)) {
    // An axis along which nothing changes would take memory for nothing.
    const auto is_flat = [&](std::size_t axis) {
      return !always_copy && operand.layout.byte_strides[axis] == 0;
    };
    Operand source = operand;
    for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
      if (is_flat(axis)) source.layout.extents[axis] = std::min<Index>(layout.extents[axis], 1);
    }
    layout = contiguous_layout(dtype, source.layout.extents);
    const Index bytes = contiguous_bytes(dtype, layout.extents);
    copy = job.allocate(bytes, 1);
    data = copy.get();
    if (bytes > 0)
      job.run_dense({"...->..."}, {copy.get(), layout}, {&source, 1}, {.dtype = dtype});
    for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
      if (is_flat(axis) && operand.layout.extents[axis] > 1) layout.byte_strides[axis] = 0;
    }
  }
  for (const Index stride : layout.byte_strides) strides.push_back(stride / size_of(dtype));
}

void copy_matrix(const Strided<const void*>& from, const Strided<void*>& to, Index rows,
                 Index columns, bool conjugate, GpuJob& job) {
  copy_dense({to.data, layout_of(to, rows, columns)},
             {from.data, layout_of(from, rows, columns), conjugate}, job);
}

void densify(const Output& out, const SparseTensor& a, GpuJob& job) {
  const Csr arrays = stored(a, job);
  write_through(out, a.dtype(), job, [&](void* first) {
    job.clear(first, contiguous_bytes(a.dtype(), a.extents()));
    job.run(
        device::pass::Scatter{values_in(arrays),
                              overlay(a, arrays, elements_at(first, a.dtype()), a.extent(1), 1)},
        arrays.entries);
  });
}

void write_diagonal(const Output& out, const SparseTensor& a, GpuJob& job) {
  const Csr arrays = stored(a, job);
  const Index size = out.layout.extents[0];
  write_through(out, a.dtype(), job, [&](void* first) {
    const Block entries = job.allocate(size, sizeof(Position));
    job.run(device::pass::FindDiagonal{arrays.pattern(), 0, 0, positions_in(entries)}, size);
    job.run(device::pass::Transform{values_in(arrays), elements_at(first, a.dtype()),
                                    positions_in(entries)},
            size);
  });
}

SparseTensor mask_dense(const SparseTensor& a, const Operand& dense, DType dtype, GpuJob& job) {
  const Csr arrays = stored(convert(a, dtype, job), job);
  const Fitted x(dense, dtype, job);
  Csr result = arrays;
  result.values = job.allocate(arrays.entries, size_of(dtype));
  job.run(
      device::pass::Mask{values_in(arrays),
                         overlay(a, arrays, elements_at(x.data, dtype), x.strides[0], x.strides[1]),
                         values_in(result)},
      arrays.entries);
  return adopted(result, a.format(), job);
}

SparseTensor mask_product(const SparseTensor& a, const Operand& left, const Operand& right,
                          GpuJob& job) {
  Csr arrays = stored(a, job);
  if (arrays.entries == 0) return placed(a, job);
  const LibraryMatrix u(left, a.dtype(), job);
  const LibraryMatrix v(right, a.dtype(), job);
  const Block products =
      a.format() == Format::csc
          ? job.library().sample(v.matrix.transposed(), u.matrix.transposed(), arrays, job)
          : job.library().sample(u.matrix, v.matrix, arrays, job);
  const device::Elements sampled = elements_at(products.get(), a.dtype());
  job.run(device::pass::Transform{.from = sampled, .to = sampled, .factors = values_in(arrays)},
          arrays.entries);
  arrays.values = products;
  return adopted(arrays, a.format(), job);
}

void multiply_dense(const DenseProduct& product, GpuJob& job) {
  const DType dtype = product.y.dtype;
  const Csr a =
      compressed(convert(*product.a, dtype, job, product.conjugate_a), product.transpose_a, job);
  if (a.rows == 0 || product.columns == 0) return;
  const Output y = {product.y.data, layout_of(product.y, a.rows, product.columns)};
  if (a.entries == 0) {
    const Block zero = job.zeros(1, size_of(dtype));
    return copy_dense(y, {zero.get(), {dtype, y.layout.extents, {0, 0}}}, job, product.beta);
  }

  const LibraryMatrix x(
      {product.x.data, layout_of(product.x, a.columns, product.columns), product.conjugate_x},
      dtype, job);
  if (const std::optional<DenseMatrix> direct = library_form(y.data, y.layout)) {
    return apply_matrix(product.alpha, a, x.matrix, product.beta, *direct, job);
  }
  const Block sums = job.allocate(contiguous_bytes(dtype, y.layout.extents), 1);
  apply_matrix(product.alpha, a, x.matrix, 0,
               {sums.get(), a.rows, product.columns, product.columns, true}, job);
  copy_dense(y, {sums.get(), contiguous_layout(dtype, y.layout.extents)}, job, product.beta);
}

}  // namespace ricci::sparse
