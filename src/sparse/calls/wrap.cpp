#include <ricci/sparse/wrap.hpp>

#include <fmt/format.h>

#include <array>

#include "core/layout.hpp"
#include "sparse/calls/call.hpp"
#include "sparse/ordering.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {
namespace {

constexpr double order_check_cycles = 1;

/// Takes lists as they are where they are plain, and notes that.
class Borrower {
 public:
  Borrower(std::shared_ptr<const void> owner, Job& job) : owner_(std::move(owner)), job_(job) {}

  std::shared_ptr<const void> take(const ArrayView& list, DType dtype, bool& borrowed) {
    if (list.size == 0 || !is_plain(list, dtype)) return copy_list(list, dtype, job_);
    borrowed = true;
    return {owner_, list.data};
  }

  /// Wholly borrowed or wholly copied, so that an owner's change reaches all of it or none.
  SparseTensor finish(const SharedPattern& pattern, bool all_plain, const ArrayView& values,
                      DType dtype) {
    bool borrowed = false;
    std::shared_ptr<const void> taken = take(values, dtype, borrowed);
    const SparseTensor tensor(pattern, dtype, std::move(taken), borrowed);
    return all_plain && borrowed ? tensor : detached(tensor, job_);
  }

 private:
  std::shared_ptr<const void> owner_;
  Job& job_;
};

ArrayView first_of(ArrayView list, Index count) {
  list.size = count;
  return list;
}

/// Returns the last offset.
template <class I>
Index check_offsets(const I* offsets, Index rows, const Compressed& arrays) {
  if (offsets[0] < 0 || (offsets[0] > 0 && !arrays.lengths)) {
    throw Error(fmt::format("the first offset is {}, but must be 0", offsets[0]));
  }
  if (const I* fall = std::is_sorted_until(offsets, offsets + rows + 1); fall <= offsets + rows) {
    throw Error(fmt::format("the offsets fall from {} to {} at position {}", fall[-1], fall[0],
                            fall - offsets));
  }
  if (offsets[rows] > std::min(arrays.indices.size, arrays.values.size)) {
    throw Error(fmt::format("the last offset is {}, but there are {} indices and {} values",
                            offsets[rows], arrays.indices.size, arrays.values.size));
  }
  return offsets[rows];
}

/// Whether all indices are in range, and rise within each row.
template <class I>
bool is_canonical(const Rows<I>& rows, Job& job) {
  const double cycles = order_check_cycles * static_cast<double>(rows.entries + rows.count);
  const Index parts = job.chunks(cycles);
  std::atomic<bool> canonical = true;
  job.run(parts, job.workers(cycles), [&](Index part, int /*worker*/) {
    bool good = true;
    const Index end = cut_rows(rows.offsets, rows.count, 1, part + 1, parts);
    for (Index row = cut_rows(rows.offsets, rows.count, 1, part, parts); row < end; ++row) {
      Index previous = -1;
      for (Index i = rows.offsets[row]; i < rows.offsets[row + 1]; ++i) {
        good &= rows.indices[i] > previous;
        previous = rows.indices[i];
      }
      good &= previous < rows.width;
    }
    if (!good) canonical = false;
  });
  return canonical;
}

/// Which elements of the arrays are entries rather than gaps.
Array<std::uint8_t> mark_entries(const Compressed& arrays, Index size, Job& job) {
  const ArrayView& lengths = *arrays.lengths;
  check_index_list(lengths, "lengths");
  if (lengths.size < arrays.offsets.size - 1) {
    throw Error(
        fmt::format("there are {} offsets, but {} lengths", arrays.offsets.size, lengths.size));
  }
  Array<std::uint8_t> keep = job.allocate<std::uint8_t>(size);
  std::fill_n(keep.get(), size, 0);
  for (Index row = 0; row + 1 < arrays.offsets.size; ++row) {
    const Index room = arrays.offsets[row + 1] - arrays.offsets[row];
    if (lengths[row] < 0 || lengths[row] > room) {
      throw Error(fmt::format("the length {} at position {} does not fit its room of {}",
                              lengths[row], row, room));
    }
    std::fill_n(keep.get() + arrays.offsets[row], lengths[row], 1);
  }
  return keep;
}

SparseTensor wrap_compressed(const Compressed& arrays, DType dtype, Borrower& borrower, Job& job) {
  if (arrays.format != Format::csr && arrays.format != Format::csc) {
    throw Error("the format of compressed arrays must be csr or csc");
  }
  auto pattern = std::make_shared<SparsePattern>();
  pattern->format = arrays.format;
  pattern->extents = {arrays.rows, arrays.columns};
  check_extents(pattern->extents);
  check_index_list(arrays.offsets, "offsets");
  check_index_list(arrays.indices, "indices");
  const Index rows = pattern->extents[pattern->outer_axis()];
  if (arrays.offsets.size - 1 != rows) {
    throw Error(fmt::format("shape {} needs one offset more than {}, but there are {}",
                            format_tuple(pattern->extents), rows, arrays.offsets.size));
  }
  pattern->wide = is_wider_than_int32(arrays.offsets) || is_wider_than_int32(arrays.indices) ||
                  must_be_wide(pattern->extents, 0, job);
  const DType index_dtype = pattern->index_dtype();
  pattern->offsets = borrower.take(arrays.offsets, index_dtype, pattern->borrowed);
  pattern->entries = visit_index(pattern->wide, [&]<class I>(std::type_identity<I>) {
    return check_offsets(pattern->offsets_as<I>(), rows, arrays);
  });
  pattern->coordinates.resize(2);
  pattern->coordinates[pattern->inner_axis()] =
      borrower.take(first_of(arrays.indices, pattern->entries), index_dtype, pattern->borrowed);
  const bool all_plain =
      is_plain(arrays.offsets, index_dtype) && is_plain(arrays.indices, index_dtype);
  SparseTensor given =
      borrower.finish(pattern, all_plain, first_of(arrays.values, pattern->entries), dtype);
  if (arrays.lengths) {
    given = detached(filter(given, mark_entries(arrays, pattern->entries, job).get(), job), job);
  }

  const SparsePattern& held = *given.pattern();
  if (held.wide ? is_canonical(Rows<std::int64_t>(held), job)
                : is_canonical(Rows<std::int32_t>(held), job)) {
    return given;
  }
  const Tuples tuples = tuples_of(held, std::array<Index, 2>{0, 1}, job);
  const std::array lists = {tuples.axes[0].view(held.entries), tuples.axes[1].view(held.entries)};
  return assemble(lists, given.values(), held.extents, held.format, job);
}

/// Whether each tuple comes after the one before it.
template <class I>
bool rises(const Tuples& tuples, Job& job) {
  std::atomic<bool> rising = true;
  job.for_ranges(std::max<Index>(tuples.count - 1, 0), 4 * order_check_cycles,
                 [&](Index i, Index end) {
                   for (; i < end; ++i) {
                     I step = 0;
                     for (std::size_t axis = 0; step == 0 && axis < tuples.axes.size(); ++axis) {
                       const I* list = static_cast<const I*>(tuples.axes[axis].list.get());
                       step = list[i + 1] - list[i];
                     }
                     if (step <= 0) return rising.store(false);
                   }
                 });
  return rising;
}

SparseTensor wrap_coordinates(std::span<const ArrayView> coordinates, const ArrayView& values,
                              const Indices& extents, Borrower& borrower, const Options& options,
                              Job& job) {
  const DType dtype = checked_values(values, options);
  const Tuples tuples = checked_tuples(coordinates, values.size, extents, job);
  const bool stays = options.format == Format::automatic || options.format == Format::sparse;
  const Format format = stays ? Format::coo : options.format;
  auto pattern = std::make_shared<SparsePattern>();
  pattern->extents = extents;
  pattern->entries = values.size;
  pattern->wide = must_be_wide(extents, values.size, job) ||
                  std::ranges::any_of(coordinates, is_wider_than_int32);
  const bool all_plain = std::ranges::all_of(
      coordinates, [&](const ArrayView& list) { return is_plain(list, pattern->index_dtype()); });
  if (format != Format::coo || !all_plain ||
      !(pattern->wide ? rises<std::int64_t>(tuples, job) : rises<std::int32_t>(tuples, job))) {
    return assemble_tuples(tuples, plain_list(values, dtype, job).get(), dtype, {extents, format},
                           job);
  }
  for (const ArrayView& list : coordinates) {
    pattern->coordinates.push_back(borrower.take(list, list.dtype, pattern->borrowed));
  }
  return borrower.finish(pattern, true, values, dtype);
}

}  // namespace

SparseTensor wrap(const Compressed& arrays, std::shared_ptr<const void> owner,
                  const Options& options) {
  const std::array given = {arrays.offsets, arrays.indices, arrays.values,
                            arrays.lengths.value_or(ArrayView())};
  const Device device = Placement(options, std::span<const ArrayView>(given)).device();
  return made_on_host("wrap", options, device, [&](Job& job) {
    HeldLists held(Device::cpu(), given, job.context());
    Compressed here = arrays;
    here.offsets = held.lists()[0];
    here.indices = held.lists()[1];
    here.values = held.lists()[2];
    if (here.lengths) here.lengths = held.lists()[3];
    Borrower borrower(std::move(owner), job);
    const SparseTensor tensor =
        wrap_compressed(here, checked_values(here.values, options), borrower, job);
    const bool stays = options.format == Format::automatic || options.format == Format::sparse ||
                       options.format == arrays.format;
    if (!stays) return held.finish(delivered(tensor, options, job));
    return held.is_held() ? held.finish(detached(tensor, job)) : tensor;
  });
}

SparseTensor wrap(std::span<const ArrayView> coordinates, const ArrayView& values,
                  const Indices& extents, std::shared_ptr<const void> owner,
                  const Options& options) {
  const Device device = Placement(options, coordinates, values.residence).device();
  return made_on_host("wrap", options, device, [&](Job& job) {
    HeldLists held(Device::cpu(), coordinates, values, job.context());
    Borrower borrower(std::move(owner), job);
    const SparseTensor tensor =
        wrap_coordinates(held.coordinates(), held.values(), extents, borrower, options, job);
    return held.is_held() ? held.finish(detached(tensor, job)) : tensor;
  });
}

void expect_storage(const SparseTensor& matrix, Format format, DType dtype, DType index_dtype) {
  if (matrix.format() != format) {
    throw Error(fmt::format("as_eigen: this view needs the format {}; use with_format first",
                            format == Format::csr ? "csr" : "csc"));
  }
  if (matrix.dtype() != dtype || matrix.index_dtype() != index_dtype) {
    throw DTypeError(fmt::format(
        "as_eigen: this view needs values of {} and indices of {}, but they are {} and {}",
        name_of(dtype), name_of(index_dtype), name_of(matrix.dtype()),
        name_of(matrix.index_dtype())));
  }
}

}  // namespace ricci::sparse
