#include <array>

#include "sparse/kernels/kernels.hpp"
#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {
namespace {

/// A row costs as much as this many entries.
constexpr Index row_entries = 3;
/// Sums that wait on the stack for their factors or their strides.
constexpr Index sum_buffer_bytes = 16384;
/// The most parts of a row that is too long for one thread.
constexpr Index most_row_parts = 64;
/// Up to this many columns, compressed columns are scattered rather than sorted into rows.
constexpr Index most_scattered_columns = 4;

double entry_cycles(const DenseProduct& product) {
  return 1.5 + (static_cast<double>(product.columns * size_of(product.y.dtype)) / 64);
}

/// `y = alpha * sums + beta * y` for a box of `y`. The sums are row-major.
struct Box {
  Index row;
  Index rows;
  Index column;
  Index columns;
};

template <class T>
void finish_box(const DenseProduct& product, const Box& box, const T* sums) {
  // A factor of 1 is skipped, since a complex product would turn an infinity into NaN.
  const bool scales = !product.alpha.is_one();
  const bool adds = !product.beta.is_zero();
  const bool scales_old = !product.beta.is_one();
  const T alpha = product.alpha.as<T>();
  const T beta = product.beta.as<T>();
  const Strided<void*> y = product.y;
  const bool by_rows = box.columns > 1 && std::abs(y.column_stride) <= std::abs(y.row_stride);
  const Index length = by_rows ? box.columns : box.rows;
  const Index from_step = by_rows ? 1 : box.columns;
  const Index to_step = by_rows ? y.column_stride : y.row_stride;
  for (Index line = 0; line < (by_rows ? box.rows : box.columns); ++line) {
    const T* from = sums + (line * (by_rows ? box.columns : 1));
    std::byte* to = byte_at(y.data, (box.row * y.row_stride) + (box.column * y.column_stride) +
                                        (line * (by_rows ? y.row_stride : y.column_stride)));
    for (Index i = 0; i < length; ++i) {
      T value = scales ? times(alpha, from[i * from_step]) : from[i * from_step];
      if (adds) {
        const T old = cpu::read<T>(to + (i * to_step));
        value += scales_old ? times(beta, old) : old;
      }
      cpu::write(to + (i * to_step), value);
    }
  }
}

void finish(const DenseProduct& product, const Box& box, const void* sums) {
  visit_value(product.y.dtype, [&]<class T>(std::type_identity<T>) {
    finish_box(product, box, static_cast<const T*>(sums));
  });
}

/// Adds `parts - 1` further lists, `stride` elements apart, to the first.
void add_parts(void* first, DType dtype, Index count, Index parts, Index stride) {
  visit_value(dtype, [=]<class T>(std::type_identity<T>) {
    T* sums = static_cast<T*>(first);
    for (Index part = 1; part < parts; ++part) {
      const T* __restrict terms = sums + (part * stride);
      for (Index i = 0; i < count; ++i) sums[i] += terms[i];
    }
  });
}

template <class Pointer>
bool is_row_major(const Strided<Pointer>& matrix, DType dtype, Index columns) {
  return matrix.dtype == dtype && is_aligned(matrix.data, dtype, matrix.row_stride) &&
         (columns == 1 ? matrix.row_stride : matrix.column_stride) == size_of(dtype);
}

/// The product with a matrix that is compressed by rows, and a row-major `x`.
template <class I>
class RowProduct {
 public:
  /// Real values serve a complex `x` as one of twice the columns.
  RowProduct(const DenseProduct& product, const SparseTensor& a, Job& job)
      : product_(product),
        a_(*a.pattern()),
        job_(job),
        bytes_(size_of(product.y.dtype)),
        reals_(bytes_ / size_of(a.dtype())),
        cycles_(entry_cycles(product) * static_cast<double>(a_.entries + (row_entries * a_.count))),
        chunks_(job.chunks(cycles_)),
        workers_(job.workers(cycles_)),
        is_direct_(product.alpha.is_one() && product.beta.is_zero() &&
                   is_row_major(product.y, product.y.dtype, product.columns)) {
    const cpu::Machine& machine = job.machine();
    const double mean = static_cast<double>(a_.entries) / static_cast<double>(a_.count);
    kernel_ = product.columns * reals_ == 1
                  ? vector_kernel(machine.isa, a.dtype(), sizeof(I) == 8, mean)
                  : matrix_kernel(machine.isa, a.dtype(), sizeof(I) == 8);
    const auto row_bytes = static_cast<double>(product.columns * bytes_);
    call_ = {
        .indices = a_.indices,
        .values = a.shared_values().get(),
        .entries = a_.entries,
        .x = byte_at(product.x.data, 0),
        .x_stride = product.x.row_stride,
        .scattered = row_bytes * static_cast<double>(a_.width) > machine.l2_bytes && !is_regular(),
        .streams = is_direct_ && row_bytes * static_cast<double>(a_.count) > machine.l3_bytes};
  }

  void run() {
    std::atomic<bool> any_long = false;
    job_.run(chunks_, workers_, [&](Index chunk, int /*worker*/) {
      const Index begin = cut(chunk);
      const Index end = cut(chunk + 1);
      const bool leaves_last = ends_long(begin, end);
      if (leaves_last) any_long = true;
      run_rows(begin, leaves_last ? end - 1 : end);
    });
    for (Index chunk = 0; any_long && chunk < chunks_; ++chunk) {
      if (ends_long(cut(chunk), cut(chunk + 1))) run_long_row(cut(chunk + 1) - 1);
    }
  }

 private:
  Index cut(Index chunk) const {
    return cut_rows(a_.offsets, a_.count, row_entries, chunk, chunks_);
  }

  /// A row that is longer than a chunk is the last of one. If it would also unbalance the threads,
  /// they share it afterwards.
  bool ends_long(Index begin, Index end) const {
    const Index total = a_.entries + (row_entries * a_.count);
    return workers_ > 1 && begin < end &&
           a_.length(end - 1) > total / std::min<Index>(2 * chunks_, 4 * workers_);
  }

  /// Whether most entries lie close to one of the row before, as in a stencil, by sample.
  bool is_regular() const {
    constexpr Index samples = 32;
    constexpr Index close = 4;
    Index near = 0;
    for (Index i = 0; i < samples && a_.entries > 0; ++i) {
      const Index entry = Job::share(a_.entries - 1, i, samples);
      const Index row = a_.row_of(entry);
      const I* end = a_.indices + a_.offsets[row];
      const I* found = std::lower_bound(a_.indices + a_.offsets[std::max<Index>(row - 1, 0)], end,
                                        a_.indices[entry] - close);
      near += found != end && *found <= a_.indices[entry] + close ? 1 : 0;
    }
    return 4 * near > 3 * samples;
  }

  void compute(const I* offsets, const Box& box, std::byte* y, Index y_stride) const {
    RowCall call = call_;
    call.offsets = offsets;
    call.rows = box.rows;
    call.x += box.column * bytes_;
    call.y = y;
    call.y_stride = y_stride;
    call.columns = box.columns * reals_;
    kernel_(call);
  }

  void run_rows(Index begin, Index end) const {
    const Strided<void*>& y = product_.y;
    const Index columns = product_.columns;
    if (begin == end) return;
    if (is_direct_) {
      return compute(a_.offsets + begin, {begin, end - begin, 0, columns},
                     byte_at(y.data, begin * y.row_stride), y.row_stride);
    }
    // At least this many rows, so that a column-major `y` gets whole cache lines.
    constexpr Index least_height = 16;
    alignas(Allocator::alignment) std::byte sums[sum_buffer_bytes];
    const Index width = std::min(columns, sum_buffer_bytes / bytes_ / least_height);
    const Index height = sum_buffer_bytes / bytes_ / width;
    for (Index row = begin; row < end; row += height) {
      for (Index column = 0; column < columns; column += width) {
        const Box box = {row, std::min(height, end - row), column,
                         std::min(width, columns - column)};
        compute(a_.offsets + row, box, sums, box.columns * bytes_);
        finish(product_, box, sums);
      }
    }
  }

  void run_long_row(Index row) {
    const Index parts = std::min(chunks_, most_row_parts);
    alignas(Allocator::alignment) std::byte sums[sum_buffer_bytes];
    const Index width = std::min(product_.columns, sum_buffer_bytes / bytes_ / parts);
    for (Index column = 0; column < product_.columns; column += width) {
      const Box box = {row, 1, column, std::min(width, product_.columns - column)};
      job_.run(parts, workers_, [&](Index part, int /*worker*/) {
        const auto at = [&](Index i) {
          return static_cast<I>(a_.offsets[row] + Job::share(a_.length(row), i, parts));
        };
        const std::array<I, 2> offsets = {at(part), at(part + 1)};
        compute(offsets.data(), box, sums + (part * width * bytes_), width * bytes_);
      });
      add_parts(sums, product_.y.dtype, box.columns, parts, width);
      finish(product_, box, sums);
    }
  }

  const DenseProduct& product_;
  Rows<I> a_;
  Job& job_;
  Index bytes_;
  Index reals_;
  double cycles_;
  Index chunks_;
  int workers_;
  bool is_direct_;
  RowKernel kernel_;
  RowCall call_;
};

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
    finish(product, {begin, end - begin, 0, columns}, first);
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
  const SparseTensor values = convert(
      a, stays_real ? detail::dtype_with(Kind::real, bytes / 2) : dtype, job, product.conjugate_a);
  visit_index(a.pattern()->wide,
              [&]<class I>(std::type_identity<I>) { RowProduct<I>(plain, values, job).run(); });
}

}  // namespace ricci::sparse
