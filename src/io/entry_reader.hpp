#pragma once

// The body of a text file, where each line is blank, a comment, or an entry: 1-based indices, and
// then a value.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <ricci/core/operand.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

#include "io/text_file.hpp"
#include "sparse/job.hpp"

namespace ricci::io {

struct EntryForm {
  /// The largest index that each axis takes.
  std::vector<Index> extents;
  /// A `text_dtype`.
  DType dtype = DType::float64;
  /// Without values, every entry is 1.
  bool has_values = true;
  /// Whether the lists need room for as many entries again.
  bool doubled = false;
};

/// Parsed entries, in the file's order and with 0-based indices.
struct Entries {
  Index count = 0;
  /// Whether the indices are `int64_t` rather than `int32_t`.
  bool wide = false;
  DType dtype = DType::float64;
  std::vector<sparse::Storage> coordinates;
  sparse::Storage values;
  /// How many lines the whole file has.
  Index lines = 0;

  sparse::ArrayView indices(std::size_t axis) const {
    return {coordinates[axis].get(), wide ? DType::int64 : DType::int32, count};
  }
};

/// Parses the rest of `body` in parallel, as the first part of the job. Memory follows the text,
/// whatever a header claims. Throws `Error` with the first line that is wrong.
Entries read_entries(const Lines& body, const EntryForm& form, sparse::Job& job);

/// The line of an entry, by a slow search.
Index line_of_entry(Lines body, Index entry);

/// The tensor of these entries, in the dtype that was noted if it holds them.
SparseTensor assemble_entries(const Entries& entries, std::span<const Index> extents, DType noted,
                              sparse::Job& job);

}  // namespace ricci::io
