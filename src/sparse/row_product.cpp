#include "sparse/row_product.hpp"

#include <array>

#include "sparse/kernels/kernels.hpp"
#include "sparse/lists.hpp"
#include "sparse/rows.hpp"
#include "sparse/sums.hpp"

namespace ricci::sparse {
namespace {

/// A row costs as much as this many entries.
constexpr Index row_entries = 3;
/// Sums that wait on the stack for their factors or their strides.
constexpr Index sum_buffer_bytes = 16384;
/// The most parts of a row that is too long for one thread.
constexpr Index most_row_parts = 64;
/// The share of level 2 for a strip of `x`. Three are in use, while the matrix streams by.
constexpr double strip_share = 0.1;

double entry_cycles(const DenseProduct& product) {
  return 1.5 + (static_cast<double>(product.columns * size_of(product.y.dtype)) / 64);
}

template <class I>
class RowProduct {
 public:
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
                  : matrix_kernel(machine.isa, a.dtype(), sizeof(I) == 8, product.columns * reals_);
    const auto row_bytes = static_cast<double>(product.columns * bytes_);
    call_ = {.indices = a_.indices,
             .values = a.shared_values().get(),
             .entries = a_.entries,
             .x = byte_at(product.x.data, 0),
             .x_stride = product.x.row_stride,
             .streams = is_direct_ &&
                        row_bytes * static_cast<double>(a_.count) > machine.l3_bytes &&
                        (reinterpret_cast<std::intptr_t>(product.y.data) | product.y.row_stride |
                         (product.columns * bytes_)) %
                                cpu::line_bytes ==
                            0};
    if (product.columns * reals_ > 1 && a_.entries > 0 &&
        row_bytes * static_cast<double>(a_.width) > machine.l2_bytes)
      plan_reuse(row_bytes);
  }

  void run() {
    std::atomic<bool> any_long = false;
    job_.run(chunks_ * strips_, workers_, [&](Index task, int /*worker*/) {
      const Index begin = cut(task / strips_);
      const Index end = cut((task / strips_) + 1);
      const bool leaves_last = ends_long(begin, end);
      if (leaves_last) any_long = true;
      run_strip(begin, leaves_last ? end - 1 : end, task % strips_);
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

  /// Runs the rows of a range that lie in one strip of each period.
  void run_strip(Index begin, Index end, Index strip) const {
    if (strips_ == 1) return run_rows(begin, end);
    for (Index base = begin; base < end; base += period_) {
      run_rows(std::min(end, base + Job::share(period_, strip, strips_)),
               std::min(end, base + Job::share(period_, strip + 1, strips_)));
    }
  }

  /// For an `x` beyond level 2, samples the pattern. If most entries lie close to the diagonal or
  /// to one of the row before, as on a grid, the processor prefetches by itself. If such rows also
  /// reach a period ahead and behind, as to a grid's next planes, taking one strip of every period
  /// before the next strip meets each row of `x` again while it is in the cache.
  void plan_reuse(double row_bytes) {
    constexpr Index samples = 32;
    constexpr Index close = 4;
    const auto strip_rows =
        static_cast<Index>(job_.machine().l2_bytes * strip_share / row_bytes) + 1;
    Index near = 0;
    SmallVector<Index, samples> reaches;
    for (Index i = 0; i < samples; ++i) {
      const Index entry = Job::share(a_.entries - 1, i, samples);
      const Index row = a_.row_of(entry);
      const Index column = a_.indices[entry];
      const I* end = a_.indices + a_.offsets[row];
      const I* found = std::lower_bound(a_.indices + a_.offsets[std::max<Index>(row - 1, 0)], end,
                                        column - close);
      const bool follows = found != end && *found <= column + close;
      near += follows || std::abs(column - row) < 4 * strip_rows ? 1 : 0;
      if (std::abs(column - row) > 2 * strip_rows) reaches.push_back(std::abs(column - row));
    }
    call_.scattered = 4 * near <= 3 * samples;
    if (call_.scattered || 4 * std::ssize(reaches) < samples) return;
    std::ranges::sort(reaches);
    period_ = reaches[reaches.size() / 2];
    if (period_ > a_.count / 4) return;
    strips_ = period_ / strip_rows;
    chunks_ = workers_ * std::max<Index>(chunks_ / strips_ / workers_, 1);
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
        finish_sums(product_, box, sums);
      }
    }
  }

  void run_long_row(Index row) {
    call_.streams = false;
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
      finish_sums(product_, box, sums);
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
  Index period_ = 0;
  Index strips_ = 1;
  RowKernel kernel_;
  RowCall call_;
};

}  // namespace

void multiply_by_rows(const DenseProduct& product, const SparseTensor& a, Job& job) {
  visit_index(a.pattern()->wide,
              [&]<class I>(std::type_identity<I>) { RowProduct<I>(product, a, job).run(); });
}

}  // namespace ricci::sparse
