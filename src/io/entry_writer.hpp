#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <ricci/core/operand.hpp>
#include <ricci/sparse/array_view.hpp>
#include <ricci/tensor/any_tensor.hpp>

#include "io/pending_file.hpp"
#include "sparse/job.hpp"

namespace ricci::io {

/// Entries as they are written. It keeps its lists alive.
struct Listing {
  /// Of a sparse tensor, in the order of its storage.
  Listing(const SparseTensor& tensor, bool conjugate, sparse::Job& job);
  /// Of values alone, which are in a `text_dtype`.
  Listing(AnyTensor contiguous, Index listed) : count(listed), values(std::move(contiguous)) {}

  Index index(std::size_t axis, Index entry) const {
    if (coordinates[axis] == nullptr) return 0;
    return wide ? static_cast<const std::int64_t*>(coordinates[axis].get())[entry]
                : static_cast<const std::int32_t*>(coordinates[axis].get())[entry];
  }

  Index count;
  bool wide = false;
  /// A null list stands for zeros.
  std::vector<std::shared_ptr<const void>> coordinates;
  /// Null if no values are written.
  AnyTensor values;
  /// Of a matrix, only the entries this far or further below the diagonal are written.
  std::optional<Index> least_depth;
};

/// Appends a line for each entry. The lines are made in parallel.
void write_entries(PendingFile& file, const Listing& listing, sparse::Job& job);

}  // namespace ricci::io
