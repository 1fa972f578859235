#include "sparse/pattern.hpp"

#include <fmt/format.h>

#include <cstring>
#include <limits>

#include "core/layout.hpp"
#include "sparse/lists.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {
namespace {

/// Entries whose rows are expanded at once, within level 1.
constexpr Index expansion_piece = 1024;
constexpr double expansion_cycles = 2;
constexpr double comparison_cycles = 0.5;

Index offset_count(const SparsePattern& pattern) {
  // No such array can be allocated either way.
  return std::min(pattern.extents[pattern.outer_axis()], std::numeric_limits<Index>::max() - 1) + 1;
}

SharedPattern copy_pattern(const SparsePattern& pattern, bool wide, Job& job) {
  auto copy = std::make_shared<SparsePattern>(pattern);
  copy->wide = wide;
  copy->borrowed = false;
  const auto replace = [&](std::shared_ptr<const void>& array, Index count) {
    array = copy_list({array.get(), pattern.index_dtype(), count}, copy->index_dtype(), job);
  };
  if (pattern.is_compressed()) replace(copy->offsets, offset_count(pattern));
  for (std::shared_ptr<const void>& list : copy->coordinates) {
    if (list != nullptr) replace(list, pattern.entries);
  }
  return copy;
}

bool equal_lists(const void* a, bool a_wide, const void* b, bool b_wide, Index count, Job& job) {
  if (a == b && a_wide == b_wide) return true;
  if (a_wide && !b_wide) return equal_lists(b, false, a, true, count, job);
  std::atomic<bool> equal = true;
  job.for_ranges(count, comparison_cycles, [&](Index begin, Index end) {
    if (!equal) return;
    const Index bytes = a_wide ? 8 : 4;
    const auto* narrow = static_cast<const std::int32_t*>(a);
    const bool same =
        a_wide == b_wide
            ? std::memcmp(byte_at(a, begin * bytes), byte_at(b, begin * bytes),
                          static_cast<std::size_t>((end - begin) * bytes)) == 0
            : std::equal(narrow + begin, narrow + end, static_cast<const Index*>(b) + begin);
    if (!same) equal = false;
  });
  return equal;
}

template <class I>
Storage expand_rows(const Rows<I>& rows, Job& job) {
  const Array<I> expanded = job.allocate<I>(rows.entries);
  job.for_ranges(rows.entries, expansion_cycles, [&](Index begin, Index end) {
    for (; begin < end; begin += expansion_piece) {
      write_rows(rows, begin, std::min(expansion_piece, end - begin), expanded.get() + begin);
    }
  });
  return expanded;
}

template <class I>
Storage compress_rows(const SparsePattern& pattern, Job& job) {
  const Array<I> offsets = job.allocate<I>(offset_count(pattern));
  const I* rows = pattern.coordinates_as<I>(0);
  const auto row_before = [&](Index entry) -> Index { return entry == 0 ? -1 : rows[entry - 1]; };
  job.for_ranges(pattern.entries, expansion_cycles, [&](Index begin, Index end) {
    const Index previous = row_before(begin);
    write_offsets(offsets.get(), previous, std::max(previous, row_before(end)), begin, end,
                  [&](Index entry) { return rows[entry]; });
  });
  std::fill(offsets.get() + row_before(pattern.entries) + 1, offsets.get() + offset_count(pattern),
            static_cast<I>(pattern.entries));
  return offsets;
}

}  // namespace

Format choose_format(Format wanted, std::span<const Index> extents, Index entries) {
  const bool matrix = extents.size() == 2;
  switch (wanted) {
    case Format::automatic:
    case Format::sparse:
      return matrix && is_affordable(extents[0], entries) ? Format::csr : Format::coo;
    case Format::csr:
    case Format::csc:
      if (matrix) return wanted;
      throw Error(fmt::format("csr and csc hold matrices, but the shape is {}; coo holds any rank",
                              format_tuple(extents)));
    case Format::coo: return wanted;
    default: throw Error("the result is sparse, so its format must be csr, csc or coo");
  }
}

void check_extents(std::span<const Index> extents) {
  if (extents.size() > max_rank) {
    throw Error(fmt::format("rank {} is past the limit of {}", extents.size(), max_rank));
  }
  if (std::ranges::any_of(extents, [](Index extent) { return extent < 0; })) {
    throw Error(fmt::format("shape {} has a negative extent", format_tuple(extents)));
  }
}

bool must_be_wide(std::span<const Index> extents, Index entries, const Job& job) {
  return job.needs_wide(entries) || std::ranges::any_of(extents, [](Index extent) {
           return extent > std::numeric_limits<std::int32_t>::max();
         });
}

NewPattern::NewPattern(Format format, std::span<const Index> extents, Index entries, bool wide,
                       Job& job)
    : pattern_(std::make_shared<SparsePattern>()) {
  SparsePattern& made = *pattern_;
  made.format = format;
  made.extents.assign(extents.begin(), extents.end());
  made.entries = entries;
  made.wide = wide || must_be_wide(extents, entries, job);
  made.coordinates.resize(extents.size());
  const Index bytes = size_of(made.index_dtype());
  if (made.is_compressed()) made.offsets = job.allocate(offset_count(made), bytes);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (made.is_compressed() && axis == made.outer_axis()) continue;
    made.coordinates[axis] = job.allocate(entries, bytes);
  }
}

std::shared_ptr<const void> expand_axis(const SparsePattern& pattern, std::size_t axis, Job& job) {
  if (!pattern.is_compressed() || axis != pattern.outer_axis()) return pattern.coordinates[axis];
  return visit_index(pattern.wide, [&]<class I>(std::type_identity<I>) {
    return expand_rows(Rows<I>(pattern), job);
  });
}

bool equal_patterns(const SparsePattern& a, const SparsePattern& b, Job& job) {
  if (a.format != b.format || a.extents != b.extents || a.entries != b.entries) return false;
  if (a.is_compressed() &&
      !equal_lists(a.offsets.get(), a.wide, b.offsets.get(), b.wide, offset_count(a), job)) {
    return false;
  }
  for (std::size_t axis = 0; axis < a.extents.size(); ++axis) {
    if (a.is_compressed() && axis == a.outer_axis()) continue;
    if (!equal_lists(a.coordinates[axis].get(), a.wide, b.coordinates[axis].get(), b.wide,
                     a.entries, job)) {
      return false;
    }
  }
  return true;
}

SharedPattern owned(const SharedPattern& pattern, Job& job) {
  return pattern->borrowed ? copy_pattern(*pattern, pattern->wide, job) : pattern;
}

SharedPattern reindexed(const SharedPattern& pattern, bool wide, Job& job) {
  return pattern->wide == wide ? pattern : copy_pattern(*pattern, wide, job);
}

SharedPattern flipped(const SparsePattern& pattern) {
  auto result = std::make_shared<SparsePattern>(pattern);
  result->format = pattern.format == Format::csr ? Format::csc : Format::csr;
  std::swap(result->extents[0], result->extents[1]);
  std::swap(result->coordinates[0], result->coordinates[1]);
  return result;
}

SharedPattern recompressed(const SharedPattern& pattern, bool compressed, Job& job) {
  if (pattern->is_compressed() == compressed) return pattern;
  auto result = std::make_shared<SparsePattern>(*pattern);
  result->format = compressed ? Format::csr : Format::coo;
  result->coordinates[0] = compressed ? nullptr : expand_axis(*pattern, 0, job);
  result->offsets = !compressed     ? nullptr
                    : pattern->wide ? compress_rows<std::int64_t>(*pattern, job)
                                    : compress_rows<std::int32_t>(*pattern, job);
  return result;
}

}  // namespace ricci::sparse
