#include "sparse/steps/masked_product.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "sparse/operations.hpp"
#include "sparse/rows.hpp"

namespace ricci::mixed {
namespace {

/// A binary search costs as much as reading this many entries of a row.
constexpr Index search_cost = 16;

/// Cycles to try one entry of `b`, and what starting on one of its rows costs, in such entries.
constexpr double try_cycles = 2;
constexpr Index row_cost = 16;

/// A row of `b` is prefetched this many rows before it is read, and its offsets twice as many.
constexpr Index rows_ahead = 4;

template <class I>
class MaskedProduct {
 public:
  MaskedProduct(const SparseTensor& a, const SparseTensor& b, const SparseTensor& mask,
                sparse::Job& job)
      : a_(*a.pattern()),
        b_(*b.pattern()),
        mask_(*mask.pattern()),
        tensors_{a, b, mask},
        job_(job) {}

  SparseTensor run() {
    const SparseTensor& mask = tensors_[2];
    const DType dtype = mask.dtype();
    const Index columns = mask.extent(1);
    const sparse::Array<double> work = cumulative_work();
    const int workers = job_.workers(work[a_.count]);
    const Index chunks = job_.chunks(work[a_.count]);
    sums_ = job_.allocate(mask.entries(), size_of(dtype));
    hits_ = job_.allocate<std::uint8_t>(mask.entries());
    const sparse::Array<I> tables = job_.allocate<I>(workers * columns);
    std::fill_n(tables.get(), workers * columns, -1);

    const auto multiply = sparse::visit_value(
        dtype, []<class T>(std::type_identity<T>) { return &MaskedProduct::multiply_rows<T>; });
    const auto first_row = [&](Index chunk) -> Index {
      if (chunk == chunks) return a_.count;
      const double done = work[a_.count] * static_cast<double>(chunk) / static_cast<double>(chunks);
      return std::lower_bound(work.get(), work.get() + a_.count, done) - work.get();
    };
    job_.run(chunks, workers, [&](Index chunk, int worker) {
      (this->*multiply)(first_row(chunk), first_row(chunk + 1), tables.get() + (worker * columns));
    });
    return sparse::filter({mask.pattern(), dtype, sums_}, hits_.get(), job_);
  }

 private:
  /// The cycles of all rows before each.
  sparse::Array<double> cumulative_work() const {
    sparse::Array<double> work = job_.allocate<double>(a_.count + 1);
    const auto mean = static_cast<double>(a_.entries) / static_cast<double>(a_.count);
    job_.for_ranges(a_.count, try_cycles * (mean + 1), [&](Index first, Index end) {
      for (Index row = first; row < end; ++row) {
        const Index searches = search_cost * mask_.length(row);
        Index tries = mask_.length(row) + 1;
        for (Index p = a_.offsets[row]; searches > 0 && p < a_.offsets[row + 1]; ++p) {
          tries += row_cost + std::min(searches, b_.length(a_.indices[p]));
        }
        work[row + 1] = try_cycles * static_cast<double>(tries);
      }
    });
    work[0] = 0;
    std::partial_sum(work.get(), work.get() + a_.count + 1, work.get());
    return work;
  }

  /// `table` has the mask's entry for each column of the current row, and else -1.
  template <class T>
  void multiply_rows(Index first_row, Index end_row, I* table) const {
    const T* a_values = sparse::values_of<T>(tensors_[0]);
    const T* b_values = sparse::values_of<T>(tensors_[1]);
    T* sums = static_cast<T*>(sums_.get());
    std::uint8_t* hits = hits_.get();
    const sparse::Rows<I> a = a_;
    const sparse::Rows<I> b = b_;
    const sparse::Rows<I> mask = mask_;
    for (Index row = first_row; row < end_row; ++row) {
      const I first = mask.offsets[row];
      const I last = mask.offsets[row + 1];
      if (first == last) continue;
      for (I e = first; e < last; ++e) {
        table[mask.indices[e]] = e;
        sums[e] = T{};
        hits[e] = 0;
      }
      for (Index p = a.offsets[row]; p < a.offsets[row + 1]; ++p) {
        if (p + (2 * rows_ahead) < a.entries) {
          __builtin_prefetch(b.offsets + a.indices[p + (2 * rows_ahead)]);
          const I* later = b.offsets + a.indices[p + rows_ahead];
          __builtin_prefetch(b.indices + later[0]);
          __builtin_prefetch(b.indices + std::midpoint(later[0], later[1]));
          __builtin_prefetch(b.indices + later[1]);
        }
        const T factor = a_values[p];
        const I* next = b.indices + b.offsets[a.indices[p]];
        const I* end = b.indices + b.offsets[a.indices[p] + 1];
        const auto add = [&](I e) {
          sums[e] += sparse::times(factor, b_values[next - b.indices]);
          hits[e] = 1;
        };
        if (end - next <= search_cost * (last - first)) {
          for (; next != end; ++next) {
            if (table[*next] >= 0) add(table[*next]);
          }
          continue;
        }
        for (I e = first; e < last; ++e) {
          next = std::lower_bound(next, end, mask.indices[e]);
          if (next == end) break;
          if (*next == mask.indices[e]) add(e);
        }
      }
      for (I e = first; e < last; ++e) table[mask.indices[e]] = -1;
    }
  }

  sparse::Rows<I> a_;
  sparse::Rows<I> b_;
  sparse::Rows<I> mask_;
  SparseTensor tensors_[3];
  sparse::Job& job_;
  /// For each entry of the mask: its sum, and whether that has any term.
  sparse::Storage sums_;
  sparse::Array<std::uint8_t> hits_;
};

}  // namespace

SparseTensor multiply_masked(const SparseTensor& a, const SparseTensor& b, const SparseTensor& mask,
                             sparse::Job& job) {
  const bool wide = a.pattern()->wide || b.pattern()->wide || mask.pattern()->wide ||
                    job.needs_wide(std::max({mask.extent(0), mask.extent(1), mask.entries()}));
  return sparse::visit_index(wide, [&]<class I>(std::type_identity<I>) {
    return MaskedProduct<I>(sparse::reindex(a, wide, job), sparse::reindex(b, wide, job),
                            sparse::reindex(mask, wide, job), job)
        .run();
  });
}

}  // namespace ricci::mixed
