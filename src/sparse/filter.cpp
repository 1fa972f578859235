#include <algorithm>
#include <cmath>
#include <numeric>

#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {
namespace {

constexpr double filter_cycles = 3;
constexpr double magnitude_cycles = 2;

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

template <class T>
bool exceeds(T value, double tolerance) {
  if (tolerance == 0) return value != T{};
  if constexpr (std::is_integral_v<T>) {
    return std::abs(static_cast<double>(static_cast<std::int64_t>(value))) > tolerance;
  } else {
    return !(std::abs(value) <= tolerance);
  }
}

}  // namespace

SparseTensor filter(const SparseTensor& a, const std::uint8_t* keep, Job& job) {
  if (a.pattern()->wide || job.needs_wide(a.entries())) {
    return filter_entries<std::int64_t>(reindex(a, true, job), keep, job);
  }
  return filter_entries<std::int32_t>(a, keep, job);
}

SparseTensor without_small(const SparseTensor& a, double tolerance, Job& job) {
  const Array<std::uint8_t> keep = job.allocate<std::uint8_t>(a.entries());
  visit_value(a.dtype(), [&]<class T>(std::type_identity<T>) {
    const T* values = values_of<T>(a);
    job.for_ranges(a.entries(), magnitude_cycles, [&](Index begin, Index end) {
      std::transform(values + begin, values + end, keep.get() + begin,
                     [=](T value) { return exceeds(value, tolerance); });
    });
  });
  return filter(a, keep.get(), job);
}

}  // namespace ricci::sparse
