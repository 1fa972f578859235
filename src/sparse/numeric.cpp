#include "core/memory.hpp"
#include "sparse/symbolic.hpp"

namespace ricci::sparse {
namespace {

template <class I, class T>
struct Numeric {
  /// Terms that are listed at once: a cache line of them, or 8.
  static constexpr Index step = sizeof(T) > 8 ? 4 : 8;

  void light_rows(Index first, Index last, const std::int8_t* codes, Index count, T* terms) const {
    list_terms<step>(a, b, first, last, b_values, terms, [values = a_values](Index entry) {
      return [factor = values[entry]](T value) { return times(factor, value); };
    });
    T* __restrict sums = c_values + c.offsets[first];
    std::fill_n(sums, c.offsets[last] - c.offsets[first], T{});
    for (Index i = 0, entry = -1; i < count; ++i) {
      entry += codes[i] & 1;
      sums[entry] += terms[i + (codes[i] >> 1)];
    }
  }

  /// Only the row's own columns of `sums` are touched, so it is never cleared as a whole.
  [[gnu::noinline]] void heavy_row(Index row, T* __restrict sums) const {
    const Index begin = c.offsets[row];
    const Index end = c.offsets[row + 1];
    const I* columns = c.indices;
#pragma GCC unroll 4
    for (Index i = begin; i < end; ++i) sums[columns[i]] = T{};
    for (Index entry = a.offsets[row], last = a.offsets[row + 1]; entry < last; ++entry) {
      prefetch_rows(a, b, entry, b.indices, b_values);
      const Index start = b.offsets[a.indices[entry]];
      add_row(a_values[entry], b.indices + start, b_values + start, b.length(a.indices[entry]),
              sums);
    }
    for (Index i = begin; i < end; ++i) c_values[i] = sums[columns[i]];
  }

  /// A row's columns are distinct, so several sums can be read before any is written.
  static void add_row(T factor, const I* columns, const T* values, Index length, T* sums) {
    constexpr Index group = 4;
    Index done = 0;
    for (; done + group <= length; done += group) {
      T updated[group];
      for (Index i = 0; i < group; ++i)
        updated[i] = sums[columns[done + i]] + times(factor, values[done + i]);
      for (Index i = 0; i < group; ++i) sums[columns[done + i]] = updated[i];
    }
    for (; done < length; ++done) sums[columns[done]] += times(factor, values[done]);
  }

  Rows<I> a;
  Rows<I> b;
  Rows<I> c;
  const T* a_values;
  const T* b_values;
  T* c_values;
};

template <class I, class T>
void compute_task(const Symbolic& symbolic, Index task, const Numeric<I, T> numeric, T* sums) {
  T terms[Symbolic::run_terms + Numeric<I, T>::step];
  const std::int8_t* codes = &symbolic.codes[symbolic.tasks.data()[task].code];
  symbolic.walk(
      task,
      [&](Index first, Index last) {
        const Index count = symbolic.terms[last] - symbolic.terms[first];
        numeric.light_rows(first, last, codes, count, terms);
        codes += count;
      },
      [&](Index row) { numeric.heavy_row(row, sums); });
}

}  // namespace

SparseTensor compute_product(const Symbolic& symbolic, const SparseTensor& a, const SparseTensor& b,
                             Job& job) {
  const SparsePattern& left = *a.pattern();
  const SparsePattern& right = *b.pattern();
  const SparsePattern& product = *symbolic.pattern;
  const DType dtype = a.dtype();
  const Index tasks = std::ssize(symbolic.tasks) - 1;
  const auto workers = static_cast<int>(std::min<Index>(job.workers(symbolic.cycles), tasks));
  const auto width = static_cast<Index>(
      symbolic.has_heavy_rows
          ? round_up(static_cast<std::size_t>(product.extents[1]), Allocator::alignment)
          : 0);
  const Storage values = job.allocate(product.entries, size_of(dtype));
  const Storage sums = job.allocate(width * workers, size_of(dtype));
  job.run(tasks, workers, [&](Index task, int worker) {
    visit_index(product.wide, [&]<class I>(std::type_identity<I>) {
      visit_value(dtype, [&]<class T>(std::type_identity<T>) {
        compute_task<I, T>(symbolic, task,
                           {Rows<I>(left), Rows<I>(right), Rows<I>(product), values_of<T>(a),
                            values_of<T>(b), static_cast<T*>(values.get())},
                           static_cast<T*>(sums.get()) + (width * worker));
      });
    });
  });
  return {symbolic.pattern, dtype, values};
}

}  // namespace ricci::sparse
