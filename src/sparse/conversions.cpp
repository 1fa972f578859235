#include <array>
#include <numeric>
#include <utility>

#include <ricci/core/operators.hpp>

#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/ordering.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {
namespace {

constexpr double scaling_cycles = 1;
constexpr double division_cycles = 8;
constexpr double switching_cycles = 8;

/// How many last axes of one order are the first axes of the other.
std::size_t common_ends(std::span<const Index> order, std::span<const Index> sorted_by) {
  std::size_t count = order.size();
  while (!std::ranges::equal(order.last(count), sorted_by.first(count))) --count;
  return count;
}

/// The dtype in which values meet a number. A real one meets each part of a complex value by
/// itself, so that an infinite part does not make the other NaN.
DType unit_for(DType dtype, const Scalar& number) {
  return number.value().imag() == 0 ? real_dtype(dtype) : dtype;
}

template <class T>
void scale_values(const T* from, T* to, Index count, T factor, Job& job) {
  job.for_ranges(count, scaling_cycles, [=](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) to[i] = times(factor, from[i]);
  });
}

/// csr as csc or csc as csr, by counting. Each part of the entries has a stretch of every new row.
template <class I>
SparseTensor switch_compression(const SparseTensor& a, const NewPattern& made, Job& job) {
  const Rows<I> rows(*a.pattern());
  const int workers = job.workers(switching_cycles * static_cast<double>(rows.entries));
  const Index parts = std::clamp<Index>(2 * rows.entries / (rows.width + 1), 1, workers);
  const auto begin_of = [&](Index part) { return Job::share(rows.entries, part, parts); };
  const Array<I> cursors = job.allocate<I>(parts * rows.width);
  job.run(parts, workers, [&](Index part, int /*worker*/) {
    I* counts = cursors.get() + (part * rows.width);
    std::fill_n(counts, rows.width, 0);
    for (const I index :
         std::span(rows.indices + begin_of(part), rows.indices + begin_of(part + 1)))
      ++counts[index];
  });
  I* offsets = made.offsets<I>();
  I total = 0;
  for (Index index = 0; index < rows.width; ++index) {
    offsets[index] = total;
    for (Index part = 0; part < parts; ++part)
      total += std::exchange(cursors[(part * rows.width) + index], total);
  }
  offsets[rows.width] = total;

  const ArrayView from = a.values();
  const Storage values = job.allocate(rows.entries, from.byte_stride);
  job.run(parts, workers, [&](Index part, int /*worker*/) {
    constexpr Index piece = 1024;
    I* next = cursors.get() + (part * rows.width);
    I old_rows[piece];
    Index places[piece];
    for (Index begin = begin_of(part), end = begin_of(part + 1); begin < end; begin += piece) {
      const Index count = std::min(piece, end - begin);
      write_rows(rows, begin, count, old_rows);
      for (Index i = 0; i < count; ++i) places[i] = next[rows.indices[begin + i]]++;
      scatter_elements(old_rows, places, made.indices<I>(), count, sizeof(I));
      scatter_elements(byte_at(from.data, begin * from.byte_stride), places, values.get(), count,
                       from.byte_stride);
    }
  });
  return {made.finish(), a.dtype(), values};
}

}  // namespace

SparseTensor reformat(const SparseTensor& a, Format format, Job& job) {
  if (format == Format::automatic || format == a.format()) return a;
  SmallVector<Index> axes(a.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return permute_axes(a, axes, format, job);
}

SparseTensor reindex(const SparseTensor& a, bool wide, Job& job) {
  return on_pattern(a, reindexed(a.pattern(), wide, job));
}

SparseTensor convert(const SparseTensor& a, DType dtype, Job& job, bool conjugate, Scalar factor) {
  const bool casts = dtype != a.dtype() || (conjugate && kind_of(dtype) == Kind::complex);
  if (!casts && factor.is_one()) return a;
  const Index count = a.entries();
  const Storage values =
      casts ? copy_list(a.values(), dtype, job, conjugate) : job.allocate(count, size_of(dtype));
  const void* from = casts ? values.get() : a.values().data;
  if (!factor.is_one()) {
    const DType unit = unit_for(dtype, factor);
    visit_value(unit, [&]<class T>(std::type_identity<T>) {
      scale_values(static_cast<const T*>(from), static_cast<T*>(values.get()),
                   count * (size_of(dtype) / size_of(unit)), factor.as<T>(), job);
    });
  }
  return {a.pattern(), dtype, values};
}

SparseTensor divided(const SparseTensor& a, Scalar divisor, DType dtype, Job& job) {
  const Storage values = copy_list(a.values(), dtype, job);
  const DType unit = unit_for(dtype, divisor);
  const Index count = a.entries() * (size_of(dtype) / size_of(unit));
  job.for_ranges(count, division_cycles, [&](Index begin, Index end) {
    visit_value(unit, [&]<class T>(std::type_identity<T>) {
      const T by = divisor.as<T>();
      for (Index i = begin; i < end; ++i) static_cast<T*>(values.get())[i] /= by;
    });
  });
  return {a.pattern(), dtype, values};
}

SparseTensor revalued(const SparseTensor& a, const ArrayView& values, DType dtype, Job& job) {
  return {a.pattern(), dtype, copy_list(values, dtype, job)};
}

SparseTensor permute_axes(const SparseTensor& a, std::span<const Index> axes, Format format,
                          Job& job) {
  const SharedPattern& pattern = a.pattern();
  SmallVector<Index> extents;
  for (const Index axis : axes) extents.push_back(pattern->extents.data()[axis]);
  if (format == Format::automatic) {
    const bool flips = pattern->is_compressed() && axes[0] == 1;
    format = !flips ? pattern->format : pattern->format == Format::csr ? Format::csc : Format::csr;
  }
  format = choose_format(format, extents, pattern->entries);

  // The axes of `a` by which the entries are sorted, before and after.
  SmallVector<Index> before(axes.size());
  std::iota(before.begin(), before.end(), 0);
  if (pattern->format == Format::csc) std::swap(before[0], before[1]);
  SmallVector<Index> after(axes);
  if (format == Format::csc) std::swap(after[0], after[1]);
  if (before == after) {
    const SharedPattern by_rows = pattern->format == Format::csc ? flipped(*pattern) : pattern;
    const SharedPattern result = recompressed(by_rows, format != Format::coo, job);
    return on_pattern(a, format == Format::csc ? flipped(*result) : result);
  }
  if (pattern->is_compressed() && format != Format::coo) {
    const NewPattern made(format, extents, pattern->entries, pattern->wide, job);
    return made.wide() ? switch_compression<std::int64_t>(reindex(a, true, job), made, job)
                       : switch_compression<std::int32_t>(a, made, job);
  }
  Tuples tuples = tuples_of(*pattern, axes, job);
  tuples.sorted_axes = common_ends(after, before);
  return assemble_tuples(std::move(tuples), a.values().data, a.dtype(),
                         {extents, format, pattern->wide}, job);
}

SparseTensor transposed(const SparseTensor& a, Job& job) {
  if (a.format() != Format::coo) return on_pattern(a, flipped(*a.pattern()));
  return permute_axes(a, std::array<Index, 2>{1, 0}, Format::coo, job);
}

SparseTensor detached(const SparseTensor& a, Job& job) {
  return {owned(a.pattern(), job), a.dtype(),
          a.is_borrowed() ? copy_list(a.values(), a.dtype(), job) : a.shared_values()};
}

}  // namespace ricci::sparse
