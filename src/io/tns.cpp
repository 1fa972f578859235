// FROSTT's format is entries and nothing else. The first gives the rank, and the largest indices
// give the shape.

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

#include "core/layout.hpp"
#include "io/casts.hpp"
#include "io/entry_reader.hpp"
#include "io/entry_writer.hpp"
#include "io/formats.hpp"
#include "io/note.hpp"
#include "sparse/operations.hpp"

namespace ricci::io {
namespace {

/// The least extent that holds a list of indices.
Index least_extent(const void* indices, bool wide, Index count) {
  return sparse::visit_index(wide, [&]<class I>(std::type_identity<I>) {
    I largest = -1;
    for (const I index : std::span(static_cast<const I*>(indices), count))
      largest = std::max(largest, index);
    return Index{largest} + 1;
  });
}

std::size_t rank_of_entry(std::optional<std::string_view> line, DType dtype) {
  if (!line) throw Error("the file has no entry, so its shape must be given");
  const Index rank = count_fields(*line) - (dtype == DType::complex128 ? 2 : 1);
  if (rank < 1) {
    throw Error(
        fmt::format("an entry has indices and a value, separated by spaces or tabs, but this is {}",
                    quoted_text(*line)));
  }
  if (rank > static_cast<Index>(max_rank)) {
    throw Error(fmt::format("an entry has {} indices, but the limit is {}", rank, max_rank));
  }
  return static_cast<std::size_t>(rank);
}

}  // namespace

SparseTensor read_tns(std::string_view text, const std::optional<std::vector<Index>>& shape,
                      sparse::Job& job) {
  Note note;
  EntryForm form;
  Lines lines(text);
  try {
    std::optional<std::string_view> line;
    while ((line = lines.next()) && count_fields(*line) == 0) {
      if (lower_case(line->substr(0, line->find(' '))) == "%%matrixmarket") {
        throw Error("it is a Matrix Market file, so its name should end in .mtx");
      }
      note.read(*line);
    }
    if (!note.shape) note.shape = shape;
    form.dtype = text_dtype(sparse::stored_dtype(note.dtype.value_or(DType::float64)));
    form.extents = note.shape ? *note.shape
                              : std::vector(rank_of_entry(line, form.dtype),
                                            std::numeric_limits<Index>::max());
  } catch (const Error& error) {
    refuse_line(lines.number(), error.what());
  }

  const Entries entries = read_entries(Lines(text), form, job);
  for (std::size_t axis = 0; !note.shape && axis < form.extents.size(); ++axis) {
    form.extents[axis] = least_extent(entries.coordinates[axis].get(), entries.wide, entries.count);
  }
  return assemble_entries(entries, form.extents, note.dtype.value_or(form.dtype), job);
}

void write_tns(PendingFile& file, const Operand& tensor, const SaveOptions& options,
               sparse::Job& job) {
  if (tensor.layout.dtype == DType::uint64) {
    throw DTypeError(
        "a .tns file is read as a sparse tensor, which cannot be of uint64; use int64");
  }
  const SparseTensor stored =
      tensor.sparse != nullptr ? *tensor.sparse : sparse::sparsify(tensor, Format::coo, job);
  const Listing listing(stored, tensor.sparse != nullptr && tensor.conjugate, job);
  // A file that needs no note gets none.
  Note note;
  if (stored.dtype() != DType::float64) note.dtype = stored.dtype();
  bool shows_shape = listing.count > 0 && stored.rank() > 0;
  for (std::size_t axis = 0; shows_shape && axis < stored.rank(); ++axis) {
    shows_shape = least_extent(listing.coordinates[axis].get(), listing.wide, listing.count) ==
                  stored.extent(axis);
  }
  if (!shows_shape) note.shape.emplace(stored.extents().begin(), stored.extents().end());
  file.append(note.with_comment('#', options.comment));
  write_entries(file, listing, job);
}

}  // namespace ricci::io
