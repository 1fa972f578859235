#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "io/casts.hpp"
#include "io/entry_reader.hpp"
#include "io/formats.hpp"
#include "io/mirror.hpp"
#include "sparse/pattern.hpp"

namespace ricci::io {
namespace {

constexpr double cycles_to_mirror = 6;

void check_count(const Entries& entries, const MtxPreamble& preamble) {
  const Index claimed = preamble.header.entries;
  if (entries.count > claimed) {
    refuse_line(line_of_entry(preamble.body, claimed),
                fmt::format("the file goes on to {} entries, but line {} announces {}",
                            entries.count, preamble.body.number(), claimed));
  }
  if (entries.count < claimed) {
    refuse_line(entries.lines,
                fmt::format("the file ends after {} of the {} entries that line {} announces",
                            entries.count, claimed, preamble.body.number()));
  }
}

void check_negatives(const Entries& entries, const Lines& body) {
  if (kind_of(entries.dtype) >= Kind::real) return;
  const auto* values = static_cast<const std::uint64_t*>(entries.values.get());
  for (Index k = 0; k < entries.count; ++k) {
    if (!has_no_negative(values[k], entries.dtype)) continue;
    refuse_line(line_of_entry(body, k),
                fmt::format("the matrix is skew-symmetric, but the negative of this value does "
                            "not fit in {}",
                            name_of(entries.dtype)));
  }
}

/// An element may be listed on either side of the diagonal. On both, it would count twice.
void check_listed_once(const Entries& entries, const MtxPreamble& preamble) {
  const sparse::ArrayView rows = entries.indices(0);
  const sparse::ArrayView columns = entries.indices(1);
  std::vector<std::array<Index, 3>> places(entries.count);
  for (Index k = 0; k < entries.count; ++k) {
    places[k] = {std::max(rows[k], columns[k]), std::min(rows[k], columns[k]), k};
  }
  std::ranges::sort(places);
  const auto twice = std::ranges::adjacent_find(places, [&](const auto& a, const auto& b) {
    return a[0] == b[0] && a[1] == b[1] && rows[a[2]] != rows[b[2]];
  });
  if (twice == places.end()) return;
  const Index first = twice[0][2];
  refuse_line(
      line_of_entry(preamble.body, twice[1][2]),
      fmt::format("a {0} file lists one triangle, but has both ({2}, {1}) here and ({1}, {2}) in "
                  "line {3}; if it lists the whole matrix, its banner must say general",
                  name_of(preamble.header.symmetry), rows[first] + 1, columns[first] + 1,
                  line_of_entry(preamble.body, first)));
}

/// Appends the image of each entry that is off the diagonal.
template <class I, class T>
void add_mirror_images(Entries& entries, const MtxPreamble& preamble, sparse::Job& job) {
  auto* rows = static_cast<I*>(entries.coordinates[0].get());
  auto* columns = static_cast<I*>(entries.coordinates[1].get());
  auto* values = static_cast<T*>(entries.values.get());
  const double cycles = cycles_to_mirror * static_cast<double>(entries.count);
  const Index chunks = job.chunks(cycles);
  const auto start_of = [&](Index chunk) {
    return sparse::Job::share(entries.count, chunk, chunks);
  };

  std::vector<Index> starts(chunks + 1, entries.count);
  std::vector<Index> above(chunks);
  job.run(chunks, job.workers(cycles), [&](Index chunk, int /*worker*/) {
    Index off = 0;
    Index upper = 0;
    for (Index k = start_of(chunk), end = start_of(chunk + 1); k < end; ++k) {
      off += rows[k] != columns[k] ? 1 : 0;
      upper += rows[k] < columns[k] ? 1 : 0;
    }
    starts[chunk + 1] = off;
    above[chunk] = upper;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Index upper = std::accumulate(above.begin(), above.end(), Index{0});
  if (upper > 0 && upper < starts.back() - entries.count) check_listed_once(entries, preamble);

  job.run(chunks, job.workers(cycles), [&](Index chunk, int /*worker*/) {
    Index to = starts[chunk];
    for (Index k = start_of(chunk), end = start_of(chunk + 1); k < end; ++k) {
      if (rows[k] == columns[k]) continue;
      rows[to] = columns[k];
      columns[to] = rows[k];
      values[to++] = mirror_image(values[k], preamble.header.symmetry);
    }
  });
  entries.count = starts.back();
}

/// An array lists its columns one after the other: of a symmetric one, from the diagonal down.
AnyTensor dense_from(const Entries& entries, const MatrixMarketHeader& header,
                     const Context& context) {
  if (header.symmetry == Symmetry::general) {
    Layout layout = contiguous_layout(entries.dtype, header.extents);
    if (header.extents.size() == 2 && entries.count > 0) {
      layout.byte_strides = {size_of(entries.dtype), header.extents[0] * size_of(entries.dtype)};
    }
    return converted({entries.values.get(), layout}, entries.dtype, context);
  }
  AnyTensor dense(entries.dtype, header.extents);
  visit_text_value(entries.dtype, [&]<class T>(std::type_identity<T>) {
    const Index side = header.extents[0];
    const auto* listed = static_cast<const T*>(entries.values.get());
    auto* elements = static_cast<T*>(Output(dense).data);
    for (Index j = 0; j < side; ++j) {
      for (Index i = j + first_depth(header.symmetry); i < side; ++i, ++listed) {
        elements[(j * side) + i] = mirror_image(*listed, header.symmetry);
        elements[(i * side) + j] = *listed;
      }
    }
  });
  return dense;
}

}  // namespace

MixedTensor read_mtx(const MtxPreamble& preamble, sparse::Job& job) {
  const MatrixMarketHeader& header = preamble.header;
  const EntryForm form = {header.coordinate ? preamble.listed_extents : std::vector<Index>(),
                          text_dtype(header.dtype), header.field != Field::pattern,
                          header.coordinate && header.symmetry != Symmetry::general};
  Entries entries = read_entries(preamble.body, form, job);
  check_count(entries, preamble);
  if (header.symmetry == Symmetry::skew_symmetric) check_negatives(entries, preamble.body);
  if (!header.coordinate) {
    const AnyTensor dense = dense_from(entries, header, job.context());
    return narrowed(dense, header.dtype, job.context()).value_or(dense);
  }
  if (form.doubled) {
    sparse::visit_index(entries.wide, [&]<class I>(std::type_identity<I>) {
      visit_text_value(entries.dtype, [&]<class T>(std::type_identity<T>) {
        add_mirror_images<I, T>(entries, preamble, job);
      });
    });
  }
  return assemble_entries(entries, header.extents, header.dtype, job);
}

}  // namespace ricci::io
