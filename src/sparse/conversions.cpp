#include <numeric>

#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/ordering.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {
namespace {

constexpr double scaling_cycles = 1;
constexpr double filter_cycles = 3;

SparseTensor on_pattern(const SparseTensor& a, SharedPattern pattern) {
  return {std::move(pattern), a.dtype(), a.shared_values(), a.is_borrowed()};
}

/// How many last axes of one order are the first axes of the other.
std::size_t common_ends(std::span<const Index> order, std::span<const Index> sorted_by) {
  std::size_t count = order.size();
  while (!std::ranges::equal(order.last(count), sorted_by.first(count))) --count;
  return count;
}

template <class T>
void scale_values(const T* from, T* to, Index count, T factor, Job& job) {
  job.for_ranges(count, scaling_cycles, [=](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) to[i] = times(factor, from[i]);
  });
}

template <class I>
SparseTensor filter_entries(const SparseTensor& a, const std::uint8_t* keep, Job& job) {
  const SparsePattern& old = *a.pattern();
  const double cycles = filter_cycles * static_cast<double>(old.entries);
  const Index parts = job.chunks(cycles);
  const auto begin_of = [&](Index part) { return Job::share(old.entries, part, parts); };
  const Array<Index> kept = job.allocate<Index>(parts + 1);
  kept[0] = 0;
  job.run(parts, job.workers(cycles), [&](Index part, int /*worker*/) {
    kept[part + 1] = std::accumulate(keep + begin_of(part), keep + begin_of(part + 1), Index{0});
  });
  std::partial_sum(kept.get(), kept.get() + parts + 1, kept.get());
  if (kept[parts] == old.entries) return a;

  const NewPattern made(old.format, old.extents, kept[parts], old.wide, job);
  const Index bytes = size_of(a.dtype());
  const Storage values = job.allocate(kept[parts], bytes);
  const Index rows = old.is_compressed() ? old.extents[old.outer_axis()] : -1;
  const I* offsets = old.offsets_as<I>();
  job.run(parts, job.workers(cycles), [&](Index part, int /*worker*/) {
    constexpr Index piece = 512;
    I sources[piece];
    I before[piece];
    Index done = kept[part];
    Index row = bisect(0, rows + 1, [&](Index r) { return offsets[r] < begin_of(part); });
    for (Index begin = begin_of(part), end = begin_of(part + 1); begin < end; begin += piece) {
      const Index length = std::min(piece, end - begin);
      Index count = 0;
      for (Index i = 0; i < length; count += keep[begin + i++]) {
        sources[count] = static_cast<I>(begin + i);
        before[i] = static_cast<I>(done + count);
      }
      for (; row <= rows && offsets[row] < begin + length; ++row) {
        made.offsets<I>()[row] = before[std::max<Index>(offsets[row] - begin, 0)];
      }
      for (std::size_t axis = 0; axis < old.extents.size(); ++axis) {
        I* list = made.coordinates<I>(axis);
        if (list != nullptr)
          gather_elements(old.coordinates[axis].get(), sources, list + done, count, sizeof(I));
      }
      gather_elements(a.shared_values().get(), sources, byte_at(values.get(), done * bytes), count,
                      bytes);
      done += count;
    }
    for (; part + 1 == parts && row <= rows; ++row) made.offsets<I>()[row] = static_cast<I>(done);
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
    // A real factor scales each part, so that an infinite part does not make the other NaN.
    const bool by_parts = kind_of(dtype) == Kind::complex && factor.value().imag() == 0;
    const DType unit = by_parts ? detail::dtype_with(Kind::real, size_of(dtype) / 2) : dtype;
    visit_value(unit, [&]<class T>(std::type_identity<T>) {
      scale_values(static_cast<const T*>(from), static_cast<T*>(values.get()),
                   by_parts ? 2 * count : count, factor.as<T>(), job);
    });
  }
  return {a.pattern(), dtype, values};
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

SparseTensor filter(const SparseTensor& a, const std::uint8_t* keep, Job& job) {
  if (a.pattern()->wide || job.needs_wide(a.entries())) {
    return filter_entries<std::int64_t>(reindex(a, true, job), keep, job);
  }
  return filter_entries<std::int32_t>(a, keep, job);
}

}  // namespace ricci::sparse
